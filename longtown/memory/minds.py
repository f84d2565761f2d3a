"""Every agent's mind in one world. Tools reach it as `world.attached(Minds)`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from longtown.memory.consolidation import summary_of, worth_keeping
from longtown.memory.mind import Mind
from longtown.memory.records import EPISODE, ROUTINE, SPOKEN, SUMMARY, Memory
from longtown.memory.settings import MemorySettings, SocialMemorySettings
from longtown.memory.vectors import Vector, embed
from longtown.world.inputs import Steps
from longtown.world.state import Entity
from longtown.world.text import fingerprint
from longtown.world.world import World

MAX_CHARACTERS = 700
MAX_SPEECH_CHARACTERS = 1600
_SUMMARY_IMPORTANCE = 4


@dataclass(eq=False)
class MemoryChain(Entity):
    """A running hash of every memory ever made, which puts the archive into the state hash."""

    table = "memory_chain"
    digest: str = ""


class Minds:
    def __init__(
        self, world: World[Any, Any], settings: MemorySettings, held: Iterable[Memory] = ()
    ) -> None:
        self._world = world
        self.settings = settings
        self._social = isinstance(settings, SocialMemorySettings)
        self._minds: dict[str, Mind] = {}
        self._fresh: list[Memory] = []
        self._perceived = 0
        for memory in held:
            self.of(memory.agent).hold(memory)

    def of(self, agent: str) -> Mind:
        mind = self._minds.get(agent)
        if mind is None:
            mind = self._minds[agent] = Mind(self._world, agent, self.settings)
        return mind

    def held(self) -> list[Memory]:
        """Every working set: with the state, all that is needed to go on."""
        return [memory for mind in self._minds.values() for memory in mind.memories.values()]

    def remember(
        self,
        agent: str,
        kind: str,
        text: str,
        importance: int,
        *,
        topic: str = "",
        about: str | None = None,
        target: str | None = None,
        sources: tuple[int, ...] = (),
    ) -> Memory:
        mind, world = self.of(agent), self._world
        line = self._line(text, topic)
        memory = Memory(
            agent,
            mind.next_id,
            world.tick,
            kind,
            line,
            importance,
            topic,
            about,
            target,
            None,
            sources,
        )
        mind.hold(memory)
        self._fresh.append(memory)
        world.state.on_undo(lambda: mind.take_back(self._fresh.pop()))
        return memory

    def perceive(self) -> None:
        """Turn the events since the last call into their witnesses' episodes."""
        events = self._world.events
        if len(events) == self._perceived:
            return
        minds, fresh = self._minds, self._fresh
        for event in events[self._perceived :]:
            if not event.seen_by:
                continue
            id, tick, importance, topic = event.id, event.tick, event.importance, event.kind
            text, about, target = self._line(event.text, topic), event.actor, event.target
            for agent in event.seen_by:
                mind = minds.get(agent) or self.of(agent)
                memory = Memory(
                    agent, mind.next_id, tick, EPISODE, text, importance, topic, about, target, id
                )
                mind.hold(memory)
                fresh.append(memory)
        self._perceived = len(events)

    def embed_new(self) -> Steps[None]:
        """A rule for the start of a tick: give a vector to each memory that matters."""
        if not self.settings.embedding_model:
            return
        state = self._world.state
        embedded = state.all(Vector)
        waiting = [
            memory
            for agent in self._world.living
            if self.of(agent.id).settings.episodic
            for memory in self.of(agent.id).memories.values()
            if memory.importance > ROUTINE and f"{agent.id}:{memory.id}" not in embedded
        ]
        packed = yield from embed(list(dict.fromkeys(memory.text for memory in waiting)))
        for m in waiting:
            if m.text in packed:
                state.add(Vector(f"{m.agent}:{m.id}", m.agent, m.id, packed[m.text]))

    def close_tick(self) -> list[Memory]:
        """The memories made in this tick."""
        self.perceive()
        self._perceived = 0
        if not self._fresh:
            return []
        for agent in dict.fromkeys([memory.agent for memory in self._fresh]):
            mind = self._minds[agent]
            if len(mind.memories) > mind.settings.capacity:
                self._consolidate(mind)
        fresh, self._fresh, state = self._fresh, [], self._world.state
        chain = state.get(MemoryChain, "all") or state.add(MemoryChain("all"))
        chain.digest = f"{fingerprint(chain.digest.encode() + orjson.dumps(fresh)):032x}"
        return fresh

    def _line(self, text: str, topic: str) -> str:
        if len(text) <= MAX_CHARACTERS and text.isprintable():
            return text
        whole = topic in SPOKEN and self._social
        return self.settings.shorten(text, MAX_SPEECH_CHARACTERS if whole else MAX_CHARACTERS)

    def _owed_a_place(self, mind: Mind, room: int) -> list[int]:
        """The weightiest dealings, and speech that the agent has not been shown yet."""
        if not self._social:
            return []
        unread = mind.since(self._world.agents[mind.agent].read_upto)
        heard = [memory.id for memory in unread if memory.topic in SPOKEN][-(room // 3) :]
        return [*heard, *mind.weightiest_dealings(room // 4)]

    def _consolidate(self, mind: Mind) -> None:
        """Archive a third of a full mind, and leave a summary in its place."""
        world, held = self._world, list(mind.memories.values())
        room = mind.settings.capacity * 2 // 3
        kept = worth_keeping(held, room, world.tick, world.clock, self._owed_a_place(mind, room))
        mind.keep_only(kept)
        episodes = [m for m in held if m.id not in kept and m.kind != SUMMARY]
        if episodes and mind.settings.summaries and mind.settings.episodic:
            text = summary_of(episodes, world.clock, self.settings.shorten)
            sources = tuple([m.id for m in episodes])
            self.remember(mind.agent, SUMMARY, text, _SUMMARY_IMPORTANCE, sources=sources)
