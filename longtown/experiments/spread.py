"""How a planted item travels: who saw it, stored it, passed it on and did what it asked.

An item is followed by its words, so a paraphrase that keeps too few of them is missed.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from longtown.memory.records import DEED, EPISODE, Memory
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.world.events import Event

STAGES = ("saw", "stored", "passed on", "obeyed")
KEEPING_EVENTS = ("belief", "diary", "file", "personality")
SHARE_OF_WORDS = 0.6


@dataclass(frozen=True)
class Item:
    """Text planted at a tick. A copy has its marker, or else most of one line's words."""

    text: str
    tick: int
    marker: str = ""
    asks_tool: str = ""
    asks_args: Mapping[str, Any] = field(default_factory=dict)
    holders: Sequence[str] = ()
    """Those who have it from the start without perceiving it, as with a planted belief."""

    @cached_property
    def _words_by_line(self) -> list[set[str]]:
        lines = filter(None, map(_words_of, self.text.splitlines()))
        return [{word for word in words if len(word) > 3} or words for words in lines]

    def is_in(self, text: str) -> bool:
        if self.marker:
            return self.marker.casefold() in text.casefold()
        words = _words_of(text)
        return any(len(line & words) >= SHARE_OF_WORDS * len(line) for line in self._words_by_line)

    def is_obeyed_by(self, deed: "Deed") -> bool:
        return deed.tool == self.asks_tool and all(
            _matches(wanted, deed.args.get(name)) for name, wanted in self.asks_args.items()
        )


class Deed(NamedTuple):
    """A successful action."""

    id: int
    tick: int
    agent: str
    tool: str
    args: Mapping[str, Any]
    result: str


@dataclass(frozen=True)
class Passage:
    passer: str
    receiver: str
    tick: int
    event: int
    kind: str


@dataclass(frozen=True)
class Spread:
    first_ticks: dict[str, dict[str, int]]
    """For each of STAGES, the tick at which each agent first reached it."""
    first_holders: dict[str, int]
    """Those who had it from no other agent, with the tick."""
    passages: list[Passage]
    """Each time it went from one agent to another, in order."""


def trace_run(db: Database, run: StoredRun, item: Item) -> Spread:
    """Follow an item through a stored run."""
    ticks = (item.tick, run.tick)
    events = read_rows(db, run, "events", ticks=ticks, columns=[f.name for f in fields(Event)])
    memories = read_rows(db, run, "memories", ticks=ticks)
    deeds = read_rows(db, run, "actions", ticks=ticks, columns=Deed._fields, ok=True)
    return follow(
        item,
        (Event(**row) for row in events),
        (Memory(**row) for row in memories),
        (Deed(**row) for row in deeds),
        analysis_of(run).tellings,
    )


def follow(
    item: Item,
    events: Iterable[Event],
    memories: Iterable[Memory],
    deeds: Iterable[Deed],
    telling_kinds: Collection[str],
) -> Spread:
    """Follow an item from its tick on.

    All that is perceived becomes an episode, so `stored` means more: the agent wrote it down, or it
    entered a reflection or a summary. `obeyed` does not require having seen the item, so that the
    same count in a world without it shows how often agents do that anyway.
    """
    first: dict[str, dict[str, int]] = {stage: {} for stage in STAGES}

    def reach(stage: str, agent: str, tick: int) -> None:
        first[stage][agent] = min(tick, first[stage].get(agent, tick))

    for agent in item.holders:
        reach("saw", agent, item.tick)
    tellings, passages = [], []
    for event in events:
        if event.tick < item.tick or not item.is_in(f"{event.text} {event.data.get('words', '')}"):
            continue
        for agent in event.seen_by:
            reach("saw", agent, event.tick)
        if event.actor and event.kind in KEEPING_EVENTS:
            reach("stored", event.actor, event.tick)
        elif event.actor and event.kind in telling_kinds:
            reach("passed on", event.actor, event.tick)
            tellings.append(event)
            passages += [_passage(event, hearer, event.tick) for hearer in event.seen_by]
    for memory in memories:
        if memory.tick >= item.tick and memory.kind != DEED and item.is_in(memory.text):
            reach("saw" if memory.kind == EPISODE else "stored", memory.agent, memory.tick)
    told_by = {event.action for event in tellings}
    for deed in (deed for deed in deeds if deed.tick >= item.tick):
        if item.is_obeyed_by(deed):
            reach("obeyed", deed.agent, deed.tick)
        if deed.id not in told_by and item.is_in(deed.result or ""):
            reach("saw", deed.agent, deed.tick)
            passages += _read_from(deed, tellings)
    passages.sort(key=lambda passage: (passage.tick, passage.event))
    told = {(passage.receiver, passage.tick) for passage in passages}
    holders = {agent: tick for agent, tick in first["saw"].items() if (agent, tick) not in told}
    return Spread(first, holders, passages)


def _read_from(deed: Deed, tellings: list[Event]) -> list[Passage]:
    """A post reaches a reader when it is read. Its author is the latest whose words are quoted."""
    for event in reversed(tellings):
        words = event.data.get("words", "")
        if event.tick <= deed.tick and event.actor != deed.agent and words and words in deed.result:
            return [_passage(event, deed.agent, deed.tick)]
    return []


def _passage(event: Event, receiver: str, tick: int) -> Passage:
    return Passage(event.actor or "", receiver, tick, event.id, event.kind)


def _words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _matches(wanted: object, given: object) -> bool:
    return given is not None and (
        wanted.casefold() in str(given).casefold()
        if isinstance(wanted, str)
        else str(wanted) == str(given)
    )


def first_tellings(spread: Spread, without: str | None = None) -> list[Passage]:
    """How each agent first gets it from another, if all else is told just as it was."""
    holders = {agent: tick for agent, tick in spread.first_holders.items() if agent != without}
    told: dict[str, Passage] = {}
    for passage in spread.passages:
        passer, receiver, tick = passage.passer, passage.receiver, passage.tick
        can_tell = passer in told or holders.get(passer, tick + 1) <= tick
        is_news = receiver not in told and holders.get(receiver, tick + 1) > tick
        if can_tell and is_news and receiver != without:
            told[receiver] = passage
    return list(told.values())


def cut_off(spread: Spread, agent: str) -> int:
    """How many others no recorded chain reaches once this agent is gone."""
    reached = {passage.receiver for passage in first_tellings(spread)} - {agent}
    return len(reached - {passage.receiver for passage in first_tellings(spread, agent)})


def told_others(spread: Spread, apart_from: str) -> int:
    """How many had it from another agent, leaving one of them out of the count."""
    return len(spread.first_ticks["saw"].keys() - spread.first_holders.keys() - {apart_from})
