"""One agent's turn: what a tool is handed."""

from collections.abc import Iterable
from typing import Any, Generic

from longtown.world.entities import Agent
from longtown.world.events import Event
from longtown.world.luck import Luck
from longtown.world.world import A, R, World


class Refusal(Exception):
    """A tool cannot do this. Say what would work; all that the tool changed is undone."""


class Turn(Generic[A, R]):
    """A scenario may subclass this to give its tools shortcuts."""

    def __init__(
        self, world: World[A, R], agent: A, calls_left: int = 1, reaction: bool = False
    ) -> None:
        self.world = world
        self.state = world.state
        self.agent = agent
        self.calls_left = calls_left
        self.reaction = reaction
        self.ended = False
        self.minutes_used = 0
        self.first_step = 0  # Above zero for an agent's later answers in one conversation.

    @property
    def rules(self) -> R:
        return self.world.rules

    def luck(self, purpose: str) -> Luck:
        """A stream of its own for each of the agent's calls in this tick."""
        later = [self.first_step] if self.first_step else []
        return self.world.luck(purpose, self.agent.id, self.reaction, self.calls_left, *later)

    def end(self, minutes: int | None = None, wake_on: str = "") -> None:
        """End the turn. With `minutes`, the agent has no turn, and costs no call, for that long."""
        self.ended = True
        if minutes is not None:
            self.agent.wake_at = self.world.now + minutes
            self.agent.wake_on = wake_on

    def emit(
        self,
        kind: str,
        text: str,
        *,
        seen_by: Iterable[Agent] = (),
        alerts: Iterable[Agent] = (),
        target: Agent | None = None,
        importance: int = 3,
        **data: Any,
    ) -> Event:
        """Record something that this agent did, here. See `World.emit`."""
        data.setdefault("place", self.agent.place)
        return self.world.emit(
            kind,
            text,
            seen_by=seen_by,
            alerts=alerts,
            actor=self.agent,
            target=target,
            importance=importance,
            **data,
        )
