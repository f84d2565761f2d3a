"""Each endpoint's limits, shared through the database by every worker of every study."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from longtown.store.database import Database, StorageDown
from longtown.store.leases import expire_leases, take_lease

LEASE_SECONDS = 30.0
_POLL_SECONDS = 0.05


class SharedRateLimiter:
    """A lease is renewed for as long as its request lasts."""

    def __init__(self, db: Database, lease_seconds: float = LEASE_SECONDS) -> None:
        self._db = db
        self._lease_seconds = lease_seconds
        self._held: set[str] = set()
        self._queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._renewal: asyncio.TimerHandle | None = None

    async def acquire(
        self, endpoint: str, concurrency: int, per_minute: int | None
    ) -> Callable[[], None]:
        spacing = 60 / per_minute if per_minute else 0.0
        # Only the first in line asks the database.
        async with self._queues[endpoint]:
            while not (
                lease := take_lease(self._db, endpoint, concurrency, spacing, self._lease_seconds)
            ):
                await asyncio.sleep(min(_POLL_SECONDS, spacing / 4 or _POLL_SECONDS))
        if not self._held:
            self._renew_later()
        self._held.add(lease)
        return lambda: self._release(lease)

    def _release(self, lease: str) -> None:
        self._held.discard(lease)
        if self._renewal and not self._held:
            self._renewal.cancel()
        # Raising here would lose a paid reply, and the lease runs out by itself.
        with suppress(StorageDown):
            expire_leases(self._db, [lease], 0)

    def _renew_later(self) -> None:
        self._renewal = asyncio.get_running_loop().call_later(self._lease_seconds / 3, self._renew)

    def _renew(self) -> None:
        with suppress(StorageDown):
            expire_leases(self._db, self._held, self._lease_seconds)
        self._renew_later()
