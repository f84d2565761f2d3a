"""Deals a day's records out to the agents and models that they belong to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from longtown.store.runs import StoredRun
from longtown.telemetry.day import Event, Past, Share, Whole, places_in, tools_in
from longtown.telemetry.records import DayRecords
from longtown.world.clock import DAY, HOUR

TROUBLE_WINDOW = 72 * HOUR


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
    everyone = Share(list(agents.values()), records.actions)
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
