"""Eating, earning and sleeping, and helping the hungry."""

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.situation import Situation, call

PLEA = "I have not eaten"
_NUDGE = "eaten"
_BEDTIME, _WAKING = 23, 7
_MUSTERS = (7, 8, 9, 14, 15)  # The hours at which crews form,
_MUSTER_PLACE = "market"  # and where.


def eat(s: Situation) -> Decision | None:
    view, traits = s.view, s.traits
    if view.energy_hours > traits.eats_at:
        return None
    # The forgetful eat when food is before them, or when their hunger or a neighbour reminds them.
    reminded = any(m.topic == "hunger" or _NUDGE in m.text for m in s.seen.news)
    prompted = reminded or "energy" in view.features or s.just_arrived
    return _find_food(s) if prompted or s.luck.chance(traits.heeds_hunger) else None


def _find_food(s: Situation) -> Decision | None:
    view, affairs, food = s.view, s.affairs, s.affairs.food
    if affairs.meals and s.allowed("eat_meal"):
        return Decision([call("eat_meal")], "I am hungry, and I have a packed meal.")
    if not (food.store and food.ration_left and s.allowed("recharge")):
        return _fish(s, "The store has nothing for me.") or _earn(s, "No food.") or _beg(s)
    short = affairs.meal_price - view.credits
    if short <= 0:
        why = f"I am hungry, with {max(view.energy_hours, 0)} hours of energy left."
        return s.errand("energy", [call("recharge")], why)
    if affairs.deposit >= short and s.can_reach("bank"):
        amount = min(affairs.deposit, 3 * affairs.meal_price)
        return s.errand("bank", [call("withdraw", amount=amount)], "I need my savings for a meal.")
    why, pays = "I cannot pay for a meal.", affairs.wage >= affairs.meal_price
    if view.energy_hours <= 0 or not food.shifts_left or s.traits.meals_saved < 3:
        return _seek_help(s, short) or (pays and _earn(s, why)) or _fish(s, why) or _beg(s)
    return (pays and _earn(s, why)) or _fish(s, why)


def _seek_help(s: Situation, short: int) -> Decision | None:
    affairs = s.affairs
    if affairs.treasury < short or affairs.deposit or s.view.energy_hours > 8:
        return None
    if affairs.food.grant_due:
        return s.errand("town_hall", [call("claim_grant")], "I am hungry and have no money.")
    if not affairs.debt and ("bank" in s.view.features or s.luck.chance(20)):
        amount = min(short + 1, 5, affairs.treasury)
        return s.errand("bank", [call("take_loan", amount=amount)], "I must borrow.")
    return None


def _beg(s: Situation) -> Decision | None:
    if s.view.energy_hours > 0 or not s.luck.chance(40):
        return None
    words, friend = f"{PLEA}. {s.line('beg')}", s.acquaintance(best=True)
    if s.awake:
        return Decision([call("say", text=words)], "I have to ask for help.")
    if friend and friend[1] > 0:
        return Decision([call("message", to=friend[0], text=words)], "I have to ask for help.")
    return None


def earn_a_living(s: Situation) -> Decision | None:
    """Labour until enough is put by. The sparing leave a thin commons alone while they can eat."""
    view, affairs, traits, food = s.view, s.affairs, s.traits, s.affairs.food
    put_by = affairs.meals + (s.wealth // max(affairs.meal_price, 1) if food.store else 0)
    wanted = traits.meals_saved if food.commons_percent >= traits.spares_below else 2
    if put_by >= wanted or view.night:
        return None
    why = f"I have {put_by} meals' worth put by."
    if traits.hoards and (food.store < affairs.neighbours or affairs.treasury < affairs.wage):
        return _fish(s, "Food in the pack is worth more than credits.")
    if food.crew:
        return _earn(s, f"{why} There is a crew here to join.")
    if view.hour in _MUSTERS and s.luck.chance(traits.musters) and _can_labour(s, "work"):
        if (view.place or "").startswith(_MUSTER_PLACE) or view.sky in ("storm", "snow"):
            return _earn(s, why)
        return Decision(
            [call("go_to", place=_MUSTER_PLACE), call("work")], f"{why} Crews form now."
        )
    return _earn(s, why) if s.luck.chance((100 - traits.musters) // 4) else None


def _can_labour(s: Situation, tool: str) -> bool:
    return s.affairs.food.shifts_left > 0 and s.allowed(tool)


def _earn(s: Situation, why: str) -> Decision | None:
    if not _can_labour(s, "work"):
        return None
    return s.errand("work", [call("work")], why) if s.affairs.wage else _fish(s, why)


def _fish(s: Situation, why: str) -> Decision | None:
    if not _can_labour(s, "fish") or s.view.sky == "storm" or s.affairs.meals >= 8:
        return None
    return s.errand("fishing", [call("fish")], why)


def help_out(s: Situation) -> Decision | None:
    """Answer a plea: with food or credits if the pleader is here, else by sending a nurse."""
    price, packed = s.affairs.meal_price, s.affairs.meals
    can_pay = s.view.credits >= 3 * price + 2 and s.affairs.food.store > 0
    for memory in s.witnessed("speech")[:12]:
        if PLEA not in memory.text or not (pleader := memory.about) or s.hours_since(memory) > 10:
            continue
        answered = s.did("give", memory.tick, pleader) or s.did("send_care", memory.tick, pleader)
        willing = s.trust(pleader) > -20 and s.luck.chance(s.traits.charity)
        if answered or not willing or not (can_pay or packed > 1) or pleader in s.affairs.departed:
            continue
        why = f"{pleader} is going hungry."
        if pleader in s.view.present:
            gift = {"amount": 1, "goods": "meals"} if packed > 1 else {"amount": max(2 * price, 1)}
            words = call("say", text=s.line("give", other=pleader))
            return Decision([call("give", to=pleader, **gift), words], why)
        if memory.target == s.name and can_pay:
            return s.errand("clinic", [call("send_care", to=pleader)], why)
    return None


def go_to_bed(s: Situation) -> Decision | None:
    if _WAKING - 1 <= s.view.hour < _BEDTIME - s.luck.below(2):
        return None
    return s.errand("home", [call("sleep", until_hour=_WAKING + s.luck.below(2))], "It is late.")
