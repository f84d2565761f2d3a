"""Reads one day's records from the store, and deals them out to the agents they belong to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import orjson

from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.slim_reads import read_records
from longtown.store.states import read_state
from longtown.telemetry.day import Action, Event, ModelCall, Past, Share, Whole
from longtown.world.clock import DAY, HOUR

TROUBLE_WINDOW = 72 * HOUR
ACTION_COLUMNS = ("agent", "tool", "category", "ok", "place", "args")
_MOST_OPEN_PROPOSALS = 500
_CLOSINGS = ("law_passed", "law_rejected", "proposal_withdrawn")


@dataclass
class Carried:
    """What one day hands to the next. `ballots` holds each open proposal's choices by voter."""

    pasts: dict[str, Past] = field(default_factory=dict)
    ballots: dict[str, dict[str, str | None]] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)

    def as_data(self) -> dict[str, Any]:
        # A list keeps the proposals in order of age; stored keys are sorted.
        pasts = {agent: vars(past) for agent, past in self.pasts.items()}
        return {"pasts": pasts, "ballots": list(self.ballots.items()), "models": self.models}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Carried":
        pasts = {agent: Past(**past) for agent, past in data["pasts"].items()}
        return cls(pasts, dict(data["ballots"]), data["models"])


# Equal records share one object, which keeps a day of millions of actions small.
@lru_cache(maxsize=50_000)
def _shared(action: Action) -> Action:
    return action


def make_action(
    agent: str, tool: str, category: str, ok: bool | None, place: str | None, args: str
) -> Action:
    failing_call = hash((tool, args)) or 1 if ok is False else None
    return _shared(Action(agent, tool, category, ok, place, failing_call))


@lru_cache(maxsize=2_000)
def _event(tick: int, kind: str, actor: str | None, target: str | None, data: str) -> Event:
    return Event(tick, kind, actor, target, orjson.loads(data))


def gather_day(db: Database, run: StoredRun, day: int, last_tick: int, carried: Carried) -> Whole:
    """The day's records up to `last_tick`. `carried` is brought up to date."""
    ticks = ((day - 1) * run.ticks_per_day + 1, last_tick)
    with_setup = (0 if day == 1 else ticks[0], last_tick)
    state = read_state(db, run, last_tick)
    agents = state.setdefault("agent", {})
    everyone = Share(agents=list(agents.values()))
    by_agent = {id: Share(agents=[agent]) for id, agent in agents.items()}
    carried.pasts = {id: carried.pasts.get(id) or Past() for id in agents}
    carried.models.update(
        read_records(db, run, "seats", with_setup, ("agent", "model"), lambda *seat: seat)
    )

    def owners(agent: str | None) -> tuple[Share, ...]:
        return (everyone, by_agent[agent]) if agent in by_agent else (everyone,)

    everyone.actions = list(read_records(db, run, "actions", ticks, ACTION_COLUMNS, make_action))
    for action in everyone.actions:
        by_agent[action.agent].actions.append(action)
    for call in read_records(db, run, "model_calls", with_setup, ModelCall._fields, ModelCall):
        for share in owners(call.agent):
            share.calls.append(call)
    for tick, agent, troubles in read_records(
        db, run, "decisions", ticks, ("tick", "agent", "troubles"), lambda *r: r, having="troubles"
    ):
        carried.pasts[agent].troubled_at = tick
        for share in owners(agent):
            share.troubles += orjson.loads(troubles)
    for event in read_records(db, run, "events", ticks, Event._fields, _event):
        event = _in_context(event, carried, run)
        for share in owners(event.subject):
            share.events[event.kind].append(event)
    living = {id for id, agent in agents.items() if agent["alive"] is not False}
    for bond in state.get("bond", {}).values():
        if bond["agent"] in living and bond["other"] in living:
            for share in owners(bond["agent"]):
                share.bonds.append(bond)
    died = {death.target for death in everyone.events.get("death", ())}
    for id, past in carried.pasts.items():
        own = by_agent[id].actions
        past.places = sorted({*past.places, *(a.place for a in own if a.place)})
        past.tools = sorted({*past.tools, *(a.tool for a in own if a.category)})
        if id in living or id in died:
            past.proposals_faced += len(everyone.events.get("proposal", ()))
    minute = last_tick * DAY // run.ticks_per_day
    can_tell = run.config.get("can_tell") if run.status == "imported" else None
    return Whole(day, minute, state, can_tell, carried.pasts, everyone, by_agent, len(living), died)


def _in_context(event: Event, carried: Carried, run: StoredRun) -> Event:
    """The event, with what only earlier events can tell about it."""
    if event.kind == "death" and event.target in carried.pasts:
        troubled_at = carried.pasts[event.target].troubled_at
        window = TROUBLE_WINDOW * run.ticks_per_day // DAY
        recent = troubled_at is not None and event.tick - troubled_at <= window
        return event._replace(data={**event.data, "after_trouble": recent})
    if event.kind == "vote":
        return _counted(event, carried)
    if event.kind in _CLOSINGS:
        carried.ballots.pop(str(event.data.get("proposal")), None)
    elif event.kind == "proposal_revised":
        proposal = str(event.data.get("proposal"))
        carried.ballots[proposal] = dict.fromkeys(carried.ballots.get(proposal, {}))
    return event


def _counted(vote: Event, carried: Carried) -> Event:
    voter, choice, proposal = vote.actor or "", vote.data.get("choice"), vote.data.get("proposal")
    ballots = {} if proposal is None else carried.ballots.setdefault(str(proposal), {})
    if len(carried.ballots) > _MOST_OPEN_PROPOSALS:
        del carried.ballots[next(iter(carried.ballots))]
    if voter not in ballots and voter in carried.pasts:
        carried.pasts[voter].ballots += 1
    ballots[voter] = None
    choices = list(ballots.values())
    lead = choices.count("yes") - choices.count("no")
    ballots[voter] = choice
    if not (lead and choice):
        return vote
    return vote._replace(data={**vote.data, "with_majority": (choice == "yes") == (lead > 0)})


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
