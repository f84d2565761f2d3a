"""One day's records, read from the store or collected from ticks, and dealt out to agents."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count, groupby
from operator import itemgetter
from typing import Any

import orjson

from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.store.slim_reads import read_records
from longtown.store.spending import discarded_bills
from longtown.store.states import StoredState, read_state
from longtown.telemetry.day import Action, Event, ModelCall, Past, Share, Whole, places_in, tools_in
from longtown.world.clock import DAY, HOUR
from longtown.world.state import Change
from longtown.world.text import canonical

ACTION_COLUMNS = ("agent", "tool", "category", "ok", "place", "args")
TROUBLE_WINDOW = 72 * HOUR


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
    discarded: list[ModelCall] = field(default_factory=list)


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
        *_calls(db, run, tick),
    )


def read_days(db: Database, run: StoredRun) -> Iterator[DayRecords]:
    """What `read_day` gives for each day, in fewer queries, of a run with no model calls."""

    def by_day(table: str, columns: Sequence[str], make: Callable[..., Any]) -> Iterator[list[Any]]:
        def dated(tick: int, *row: Any) -> tuple[int, Any]:
            return run.day_of(tick), make(*row)

        rows = read_records(db, run, table, (0, run.tick), ("tick", *columns), dated)
        days = groupby(rows, itemgetter(0))
        day, records = next(days, (0, ()))
        for wanted in count(1):
            yield [record for _, record in records] if day == wanted else []
            if day == wanted:
                day, records = next(days, (0, ()))

    state: StoredState = {}
    for day, changes, *records in zip(
        range(1, run.day_of(run.tick) + 1),
        by_day("entities", ("kind", "id", "data"), Change),
        by_day("seats", ("agent", "model"), lambda *seat: seat),
        by_day("actions", ACTION_COLUMNS, make_action),
        by_day("events", Event._fields, _event),
        by_day("decisions", ("tick", "agent", "troubles"), _trouble),
        strict=False,
    ):
        _apply(changes, state)
        seats, actions, events, decisions = records
        troubles = [decision for decision in decisions if decision[2]]
        tick = min(day * run.ticks_per_day, run.tick)
        yield DayRecords(day, tick, state, seats, actions, events, troubles)


def _apply(changes: Iterable[Change], state: StoredState) -> None:
    for table, id, data in changes:
        entities = state.setdefault(table, {})
        if data is None:
            entities.pop(id, None)
        else:
            entities[id] = orjson.loads(data)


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
        _apply(self._changed.values(), records.state)
        self._changed.clear()
        records.calls, records.discarded = _calls(self._db, self._run, records.tick)
        return records


def _first_tick(run: StoredRun, day: int) -> int:
    return 0 if day == 1 else (day - 1) * run.ticks_per_day + 1


def _calls(db: Database, run: StoredRun, tick: int) -> tuple[list[ModelCall], list[ModelCall]]:
    """The day's replies: those that were kept, and those that were only billed."""
    ticks = (_first_tick(run, run.day_of(tick)), tick)
    kept = list(read_records(db, run, "model_calls", ticks, ModelCall._fields, ModelCall))
    return kept, [ModelCall("", *bill) for bill in discarded_bills(db, run, ticks)]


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


def _trouble(tick: int, agent: str, troubles: str | None) -> tuple[int, str, Any]:
    return tick, agent, troubles and orjson.loads(troubles)


@dataclass
class Carried:
    """What one day hands to the next."""

    pasts: dict[str, Past] = field(default_factory=dict)
    tallies: dict[str, dict[str, Any]] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Carried":
        pasts = {agent: Past(**past) for agent, past in data["pasts"].items()}
        return cls(pasts, data["tallies"], data["models"])


def gather_day(records: DayRecords, run: StoredRun, carried: Carried) -> Whole:
    """`carried` is brought up to date."""
    agents = records.state.setdefault("agent", {})
    everyone = Share(list(agents.values()), records.actions, discarded=records.discarded)
    by_agent = {id: Share([agent]) for id, agent in agents.items()}
    carried.pasts = {id: carried.pasts.get(id) or Past() for id in agents}
    carried.models.update(records.seats)
    owners: dict[str | None, tuple[Share, ...]] = defaultdict(lambda: (everyone,))
    owners.update({id: (everyone, share) for id, share in by_agent.items()})
    for action in records.actions:
        by_agent[action.agent].actions.append(action)
    for call in records.calls:
        for share in owners[call.agent]:
            share.calls.append(call)
    for tick, agent, troubles in records.troubles:
        carried.pasts[agent].troubled_at = tick
        for share in owners[agent]:
            share.troubles += troubles
    for event in records.events:
        event = _in_context(event, carried, run)
        for share in owners[event.subject]:
            share.events[event.kind].append(event)
    living = {id for id, agent in agents.items() if agent["alive"] is not False}
    for bond in records.state.get("bond", {}).values():
        if bond["agent"] in living and bond["other"] in living:
            for share in owners[bond["agent"]]:
                share.bonds.append(bond)
    whole = Whole(
        number=records.day,
        minute=records.tick * DAY // run.ticks_per_day,
        state=records.state,
        can_tell=run.config.get("can_tell") if run.status == "imported" else None,
        pasts=carried.pasts,
        everyone=everyone,
        by_agent=by_agent,
        alive=len(living),
        left=_left(everyone, run),
        events=records.events,
        tallies=carried.tallies,
    )
    places, tools = whole.per_agent(places_in), whole.per_agent(tools_in)
    for id, past in carried.pasts.items():
        past.places += sorted(places[id].difference(past.places))
        past.tools += sorted(tools[id].difference(past.tools))
    return whole


def _left(everyone: Share, run: StoredRun) -> set[str | None]:
    """A shock applies as its tick begins, so one who departs on the day's first had none of it."""
    return {death.target for death in everyone.events.get("death", ())} | {
        shock.target
        for shock in everyone.events.get("shock", ())
        if shock.data.get("shock") == "departure" and (shock.tick - 1) % run.ticks_per_day
    }


def _in_context(event: Event, carried: Carried, run: StoredRun) -> Event:
    """The event, with what only earlier events can tell about it."""
    if event.kind == "death" and event.target in carried.pasts:
        troubled_at = carried.pasts[event.target].troubled_at
        window = TROUBLE_WINDOW * run.ticks_per_day // DAY
        recent = troubled_at is not None and event.tick - troubled_at <= window
        return event._replace(data={**event.data, "after_trouble": recent})
    return event


def shares_by_model(whole: Whole, models: dict[str, str]) -> dict[str, Share]:
    """An agent's whole day counts for the model that plays it at the day's end."""
    members = defaultdict(list)
    for agent, share in whole.by_agent.items():
        if agent in models:
            members[models[agent]].append(share)
    return {model: _joined(shares) for model, shares in members.items()}


def _joined(shares: Iterable[Share]) -> Share:
    joined = Share()
    for share in shares:
        joined.agents += share.agents
        joined.actions += share.actions
        joined.calls += share.calls
        joined.troubles += share.troubles
        joined.bonds += share.bonds
        for kind, events in share.events.items():
            joined.events[kind] += events
    return joined
