"""Conversations within a tick: who decides next at each place, and when the talk is over."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import Any

from pydantic import Field

from longtown.engine.config import TurnSettings
from longtown.memory.records import SPEECH
from longtown.world.entities import Agent
from longtown.world.events import Event
from longtown.world.world import World

_Spot = str | tuple[str]


class ConversationSettings(TurnSettings):
    """A scenario opts into conversations by making this the type of its config's `turn`."""

    reaction_steps: int = Field(
        2, ge=0, le=50, description="Decisions in one answer, to use a look-up or mend a call."
    )
    reaction_calls: int = Field(5, ge=1, le=200, description="Tool calls in one answer.")
    conversation_steps: int = Field(
        12,
        ge=0,
        le=1000,
        description="Decisions outside turns at one place in a tick. 0: no conversations.",
    )
    bystanders: int = Field(
        2,
        ge=0,
        le=1000,
        description="Once this many at a place let an open remark pass, no more are asked.",
    )


class Floor:
    """Gives one agent at each place the floor: first those addressed or harmed, then in rotation.

    It reads only the world and the order of applied calls, so replies may arrive in any order.
    """

    def __init__(
        self,
        world: World[Any, Any],
        settings: ConversationSettings,
        is_free: Callable[[Any, Any], bool],
    ) -> None:
        self._world = world
        self._settings = settings
        self._is_free = is_free
        self._queue: dict[str, None] = {}
        self._speakers: set[str] = set()
        self._reacted: set[str] = set()
        self._passed: set[str] = set()
        self._answers: defaultdict[_Spot, int] = defaultdict(int)
        self._silent_bystanders: defaultdict[_Spot, int] = defaultdict(int)

    def enqueue(self, agent: Agent) -> None:
        self._queue.pop(agent.id, None)
        self._queue[agent.id] = None

    def next_agents(self, in_turn: Container[str]) -> list[Agent]:
        """At most one for each place. Those `in_turn` answer with their turn's next step."""
        world = self._world
        chosen: dict[_Spot, Agent] = {}
        for id in world.alerted | self._queue:
            agent = world.agents[id]
            spot = agent.place or _spot_of(agent)
            if spot in chosen:
                continue
            if agent.alive and (id in in_turn or self._grant_answer(agent, spot)):
                chosen[spot] = agent
            self._queue.pop(id, None)
            world.alerted.pop(id, None)
        return list(chosen.values())

    def note_events(self, actor: Agent, events: Iterable[Event]) -> bool:
        """Queue those who may want to answer what `actor` just did. Returns whether it spoke."""
        spoke = False
        for event in events:
            if event.kind == SPEECH:
                spoke = True
                self._speakers.add(actor.id)
                self._passed.discard(actor.id)
            if event.target:
                # Such as a payment to one's partner in talk, who then has goods to hand over.
                hearers = [id for id in event.seen_by if id == event.target in self._speakers]
            else:
                hearers = list(event.seen_by) if event.kind == SPEECH else []
            for id in hearers:
                stayed = self._world.agents[id].place == actor.place == event.place
                if stayed and (event.target or id not in self._passed):
                    self._queue.setdefault(id)
        return spoke

    def note_silence(self, agent: Agent) -> None:
        """It had the floor outside its turn and said nothing, so open remarks now pass it by."""
        self._passed.add(agent.id)
        if agent.id not in self._speakers:
            self._silent_bystanders[_spot_of(agent)] += 1

    def extend_answer(self, agent: Agent) -> bool:
        """Whether the place can afford another step of this agent's answer, which then counts."""
        spot = _spot_of(agent)
        self._answers[spot] += 1
        return self._answers[spot] <= self._settings.conversation_steps

    def _grant_answer(self, agent: Agent, spot: _Spot) -> bool:
        world, settings, id = self._world, self._settings, agent.id
        if not settings.reaction_steps:
            return False
        allowed = self._answers[spot] < settings.conversation_steps
        if id in world.alerted:
            allowed = allowed or id not in self._reacted
            if not allowed and self._is_free(world, agent):
                agent.wake_at = min(agent.wake_at, world.now)  # The talk goes on in the next tick.
        elif allowed and id not in self._speakers and id not in self._reacted:
            lull = self._silent_bystanders[spot] >= settings.bystanders
            allowed = not lull and self._is_free(world, agent)
        if allowed:
            self._answers[spot] += 1
            self._reacted.add(id)
        return allowed


def _spot_of(agent: Agent) -> _Spot:
    """One who is at no place is alone."""
    return agent.place or (agent.id,)
