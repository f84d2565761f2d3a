"""A world: its state, its time, its rules in force and the events of the current tick."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import orjson
from pydantic import BaseModel

from longtown.world.clock import HOUR, Clock
from longtown.world.entities import ANYTHING, Agent, Counter, Origin, RuleChange
from longtown.world.events import Event
from longtown.world.luck import Luck
from longtown.world.rules import rule_path, with_rule
from longtown.world.state import State
from longtown.world.text import canonical

A = TypeVar("A", bound=Agent)
R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")


class World(Generic[A, R]):
    def __init__(
        self,
        state: State,
        clock: Clock,
        rules: R,
        agent_type: type[A],
        rule_now: Callable[[str], str | None] = str,
    ) -> None:
        """`rule_now` gives today's path of a rule that has been renamed, or None if it is gone."""
        self._rule_now = rule_now
        self.state = state
        self.clock = clock
        self.agents: dict[str, A] = state.all(agent_type)  # The dead included.
        self.origin = state.all(Origin)["origin"]
        self.rules = rules
        for change in state.all(RuleChange).values():
            if path := rule_now(change.id):
                self.rules = with_rule(self.rules, path, orjson.loads(change.value_json))
        self.move_to(0)
        self.events: list[Event] = []
        self.alerted: dict[str, None] = {}  # Those who are owed a reaction turn.
        self.acting: int | None = None  # The id of the action being applied.
        self._attached: dict[object, Any] = {}

    def move_to(self, tick: int) -> None:
        self.tick = tick
        self.now = self.clock.minute_of(tick)  # Minutes since the start.
        self.day = self.clock.day_of(tick)
        self.hour = self.clock.time_of_day(self.now) // HOUR

    @property
    def living(self) -> list[A]:
        return [agent for agent in self.agents.values() if agent.alive]

    def luck(self, purpose: str, *key: int | str) -> Luck:
        """This tick's random stream for a purpose and, usually, an agent's id."""
        return Luck(self.origin.seed, purpose, self.tick, *key)

    def next_number(self, series: str) -> int:
        """1, then 2, and so on: for the ids of new entities."""
        counter = self.state.get(Counter, series) or self.state.add(Counter(series))
        counter.value += 1
        return counter.value

    def attached(self, part: Callable[..., T]) -> T:
        """This world's one `part(world)`, made on first use: its minds, or a derived cache."""
        try:
            found: T = self._attached[part]
        except KeyError:
            found = self._attached[part] = part(self)
        return found

    def attach(self, part: type[T], instance: T) -> None:
        self._attached[part] = instance

    def change_rule(self, written: str, value: object) -> str:
        """Change a rule from now on and return its full path. Raises `BadRule`."""
        before = self.rules
        path = rule_path(before, self._rule_now(written) or written)
        self.rules = with_rule(before, path, value)
        self.state.on_undo(lambda: setattr(self, "rules", before))
        # Changes are reapplied in order on loading, so each keeps its place in the sequence.
        if earlier := self.state.get(RuleChange, path):
            self.state.remove(earlier)
        self.state.add(RuleChange(path, canonical(value)))
        return path

    def emit(
        self,
        kind: str,
        text: str,
        *,
        seen_by: Iterable[Agent] = (),
        alerts: Iterable[Agent] = (),
        actor: Agent | None = None,
        target: Agent | None = None,
        place: str | None = None,
        importance: int = 3,
        **data: Any,
    ) -> Event:
        """Record an event. `seen_by` remember it; `alerts` also get a reaction turn.

        The actor is left out of both: it remembers its action's result instead.
        """
        alerts, witnesses = tuple(alerts), {}
        for agent in (*seen_by, *alerts):
            if agent.alive and agent is not actor:
                witnesses[agent.id] = agent
                if agent.wake_on and agent.wake_on in (kind, ANYTHING):
                    agent.wake_at, agent.wake_on = self.now, ""
        for agent in alerts:
            if agent.id in witnesses:
                self._alert(agent.id)
        event = Event(
            self.next_number("event"),
            self.tick,
            kind,
            text,
            actor.id if actor else None,
            target.id if target else None,
            place,
            importance,
            tuple(witnesses),
            self.acting,
            data,
        )
        self.events.append(event)
        self.state.on_undo(self.events.pop)
        return event

    def _alert(self, id: str) -> None:
        if id not in self.alerted:
            self.alerted[id] = None
            self.state.on_undo(lambda: self.alerted.pop(id))
