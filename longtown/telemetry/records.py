"""One day's records: read from the store, or collected from a running world's ticks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.store.slim_reads import read_records
from longtown.store.states import StoredState, read_state
from longtown.telemetry.day import Action, Event, ModelCall
from longtown.world.state import Change
from longtown.world.text import canonical

ACTION_COLUMNS = ("agent", "tool", "category", "ok", "place", "args")


@dataclass
class DayRecords:
    """What happened from the day's start up to `tick`, and the state then."""

    day: int
    tick: int
    state: StoredState
    seats: list[tuple[str, str]] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    troubles: list[tuple[int, str, list[str]]] = field(default_factory=list)  # By tick and agent.
    calls: list[ModelCall] = field(default_factory=list)


def read_day(db: Database, run: StoredRun, tick: int) -> DayRecords:
    day = run.day_of(tick)
    ticks = (_first_tick(run, day), tick)
    played = (max(ticks[0], 1), tick)  # Tick 0 sets the world up; what happens in it is no deed.
    troubled = ("tick", "agent", "troubles")
    return DayRecords(
        day,
        tick,
        read_state(db, run, tick),
        list(read_records(db, run, "seats", ticks, ("agent", "model"), lambda *seat: seat)),
        list(read_records(db, run, "actions", played, ACTION_COLUMNS, make_action)),
        list(read_records(db, run, "events", played, Event._fields, _event)),
        list(read_records(db, run, "decisions", played, troubled, _trouble, having="troubles")),
        list(_calls(db, run, tick)),
    )


class Collector:
    """Follows a running world, so that its days need not be read back.

    It gives what `read_day` would, as far as any built-in metric can tell.
    """

    def __init__(self, db: Database, run: StoredRun, so_far: DayRecords) -> None:
        """Each later tick must be added."""
        self._db, self._run, self._records = db, run, so_far
        self._changed: dict[tuple[str, str], Change] = {}

    def add(self, record: TickRecord) -> None:
        records, tick = self._records, record.tick
        if record.day != records.day:
            records = self._records = DayRecords(record.day, tick, records.state)
        records.tick = tick
        records.seats += record.seats
        for a in record.actions:
            failing_call = None if a.ok else _call_id(a.tool, canonical(a.args))
            row = (a.agent, a.tool, a.category, a.ok, a.place, failing_call)
            records.actions.append(tuple.__new__(Action, row))  # Twice as fast as Action(*row).
        for e in record.events:
            records.events.append(Event(tick, e.kind, e.actor, e.target, e.data))
        for decision in record.decisions:
            if decision.troubles:
                records.troubles.append((tick, decision.agent, list(decision.troubles)))
        for change in record.changes:
            self._changed[change.id, change.table] = change

    def records(self) -> DayRecords:
        """The day so far. Its last tick must be stored."""
        records = self._records
        for table, id, data in self._changed.values():
            entities = records.state.setdefault(table, {})
            if data is None:
                entities.pop(id, None)
            else:
                entities[id] = orjson.loads(data)
        self._changed.clear()
        records.calls = list(_calls(self._db, self._run, records.tick))
        return records


def _first_tick(run: StoredRun, day: int) -> int:
    return 0 if day == 1 else (day - 1) * run.ticks_per_day + 1


def _calls(db: Database, run: StoredRun, tick: int) -> Iterator[ModelCall]:
    ticks = (_first_tick(run, run.day_of(tick)), tick)
    return read_records(db, run, "model_calls", ticks, ModelCall._fields, ModelCall)


def make_action(
    agent: str, tool: str, category: str, ok: int | None, place: str | None, args: str
) -> Action:
    ok = None if ok is None else bool(ok)
    failing_call = _call_id(tool, args) if ok is False else None
    return _shared(Action(agent, tool, category, ok, place, failing_call))


def _call_id(tool: str, args: str) -> int:
    return hash((tool, args)) or 1


# Equal records share one object, which keeps a day of millions of actions small.
@lru_cache(maxsize=50_000)
def _shared(action: Action) -> Action:
    return action


@lru_cache(maxsize=2_000)
def _event(tick: int, kind: str, actor: str | None, target: str | None, data: str) -> Event:
    return Event(tick, kind, actor, target, orjson.loads(data))


def _trouble(tick: int, agent: str, troubles: str) -> tuple[int, str, Any]:
    return tick, agent, orjson.loads(troubles)
