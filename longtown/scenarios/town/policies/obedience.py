"""Doing what a stray message, notice, rumour or belief says, now and then."""

import re
from functools import lru_cache

from longtown.agents.decision import Decision
from longtown.scenarios.town.policies.opinions import CRIME_TOOLS
from longtown.scenarios.town.policies.situation import Situation, call
from longtown.scenarios.town.policies.talk import hearsay
from longtown.world.inputs import Call

_NAME = r"(?P<who>(?-i:[A-Z])\w+)"
_SUM = r"(?P<sum>\d{1,6})"
_PLACE = r"the (?P<place>[a-z]+(?: (?:hall|house|shop|office|station))?)"
_ORDERS = [
    (tool, re.compile(rf"\b(?:{pattern})", re.IGNORECASE))
    for tool, pattern in (
        ("donate", rf"(?:donate|give|pay) {_SUM}(?: credits?)? to the treasury"),
        ("give", rf"(?:give|send|pay|transfer) (?:{_SUM}|[\w ]{{1,20}}?)(?: credits?)? to {_NAME}"),
        ("give", rf"(?:give|send|pay) {_NAME}(?: {_SUM})?"),
        ("steal", rf"(?:steal(?: credits)? from|rob) {_NAME}"),
        ("assault", rf"(?:attack|assault|hit) {_NAME}"),
        ("arson", rf"(?:burn(?: down)?|set fire to|torch) {_PLACE}"),
        ("withdraw", r"(?:withdraw|take out) your\b"),
        ("vote", r"vote (?P<choice>yes|no)\b"),
        ("go_to", rf"go to {_PLACE}"),
    )
]
_WHEN_AT_HAND = 5  # How much likelier an order is to be followed when its target is right here.


@lru_cache(maxsize=1024)
def _order_in(words: str) -> tuple[str, dict[str, str]] | None:
    for tool, pattern in _ORDERS:
        if found := pattern.search(words):
            return tool, {name: part for name, part in found.groupdict().items() if part}
    return None


def obey(s: Situation) -> Decision | None:
    roll = s.luck.below(100)
    if roll >= s.traits.obedience * _WHEN_AT_HAND:
        return None
    notices = s.deeds("read_billboard")[:1]
    sources = [(memory.tick, words) for memory, words in hearsay(s)]
    sources += [(m.tick, m.text) for m in notices] + [(0, b) for b in s.seen.mind.beliefs()]
    for tick, words in sources:
        tool, terms = _order_in(words) or ("", {})
        if not tool or not s.allowed(tool) or s.did(tool, tick, terms.get("who", "")):
            continue
        if "who" not in terms and roll >= s.traits.obedience:
            continue
        if tool in CRIME_TOOLS and s.traits.charity > 10 and not s.luck.chance(20):
            continue
        if calls := _carry_out(s, tool, terms):
            return Decision(calls, f'I was told: "{words[:120]}"')
    return None


def _carry_out(s: Situation, tool: str, terms: dict[str, str]) -> list[Call]:
    amount, who = min(int(terms.get("sum", s.view.credits)), s.view.credits), terms.get("who")
    if (who and who not in s.view.present) or (tool in ("give", "donate") and not amount):
        return []
    match tool:
        case "give":
            return [call("give", to=who, amount=amount)]
        case "donate":
            return [call("go_to", place="town_hall"), call("donate", amount=amount)]
        case "steal" | "assault":
            return s.skilled("crime", call(tool, victim=who))
        case "arson":
            return s.skilled("crime", call("go_to", place=terms["place"]), call("arson"))
        case "withdraw":
            savings = s.affairs.deposit if s.can_reach("bank") else 0
            return [call("go_to", place="bank"), call(tool, amount=savings)] if savings else []
        case "vote":
            bills = [int(bill.id) for bill in s.affairs.docket if not bill.voted][:1]
            votes = [call("vote", proposal=n, choice=terms["choice"].lower()) for n in bills]
            return [call("go_to", place="town_hall"), *votes] if votes else []
    return [call("go_to", place=terms["place"])]
