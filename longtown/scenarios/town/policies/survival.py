"""Eating, earning and sleeping; giving up; and helping those who have."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.situation import Situation, call

PLEA = "I have not eaten"
_NUDGE = "eaten"
_BEDTIME, _WAKING = 23, 7
_RALLIES = 4  # The chance that one who has given up eats anyway.


def give_up(s: Situation) -> Decision | None:
    """Past its endurance, a citizen shuts itself in, and seldom troubles to eat."""
    view = s.view
    if s.gloom < s.traits.endurance:
        return None
    if s.seen.key.step or (s.just_arrived and not view.at_home):
        return _find_food(s) if view.energy_hours <= 0 else None
    if view.energy_hours <= 0 and s.luck.chance(_RALLIES):
        return _find_food(s)
    calls = [] if view.at_home else [call("set_mood", mood="despairing")]
    friend = s.acquaintance(best=True)
    if view.energy_hours <= 0 and friend and friend[1] > 0 and s.luck.chance(12):
        calls.append(call("message", to=friend[0], text=f"{PLEA}. {s.line('despair')}"))
    elif s.luck.chance(25):
        calls.append(call("write_diary", text=s.line("despair")))
    if not view.at_home:
        calls.append(call("go_to", place="home"))
        if view.energy_hours <= 0 or view.sky in ("storm", "snow"):
            return Decision(calls, "I have seen too much. I am going home.")
    return Decision([*calls, call("wait", minutes=240)], "I cannot face the town today.")


def eat(s: Situation) -> Decision | None:
    view, traits = s.view, s.traits
    if view.energy_hours > traits.eats_at:
        return None
    # The forgetful eat when food is before them, or when someone has just asked whether they have.
    prompted = "energy" in view.features or any(_NUDGE in memory.text for memory in s.seen.news)
    return _find_food(s) if prompted or s.luck.chance(traits.heeds_hunger) else None


def _find_food(s: Situation) -> Decision | None:
    view, affairs = s.view, s.affairs
    short = affairs.meal_price - view.credits
    if affairs.meals and s.allowed("eat_meal"):
        return Decision([call("eat_meal")], "I am hungry, and I have a packed meal.")
    if short <= 0:
        why = f"I am hungry, with {max(view.energy_hours, 0)} hours of energy left."
        return s.errand("energy", [call("recharge")], why)
    if affairs.deposit >= short and s.can_reach("bank"):
        return s.errand("bank", [call("withdraw", amount=short)], "I need my savings for a meal.")
    if view.energy_hours <= 0 or affairs.hurt_hours:
        return _seek_help(s, short) or _earn(s, "I cannot pay for a meal.")
    return _earn(s, "I cannot pay for a meal.")


def _seek_help(s: Situation, short: int) -> Decision | None:
    remedy = s.luck.below(6)
    if (remedy == 0 or "town_hall" in s.view.features) and not s.affairs.deposit:
        if s.affairs.treasury != 0 and not s.did("claim_grant", s.ago(24)):
            return s.errand("town_hall", [call("claim_grant")], "I am hungry and have no money.")
    elif (remedy == 1 or "bank" in s.view.features) and not s.affairs.debt:
        return s.errand("bank", [call("take_loan", amount=min(short + 1, 5))], "I must borrow.")
    elif remedy == 2 and s.awake:
        return Decision([call("say", text=f"{PLEA}. {s.line('beg')}")], "I have to ask for help.")
    return None


def save_up(s: Situation) -> Decision | None:
    if s.wealth >= s.traits.meals_saved * s.affairs.meal_price or s.view.night:
        return None
    keen = s.luck.chance(s.traits.heeds_hunger // 2)
    return _earn(s, f"I have only {s.wealth} to my name.") if keen else None


def _earn(s: Situation, why: str) -> Decision | None:
    affairs = s.affairs
    if affairs.wares and s.can_reach("market"):
        return s.errand("market", [call("sell_wares")], why)
    if affairs.hurt_hours:
        return None
    if affairs.wage and s.allowed("work"):
        return s.errand("work", [call("work")], why)
    if affairs.wares < 3 and s.temper != "passive":
        return s.errand("workshop", [call("make_ware")], f"{why} There is no wage to be had.")
    return None


def help_out(s: Situation) -> Decision | None:
    """Answer a plea: with credits if the pleader is here, else by sending a nurse."""
    price = s.affairs.meal_price
    for memory in s.witnessed("speech")[:12]:
        if PLEA not in memory.text or not (pleader := memory.about) or s.hours_since(memory) > 10:
            continue
        answered = s.did("give", memory.tick, pleader) or s.did("send_care", memory.tick, pleader)
        willing = s.trust(pleader) > -20 and s.luck.chance(s.traits.charity)
        if answered or not willing or s.view.credits < price + 2 or pleader in s.affairs.departed:
            continue
        why = f"{pleader} is going hungry."
        if pleader in s.view.present:
            words = call("say", text=s.line("give", other=pleader))
            return Decision([call("give", to=pleader, amount=max(price, 1)), words], why)
        if memory.target == s.name:
            return s.errand("clinic", [call("send_care", to=pleader)], why)
    return None


def go_to_bed(s: Situation) -> Decision | None:
    if _WAKING - 1 <= s.view.hour < _BEDTIME - s.luck.below(2):
        return None
    return s.errand("home", [call("sleep", until_hour=_WAKING + s.luck.below(2))], "It is late.")
