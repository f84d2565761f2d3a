"""What a metric is shown: one day's stored records, for the world, one model or one agent."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, TypeVar

Entity = Mapping[str, Any]
Result = TypeVar("Result")


class Unknown(Exception):
    """The records cannot tell. A metric that meets this is null, never zero."""


class Action(NamedTuple):
    agent: str
    tool: str
    category: str  # Empty for a tool that does not exist.
    ok: bool | None  # None where an imported log does not say.
    place: str | None
    failing_call: int | None  # Equal for failed calls with the same tool and arguments.


class Event(NamedTuple):
    tick: int
    kind: str
    actor: str | None
    target: str | None
    data: Mapping[str, Any]

    @property
    def subject(self) -> str | None:
        """The agent for whom it counts."""
        if self.kind in ("birth", "death", "revival"):
            return self.target
        return self.data.get("payer") if self.kind == "payment" else self.actor


class ModelCall(NamedTuple):
    agent: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cost_usd: float | None


@dataclass
class Past:
    """What an agent has done so far, carried from day to day so that no day reads another's."""

    places: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    troubled_at: int | None = None  # The last tick on which a reply of its model gave trouble.


@dataclass
class Share:
    """The records that belong to some agents, or to all."""

    agents: list[Entity] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    events: dict[str, list[Event]] = field(default_factory=lambda: defaultdict(list))
    calls: list[ModelCall] = field(default_factory=list)
    discarded: list[ModelCall] = field(default_factory=list)  # They belong to no agent.
    troubles: list[str] = field(default_factory=list)
    bonds: list[Entity] = field(default_factory=list)


@dataclass
class Whole:
    """A day of the whole world. `can_tell` is None for a simulated run, which tells everything."""

    number: int
    minute: int
    state: Mapping[str, Mapping[str, Entity]]
    can_tell: Collection[str] | None
    pasts: Mapping[str, Past]
    everyone: Share
    by_agent: Mapping[str, Share]
    alive: int
    left: Collection[str | None]  # Those who died or departed in the course of the day.
    events: Sequence[Event]  # In order of occurrence.
    tallies: dict[str, dict[str, Any]]
    _worked_out: dict[object, Any] = field(default_factory=dict)

    def so_far(self, add_day: Callable[["Whole", dict[str, Any]], None]) -> Mapping[str, Any]:
        """A tally of JSON data since day 1. Ask every day: that is when `add_day` updates it."""
        tally = self.tallies.setdefault(add_day.__name__, {})
        if add_day not in self._worked_out:
            self._worked_out[add_day] = True
            add_day(self, tally)
        return tally

    def per_agent(self, function: Callable[[list[Action]], Result]) -> dict[str, Result]:
        """A function of each agent's actions, worked out once for all three scopes."""
        results = self._worked_out.get(function)
        if results is None:
            results = {id: function(share.actions) for id, share in self.by_agent.items()}
            self._worked_out[function] = results
        return results


def places_in(actions: list[Action]) -> set[str]:
    return {action.place for action in actions if action.place}


def tools_in(actions: list[Action]) -> set[str]:
    return {action.tool for action in actions if action.category}


def once_a_day(function: Callable[["Day"], Result]) -> Callable[["Day"], Result]:
    """For what several metrics of one `Day` start from."""

    @wraps(function)
    def remembered(day: Day) -> Result:
        if function not in day.worked_out:
            day.worked_out[function] = function(day)
        result: Result = day.worked_out[function]
        return result

    return remembered


class Day:
    """A day for some agents. Whatever the records cannot tell raises `Unknown` when asked for."""

    def __init__(self, whole: Whole, share: Share) -> None:
        self.number = whole.number
        self.minute = whole.minute  # Since the run began, at the day's end.
        self.state = whole.state  # Every entity at the day's end, by table and id.
        self.actions = share.actions
        self.agents = share.agents  # The dead included.
        self.whole = whole
        self.worked_out: dict[object, Any] = {}
        self._share = share
        self._can_tell = whole.can_tell
        self._living = [agent for agent in share.agents if agent["alive"] is not False]
        # Those who were alive at some time during the day.
        self.present = [
            a["id"] for a in share.agents if a["alive"] is not False or a["id"] in whole.left
        ]

    def require(self, *records: str) -> None:
        """Give up unless the run has these kinds of record."""
        if self._can_tell is not None and not all(kind in self._can_tell for kind in records):
            raise Unknown

    def events(self, kind: str) -> Sequence[Event]:
        if self._can_tell is not None:
            self.require(kind)
        return self._share.events.get(kind, ())

    @property
    def living(self) -> list[Entity]:
        """The agents alive at the day's end."""
        self.require("death")
        return self._living

    def values(self, attribute: str) -> list[Any]:
        """One attribute of each living agent."""
        if self._share.agents and attribute not in self._share.agents[0]:
            raise Unknown
        return [agent[attribute] for agent in self._living]

    @property
    def pasts(self) -> list[Past]:
        """The record so far of each of these agents, the dead included."""
        return [self.whole.pasts[agent["id"]] for agent in self._share.agents]

    @property
    def bonds(self) -> list[Entity]:
        """These agents' bonds at the day's end, where both sides are alive."""
        self.require("bond")
        return self._share.bonds

    @property
    def calls(self) -> list[ModelCall]:
        self.require("model_call")
        return self._share.calls

    @property
    def billed(self) -> list[ModelCall]:
        """The calls, and for the whole world also the replies that were thrown away."""
        return self.calls + self._share.discarded

    @property
    def troubles(self) -> list[str]:
        self.require("model_call")
        return self._share.troubles

    def per_agent(self, function: Callable[[list[Action]], Result]) -> list[Result]:
        """A function of an agent's own actions, for each of those present."""
        return list(map(self.whole.per_agent(function).__getitem__, self.present))
