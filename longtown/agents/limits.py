"""How many requests an endpoint gets at once, and how often."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol


class RateLimiter(Protocol):
    async def acquire(
        self, endpoint: str, concurrency: int, per_minute: int | None
    ) -> Callable[[], None]:
        """Wait until a request may start; call the result once it has ended.

        The release does not wait, so a reply is stored before its slot can be reused.
        """


class LocalRateLimiter:
    """Limits within one run. Requests are spaced evenly, which no provider's window can exceed."""

    def __init__(self) -> None:
        self._free: dict[str, asyncio.Semaphore] = {}
        self._next_start: dict[str, float] = {}

    async def acquire(
        self, endpoint: str, concurrency: int, per_minute: int | None
    ) -> Callable[[], None]:
        if endpoint not in self._free:
            self._free[endpoint] = asyncio.Semaphore(concurrency)
        free = self._free[endpoint]
        await free.acquire()
        if per_minute:
            now = time.monotonic()
            start = max(now, self._next_start.get(endpoint, now))
            self._next_start[endpoint] = start + 60 / per_minute
            try:
                await asyncio.sleep(start - now)
            except asyncio.CancelledError:
                free.release()
                raise
        return free.release
