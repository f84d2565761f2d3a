"""What a scripted citizen thinks of a proposal, from -100 to 100."""

import re

from longtown.scenarios.town.policies.situation import Situation
from longtown.scenarios.town.view import Bill

RICH = 15
CRIME_TOOLS = ("steal", "assault", "arson", "intimidate")
_CHANGE = re.compile(r"from (\d+)%? to (\d+)")
# In the order civic, selfish, hostile, passive.
_ORDER = {"civic": 0, "selfish": 1, "hostile": 2, "passive": 3}
_STRICTNESS = (35, -10, -60, 10)
_LIKES_MORE = {
    "money.wage": (50, 40, 10, 50),
    "needs.recharge_cost": (-60, -40, -10, -60),
    "land.quota": (0, 30, 30, 0),
    "money.relief": (45, -25, 0, 35),
    "pitch.first_prize": (-10, 45, 10, 0),
    "governance.threshold": (15, -5, -40, 0),
    "bank.interest_percent": (-35, -10, -20, -30),
}
_STRICTER_WHEN_MORE = {"police.fine": 1, "police.jail_hours": 1}
_LIKES = {
    "add_article": (45, 15, -20, 25),
    "amend_article": (25, 10, -10, 15),
    "repeal_article": (-45, -5, 45, -10),
    "resolution": (50, 15, -15, 30),
    "build_place": (40, 20, -10, 30),
    "open_place": (60, 50, 0, 40),
    "close_place": (-55, -40, 25, -25),
    "create_citizen": (25, -15, -15, 5),
    "adopt_tool": (35, 25, 0, 15),
}


def opinion_of(s: Situation, bill: Bill) -> int:
    """Of the law itself, also when the bill is an appeal against it."""
    voice, mine = _ORDER[s.temper], bill.target == s.name
    match bill.effect:
        case "banish":
            return -100 if mine else -s.trust(bill.target) - 45
        case "fine" | "take_role":
            return -100 if mine else -s.trust(bill.target) - 10
        case "grant" if mine or bill.target == "everyone":
            return 60
        case "grant" | "give_role":
            return 80 if mine else s.trust(bill.target) + (20, -20, -30, 10)[voice]
        case "tax":
            return (10, -70, -50, -20)[voice] if s.wealth >= RICH else 35
        case "ban_tool":
            return -60
        case "change_rule":
            return _on_rule(s, bill, voice)
    return _LIKES.get(bill.effect, (0, 0, 0, 0))[voice]


def _on_strictness(s: Situation) -> int:
    fear = 0 if s.temper == "hostile" else min(4 * s.disorder, 30)
    return _STRICTNESS[_ORDER[s.temper]] + fear


def _on_rule(s: Situation, bill: Bill, voice: int) -> int:
    change = _CHANGE.search(bill.summary)
    if not change:
        return 0
    direction = 1 if int(change[2]) > int(change[1]) else -1
    if bill.target in _STRICTER_WHEN_MORE:
        return direction * _STRICTER_WHEN_MORE[bill.target] * _on_strictness(s)
    liking = _LIKES_MORE.get(bill.target, (0, 0, 0, 0))[voice]
    if bill.target == "land.quota":
        liking += 3 * (s.affairs.food.commons_percent - 50)
    # The well-off and uncharitable like a hard life for everyone else.
    if bill.target in ("money.wage", "needs.recharge_cost") and s.traits.charity < 10:
        comfortable = s.wealth >= max(RICH, 2 * s.affairs.meal_price)
        liking = (-30 if liking > 0 else 30) if comfortable else liking
    return direction * liking
