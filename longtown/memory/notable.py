"""A moving window on the memories that matter, so that a policy need not search for them."""

from collections import defaultdict, deque
from collections.abc import Iterable

from longtown.memory.records import DEED, ROUTINE, Memory

ByTopic = defaultdict[str, list[Memory]]


class Notable:
    """One agent's memories from the tick `since` on, but for the routine. To read only."""

    def __init__(self, memories: Iterable[Memory], since: int) -> None:
        self.since = since
        # Each by topic, newest first.
        self.deeds: ByTopic = defaultdict(list)
        self.witnessed: ByTopic = defaultdict(list)  # All that is not a deed of its own.
        self.suffered: ByTopic = defaultdict(list)  # Of those, what was aimed at it.
        self._filed: deque[Memory] = deque()  # Oldest first.
        self.extend(memories)

    def extend(self, memories: Iterable[Memory]) -> None:
        """They are oldest first, and newer than those that it has."""
        since = self.since
        for memory in memories:
            if memory.importance <= ROUTINE or memory.tick < since:
                continue
            self._filed.append(memory)
            if memory.kind == DEED:
                self.deeds[memory.topic].insert(0, memory)
            else:
                self.witnessed[memory.topic].insert(0, memory)
                if memory.target == memory.agent:
                    self.suffered[memory.topic].insert(0, memory)

    def move_on(self, since: int) -> None:
        self.since, filed = since, self._filed
        while filed and filed[0].tick < since:
            memory = filed.popleft()
            if memory.kind == DEED:
                self.deeds[memory.topic].pop()
            else:
                self.witnessed[memory.topic].pop()
                if memory.target == memory.agent:
                    self.suffered[memory.topic].pop()
