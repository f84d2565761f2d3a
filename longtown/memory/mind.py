"""One agent's memories."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from longtown.memory.beliefs import Beliefs
from longtown.memory.bonds import Bond
from longtown.memory.commitments import asks_about_dealings
from longtown.memory.dealings import Dealing, dealings_with, possible_dealings, weightiest_dealings
from longtown.memory.notable import Notable
from longtown.memory.records import (
    DEED,
    REFLECTION,
    ROUTINE,
    SPOKEN,
    SUMMARY,
    TRIVIAL,
    Memory,
    Shelf,
)
from longtown.memory.sentences import mentions
from longtown.memory.settings import MemorySettings, SocialMemorySettings
from longtown.memory.vectors import Vector, nearness
from longtown.memory.words import WordIndex
from longtown.world.world import World

# One shared word that no other memory holds scores about 70; these are on that scale.
_PER_IMPORTANCE = 2
_JUST_NOW = 16
_CONTEXT_MEMORIES = 3
_FILLERS = 24
_ASKED_FOR = 3  # What a dealing's weight is multiplied by when the query asks for dealings.
_RIGHT_SIDE = 120


class Mind:
    def __init__(self, world: World[Any, Any], agent: str, settings: MemorySettings) -> None:
        self._world = world
        self.settings = settings
        # Each is built on first use: most scripts never recall, and models never ask for `notable`.
        self._index: WordIndex | None = None
        self._notable: Notable | None = None
        self._noted_upto = 0
        self._reflections: list[Memory] | None = None
        self._dealings: tuple[int, list[Memory]] = (0, [])  # The possible ones below an id.
        self.agent = agent
        self.memories: dict[int, Memory] = {}  # The working set, oldest first.
        shelf = world.state.get(Shelf, agent)
        self.next_id = shelf.since if shelf else 0

    @property
    def tick(self) -> int:
        return self._world.tick

    def hold(self, memory: Memory) -> None:
        self.memories[memory.id] = memory
        if memory.id >= self.next_id:
            self.next_id = memory.id + 1
        if memory.kind == REFLECTION:
            self._reflections = None

    def take_back(self, memory: Memory) -> None:
        self.memories.pop(memory.id, None)
        self.next_id = memory.id
        self._replace(self.memories)

    def since(self, id: int) -> list[Memory]:
        """What is news to one who has read everything before `id`."""
        news = []
        for memory in reversed(self.memories.values()):
            if memory.id < id:
                break
            if memory.kind != SUMMARY:
                news.append(memory)
        news.reverse()
        return news

    def recall(self, query: str, count: int, before: int | None = None) -> list[Memory]:
        """The best episodes by relevance, recency and importance, among ids below `before`.

        With embeddings, what has just happened stands in for the query's vector.
        """
        if not self.settings.episodic:
            return []
        limit = self.next_id if before is None else before
        scores = self._relevance(query, [v.packed for v in self._latest_vectors()])
        earlier = (m for m in reversed(self.memories.values()) if m.id < limit)
        for memory in islice(earlier, _FILLERS):
            if memory.importance > ROUTINE:
                scores.setdefault(memory.id, 0)
        return self._best(scores, count, limit, hidden=(REFLECTION,))

    def search(self, query: str, count: int, vector: str | None = None) -> list[Memory]:
        """Memories of every kind that is switched on and that match the query, best first."""
        scores = self._relevance(query, [vector] if vector else [])
        if not self.settings.episodic:
            scores = {id: s for id, s in scores.items() if self.memories[id].kind == REFLECTION}
        closest = self._best(scores, 1, self.next_id, hidden=())
        for id, weight in self._dealings_asked_for(query).items():
            scores[id] = scores.get(id, 0) + weight
        best = self._best(scores, count, self.next_id, hidden=())
        # A word such as "debt" calls up every dealing, which must not hide what was asked about.
        if closest and all(memory.text != closest[0].text for memory in best):
            best[-1:] = closest
        return best

    def latest(self, count: int, before: int) -> list[Memory]:
        """What it last saw and did, trifles aside, among ids below `before`, oldest first."""
        if not self.settings.episodic:
            return []
        newest = (m for m in reversed(self.memories.values()) if m.importance > TRIVIAL)
        lived = (m for m in newest if m.id < before and m.kind not in (REFLECTION, SUMMARY))
        return list(islice(lived, count))[::-1]

    def speech_since(self, tick: int) -> Iterator[Memory]:
        """What the agent heard and said from a tick on, newest first."""
        for memory in reversed(self.memories.values()):
            if memory.tick < tick:
                return
            if memory.topic in SPOKEN:
                yield memory

    def dealings(self, others: Iterable[str] | None = None) -> list[Dealing]:
        """Promises, debts and wrongs with these agents, or with any, with their weights."""
        if not self._keeps_dealings:
            return []
        world, names = self._world, self._names(self._acquaintances() if others is None else others)
        return dealings_with(
            self._possible_dealings(), names, world.tick, world.clock.ticks_per_day
        )

    def weightiest_dealings(self, count: int) -> set[int]:
        """The ids of the memories behind the first `count` of `dealings()`."""
        if not self._keeps_dealings:
            return set()
        held, names = self._possible_dealings(), self._names(self._acquaintances())
        return weightiest_dealings(held, names, self.tick, self._world.clock.ticks_per_day, count)

    def notable(self, since: int) -> Notable:
        """The memories that matter from a tick on. It is cheap while that tick only moves on."""
        if self._notable is None or since < self._notable.since:
            self._notable = Notable(self.memories.values(), since)
        else:
            self._notable.move_on(since)
            self._notable.extend(self.since(self._noted_upto))
        self._noted_upto = self.next_id
        return self._notable

    def reflections(self) -> list[Memory]:
        """Newest first."""
        if self._reflections is None:
            self._reflections = [m for m in self.memories.values() if m.kind == REFLECTION]
        return self._reflections[::-1]

    def beliefs(self) -> list[str]:
        beliefs = self._world.state.get(Beliefs, self.agent)
        return list(beliefs.held) if beliefs and self.settings.beliefs else []

    def bonds(self) -> list[Bond]:
        if not self.settings.relational:
            return []
        return self._world.state.where(Bond, "agent", self.agent)

    def trust_in(self, other: str) -> int:
        bond = self._world.state.get(Bond, f"{self.agent}>{other}")
        return bond.trust if bond and self.settings.relational else 0

    def keep_only(self, ids: Container[int]) -> None:
        """Archive every other memory."""
        state = self._world.state
        before, index, (sifted, dealings) = self.memories, self._index, self._dealings
        state.on_undo(lambda: self._replace(before))
        if index:
            for memory in before.values():
                if memory.id not in ids:
                    index.remove(memory)
        self._replace({id: memory for id, memory in before.items() if id in ids}, index)
        self._dealings = (sifted, [memory for memory in dealings if memory.id in ids])
        shelf = state.get(Shelf, self.agent) or state.add(Shelf(self.agent))
        shelf.kept, shelf.since = tuple(self.memories), self.next_id
        for vector in self._vectors():
            if vector.memory not in ids:
                state.remove(vector)

    @property
    def _keeps_dealings(self) -> bool:
        settings = self.settings
        return (
            isinstance(settings, SocialMemorySettings) and settings.dealings and settings.episodic
        )

    def _possible_dealings(self) -> list[Memory]:
        sifted, found = self._dealings
        found += possible_dealings(self.since(sifted) if sifted else self.memories.values())
        self._dealings = (self.next_id, found)
        return found

    def _acquaintances(self) -> list[str]:
        met = {m.about or m.target for m in self.memories.values()}
        return sorted(filter(None, met - {self.agent}))

    def _names(self, ids: Iterable[str]) -> dict[str, str]:
        agents = self._world.agents
        return {id: agents[id].name for id in ids if id in agents}

    def _dealings_asked_for(self, query: str) -> dict[int, int]:
        """Scores for a query such as "what did I promise Ada", whose words no promise need hold."""
        text = query.casefold()
        known = self._names(self._acquaintances()).items()
        named = [id for id, name in known if mentions(text, name.casefold())]
        asks = asks_about_dealings(text)
        # Lightest first, so that a speech ends up with the weight of its weightiest sentence.
        found = self.dealings(named or None)[::-1] if named or asks else []
        if not asks:
            return {m.id: max(weight, 0) // 2 for weight, m, _ in found}
        own, others = mentions(text, "i"), mentions(text, "me")
        return {
            m.id: _ASKED_FOR * max(weight, 0) + _RIGHT_SIDE * (own if m.kind == DEED else others)
            for weight, m, _ in found
        }

    def _replace(self, memories: dict[int, Memory], index: WordIndex | None = None) -> None:
        self.memories, self._index = memories, index
        self._notable = self._reflections = None
        self._dealings = (0, [])

    def _vectors(self) -> list[Vector]:
        if not self.settings.embedding_model:
            return []
        return self._world.state.where(Vector, "agent", self.agent)

    def _latest_vectors(self) -> list[Vector]:
        return sorted(self._vectors(), key=lambda vector: vector.memory)[-_CONTEXT_MEMORIES:]

    def _relevance(self, query: str, query_vectors: Sequence[str]) -> dict[int, int]:
        index = self._index = self._index or WordIndex()
        unindexed = []
        for memory in reversed(self.memories.values()):
            if memory.id < index.next_id:
                break
            unindexed.append(memory)
        for memory in reversed(unindexed):
            index.add(memory)
        scores = index.relevance(query)
        if query_vectors:
            for id, near in nearness(query_vectors, self._vectors()).items():
                scores[id] = scores.get(id, 0) + near
        return scores

    def _best(
        self, relevance: dict[int, int], count: int, limit: int, hidden: Container[str]
    ) -> list[Memory]:
        held, day = self.memories, self._world.clock.ticks_per_day
        tomorrow, recency = self._world.tick + day, _JUST_NOW * day
        # A score and then an id, as one number, since those sort much faster than pairs.
        ranked = [
            (score + _PER_IMPORTANCE * m.importance + recency // (tomorrow - m.tick)) * limit + id
            for id, score in relevance.items()
            if id < limit and (m := held[id]).kind not in hidden
        ]
        ranked.sort(reverse=True)
        by_text: dict[str, Memory] = {}
        for rank in ranked:
            if len(by_text) == count:
                break
            memory = held[rank % limit]
            by_text.setdefault(memory.text, memory)
        return list(by_text.values())
