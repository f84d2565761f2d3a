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
        self._filed: deque[tuple[int, list[Memory]]] = deque()  # When, and where; oldest first.
        for memory in memories:
            if memory.importance > ROUTINE and memory.tick >= since:
                self.add(memory)

    def add(self, memory: Memory) -> None:
        is_deed = memory.kind == DEED
        alike = (self.deeds if is_deed else self.witnessed)[memory.topic]
        alike.insert(0, memory)
        self._filed.append((memory.tick, alike))
        if memory.target == memory.agent and not is_deed:
            alike = self.suffered[memory.topic]
            alike.insert(0, memory)
            self._filed.append((memory.tick, alike))

    def move_on(self, since: int) -> None:
        self.since, filed = since, self._filed
        while filed and filed[0][0] < since:
            filed.popleft()[1].pop()
