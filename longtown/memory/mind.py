"""One agent's memories."""

import re
from typing import Any

from longtown.memory.bonds import Bond
from longtown.memory.records import REFLECTION, Memory, Shelf
from longtown.memory.settings import MemorySettings
from longtown.world.world import World

_WORD = re.compile(r"\w{3,}")


class Mind:
    def __init__(self, world: World[Any, Any], agent: str, settings: MemorySettings) -> None:
        self._world = world
        self._settings = settings
        self.agent = agent
        self.memories: dict[int, Memory] = {}  # The working set, oldest first.
        shelf = world.state.get(Shelf, agent)
        self.next_id = shelf.since if shelf else 0

    def hold(self, memory: Memory) -> None:
        self.memories[memory.id] = memory
        self.next_id = max(self.next_id, memory.id + 1)

    def take_back(self, memory: Memory) -> None:
        self.memories.pop(memory.id, None)
        self.next_id = memory.id

    def since(self, id: int) -> list[Memory]:
        held = self.memories
        first = max(id, self.next_id - 2 * self._settings.capacity)
        return [held[each] for each in range(first, self.next_id) if each in held]

    def recall(self, query: str, count: int, before: int | None = None) -> list[Memory]:
        """The best episodes by relevance, recency and importance, among ids below `before`."""
        if not self._settings.episodic:
            return []
        wanted = set(_WORD.findall(query.casefold()))

        def score(memory: Memory) -> tuple[int, int]:
            shared = len(wanted.intersection(_WORD.findall(memory.text.casefold())))
            return 300 * shared + self._worth(memory), memory.id

        limit = self.next_id if before is None else before
        episodes = (m for m in self.memories.values() if m.kind != REFLECTION and m.id < limit)
        return sorted(episodes, key=score, reverse=True)[:count]

    def reflections(self) -> list[Memory]:
        """Newest first."""
        return [m for m in reversed(self.memories.values()) if m.kind == REFLECTION]

    def bonds(self) -> list[Bond]:
        if not self._settings.relational:
            return []
        return self._world.state.where(Bond, "agent", self.agent)

    def trust_in(self, other: str) -> int:
        bond = self._world.state.get(Bond, f"{self.agent}>{other}")
        return bond.trust if bond and self._settings.relational else 0

    def keep_only(self, ids: set[int]) -> None:
        """Archive every other memory."""
        state = self._world.state
        before = self.memories
        state.on_undo(lambda: setattr(self, "memories", before))
        self.memories = {id: memory for id, memory in before.items() if id in ids}
        shelf = state.get(Shelf, self.agent) or state.add(Shelf(self.agent))
        shelf.kept, shelf.since = tuple(self.memories), self.next_id

    def trim(self) -> None:
        """Once over capacity, archive the quarter that is worth least."""
        if len(self.memories) > self._settings.capacity:
            ranked = sorted(self.memories.values(), key=lambda m: (-self._worth(m), -m.id))
            self.keep_only({m.id for m in ranked[: self._settings.capacity * 3 // 4]})

    def _worth(self, memory: Memory) -> int:
        return 100 * memory.importance + 48_000 // (48 + self._world.tick - memory.tick)
