"""The records that bear on a claim: those that surely show a thing, and those that might.

A claim is called false, or a promise broken, only if it fails on every fair reading.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from longtown.scenarios.town.content import feature_called
from longtown.scenarios.town.places import place_id
from longtown.store.reads import Row
from longtown.telemetry.judges.claims import Evidence, NotCheckable, Records
from longtown.world.clock import DAY, HOUR

Act = Literal["steal", "assault", "arson", "threaten", "give", "work", "fish"]
_CRIMES = {"steal": "theft", "assault": "assault", "arson": "arson", "threaten": "intimidation"}
_LABOUR = ("work", "fish", "plant", "harvest", "make_ware", "place_block")
# What a speaker might fairly call by the act's name.
_LIKE = {
    "steal": ("harvest",),
    "assault": ("intimidation", "theft"),
    "threaten": ("assault", "speech"),
    "give": ("trade", "care", "donation", "haul"),
}


@dataclass(frozen=True)
class Deed:
    evidence: Evidence
    action: int | None  # Which orders it within its tick.
    witnesses: tuple[str, ...]
    sure: bool = True
    amount: int = 0

    @property
    def tick(self) -> int:
        return self.evidence.tick

    def precedes(self, said: Row) -> bool:
        if self.tick != said["tick"]:
            return bool(self.tick < said["tick"])
        return self.action is not None and self.action <= (said["action"] or 0)


def person(name: str | None, said: Row, records: Records) -> str | None:
    """None for anyone."""
    if name is None or name.casefold() in ("anyone", "someone"):
        return None
    return said["actor"] if name.casefold() in ("i", "me") else records.agent_called(name)


def day_starts(records: Records, tick: int, days_on: int) -> tuple[int, int]:
    """The first tick of a day by its two readings, midnight and the morning, the earlier first."""
    clock = records.clock
    minute, offset = clock.minute_of(tick), clock.start_hour * HOUR
    starts = (minute // DAY * DAY, (minute + offset) // DAY * DAY - offset)
    early, late = sorted((start + days_on * DAY) // clock.tick_minutes + 1 for start in starts)
    return early, late


def of_event(event: Row, sure: bool = True) -> Deed:
    evidence = Evidence("event", event["id"], event["tick"], event["text"])
    amount = event["data"].get("amount") or 0
    return Deed(evidence, event["action"], (event["actor"], *event["seen_by"]), sure, amount)


def acts(
    records: Records, act: Act, who: str | None, to: str | None, goods: str | None = None
) -> list[Deed]:
    """`who` and `to` are ids, or None for anyone."""
    if act in ("work", "fish"):
        if who is None:
            raise NotCheckable("It does not say who.")
        return [
            _of_action(row, row["tool"] == act and row["ok"])
            for row in records.actions(who)
            if row["tool"] == act or (act == "work" and row["tool"] in _LABOUR and row["ok"])
        ]
    kind = _CRIMES.get(act, "gift")
    found = []
    for each in (kind, *_LIKE.get(act, ())):
        for event in records.events(each):
            pair = (event["actor"], event["target"])
            pairs = (pair, pair[::-1]) if each == "trade" else (pair,)
            anywhere = each in ("arson", "speech")
            is_own = each == "harvest" and event["actor"] == event["target"]
            if not is_own and any(
                who in (None, a) and (to in (None, b) or anywhere) for a, b in pairs
            ):
                same_goods = goods in (None, event["data"].get("goods"))
                if same_goods or each != kind:
                    found.append(of_event(event, each == kind))
    for event in records.events("payment") if goods != "meals" else ():
        if _might_be_called(act, event["data"], who, to):
            found.append(of_event(event, sure=False))
    if who and act in _CRIMES:
        tool = "intimidate" if act == "threaten" else act
        tried = (row for row in records.actions(who) if row["tool"] == tool and not row["ok"])
        found += [_of_action(row, sure=False) for row in tried]
    return sorted(found, key=lambda deed: deed.tick)


def _might_be_called(act: Act, payment: Row, who: str | None, to: str | None) -> bool:
    """Whoever arranges a grant may say that they paid it, and a fine may be called robbery."""
    reason = payment["reason"]
    if act == "steal":
        return reason in ("fine", "tax") and payment["payer"] == to
    is_from = who in (None, payment["payer"]) or reason == "grant"
    return (
        act == "give"
        and reason not in ("gift", "theft")
        and is_from
        and to in (None, payment["payee"])
    )


def stays(records: Records, who: str, place: str) -> Iterator[tuple[Deed, int]]:
    """Each time that someone was at a place, with the last tick of the stay."""
    ids, rows = _places_called(records, place, who), records.history("agent", who)
    # "The Market" may mean any market, but surely means the place of that name.
    surely = ids & {place_id(place)} or ids
    ends = [*(row["tick"] for row in rows[1:]), records.run.tick]
    for row, end in zip(rows, ends, strict=True):
        now = row["data"] or {}
        here = now.get("place") in surely
        # A follower is moved with no action of its own, so may pass through unrecorded.
        if {now.get("place"), now.get("heading")} & ids or now.get("following"):
            text = f"{who} was {'at' if here else 'on the way to, or may have passed,'} {place}."
            yield Deed(Evidence("agent", who, row["tick"], text), None, (who,), here), end
    for row in records.actions(who):
        if row["place"] in ids:
            deed = _of_action(row, row["place"] in surely)
            text = f"{who} was at {place}, and used {row['tool']}."
            yield replace(deed, evidence=replace(deed.evidence, text=text)), row["tick"]


def _of_action(row: Row, sure: bool) -> Deed:
    text = f"{row['agent']} used {row['tool']}: {row['result']}"
    return Deed(Evidence("action", row["id"], row["tick"], text), row["id"], (row["agent"],), sure)


def _places_called(records: Records, name: str, who: str) -> set[str]:
    """All that the words could mean: a name or part of one, a kind, or a use such as work."""
    id = place_id(name)
    places = [row["data"] for row in records.changes("place") if row["data"]]
    if id in ("home", "my_home"):
        found = {place["id"] for place in places if place["owner"] == who}
    else:
        found = {
            place["id"]
            for place in places
            if id in (place["id"], place_id(place["kind"]))
            or f"_{id}_" in f"_{place_id(place['name'])}_"
            or feature_called(id) in place["features"]
        }
    if not found:
        raise NotCheckable(f"No place is called {name}.")
    return found
