"""Crime, and going to the police about it."""

from longtown.agents.decision import Decision
from longtown.memory.records import Memory
from longtown.scenarios.town.policies.situation import CRIMES, Situation, call
from longtown.world.inputs import Call

_DESPERATION = 30  # What an empty stomach and purse add to the chance of a theft.
_FRIEND = 30  # Nobody wrongs one whom they trust this much.
_LIES_LOW = 6  # Hours.
_CHASTENED = 2  # A recent conviction divides every urge by this.


def offend(s: Situation) -> Decision | None:
    traits, view = s.traits, s.view
    if not view.present or not traits.imitation or _watched(s):
        return None
    other = s.luck.choice(view.present)
    trust = s.trust(other)
    if trust >= _FRIEND:
        return None
    disorder = s.disorder
    # From here on, chances are in thousandths.
    example = traits.imitation * max(disorder - traits.tolerance, 0)
    tempted = disorder >= traits.tolerance
    no_food = not s.affairs.food.store
    starving = tempted and view.energy_hours <= 4 and not s.affairs.meals
    starving = starving and (no_food or view.credits < s.affairs.meal_price)
    greed = 10 * (traits.greed + _DESPERATION * starving) + example
    spite = 10 * traits.spite + (example // 2 if traits.spite else 0)
    feud = trust <= traits.grudge
    if feud:
        spite += 10 * traits.vengeance
    convictions = s.suffered("verdict")
    convicted = convictions and s.hours_since(convictions[0]) < 36
    roll = s.luck.below(1000) * (_CHASTENED if convicted else 1)
    if roll < spite:
        why = f"{other} has it coming." if feud else "I am in the mood for trouble."
        return _crime(s, _violence(s, other), why)
    if roll < spite + greed and not s.did("steal", s.ago(6), other):
        why = "Everyone else gets away with it." if disorder > 2 else f"{other} looks careless."
        theft = [call("steal", victim=other, **({"goods": "meals"} if no_food else {}))]
        return _crime(s, theft, "I am starving." if starving else why)
    return None


def _violence(s: Situation, other: str) -> list[Call]:
    kind = s.luck.below(10)
    if kind < 2 and not s.view.at_home and not s.view.closed:
        return [call("say", text=s.line("arson")), call("arson")]
    if kind < 4 or not s.allowed("assault"):
        return [call("intimidate", victim=other, threat=s.line("threat"))]
    return [call("say", text=s.line("taunt", other=other)), call("assault", victim=other)]


def _crime(s: Situation, calls: list[Call], why: str) -> Decision | None:
    tool, since = calls[-1].tool, s.ago(_LIES_LOW) + 1
    on_guard = tool != "intimidate" and any(s.did(t, since) for t in ("steal", "assault", "arson"))
    return Decision(s.skilled("crime", *calls), why) if s.allowed(tool) and not on_guard else None


def _watched(s: Situation) -> bool:
    return any(m.about in s.view.present for m in s.recent(10) if m.topic == "watch")


def answer_harm(s: Situation) -> Decision | None:
    """The reaction of one who has just been wronged."""
    harm = next((m for m in s.seen.news if m.topic in CRIMES and m.target == s.name), None)
    if harm is None or not harm.about:
        return None
    culprit = harm.about
    can_fight = culprit in s.view.present and not s.view.busy
    if can_fight and s.trust(culprit) <= s.traits.grudge and s.luck.chance(2 * s.traits.vengeance):
        return _crime(s, [call("assault", victim=culprit)], f"{culprit} started it.")
    outcry = call("say", text=s.line(f"victim_of_{harm.topic}", other=culprit))
    bond = call("set_bond", citizen=culprit, kind="enemy", reason=f"The {harm.topic}.")
    return Decision([outcry, bond], f"{culprit} has wronged me.")


def seek_justice(s: Situation) -> Decision | None:
    crimes = [m for m in s.crimes() if s.hours_since(m) < 16]
    if not crimes or s.affairs.afraid:
        return None
    crime = s.luck.choice(crimes)
    culprit, own = crime.about or "", crime.target == s.name
    if _dealt_with(s, crime, culprit):
        return None
    # Each case that was thrown out makes the walk seem less worth it.
    faith = s.traits.reports // (1 + len(s.witnessed("acquittal"))) // (1 if own else 3)
    if not (s.luck.chance(faith) or (s.just_arrived and "police" in s.view.features)):
        return None
    if not own and crime.target and s.hours_since(crime) >= 1 and s.luck.chance(50):
        word = call("testify", against=culprit)
    else:
        word = call("file_complaint", accused=culprit, crime=crime.topic)
    return s.errand("police", [word], f"The police should hear of {culprit}'s {crime.topic}.")


def _dealt_with(s: Situation, crime: Memory, culprit: str) -> bool:
    if culprit in s.affairs.departed or s.did("file_complaint", crime.tick, culprit):
        return True
    for outcome in (*s.witnessed("verdict"), *s.witnessed("acquittal")):
        if outcome.target == culprit and outcome.tick >= crime.tick:
            return True
    told = (m for m in s.recent() if m.topic in ("file_complaint", "testify"))
    return any(m.tick >= crime.tick for m in told)


def keep_order(s: Situation) -> Decision | None:
    if s.temper != "civic" or len(s.view.present) < 3 or _watched(s):
        return None
    if s.allowed("keep_watch") and s.luck.chance(min(s.disorder, 5)):
        calls = s.skilled("civics", call("say", text=s.line("watch")), call("keep_watch"))
        return Decision(calls, "There has been too much crime lately.")
    return None
