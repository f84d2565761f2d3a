import asyncio
import time

from longtown.experiments.runner import SharedRateLimiter
from longtown.store.database import Database
from longtown.store.leases import take_lease


def test_two_workers_together_keep_to_the_concurrency(any_db):
    active, peaks = [], []

    async def request(limiter):
        release = await limiter.acquire("api", 3, None)
        active.append(1)
        peaks.append(len(active))
        await asyncio.sleep(0.02)
        active.pop()
        release()

    async def both(db):
        await asyncio.gather(*map(request, [SharedRateLimiter(db), SharedRateLimiter(db)] * 5))

    with Database(any_db, create=True) as db:
        asyncio.run(both(db))
    assert max(peaks) == 3


def test_a_lease_given_back_still_counts_against_the_rate(any_db):
    async def starts(db):
        began = time.monotonic()
        for _ in range(4):
            (await SharedRateLimiter(db).acquire("api", 10, 1200))()
        return time.monotonic() - began

    with Database(any_db, create=True) as db:
        assert asyncio.run(starts(db)) >= 3 * 60 / 1200


def test_a_dead_workers_lease_expires_and_a_live_ones_is_renewed(any_db):
    async def outlast(db):
        assert take_lease(db, "api", 1, 0, 0.05)
        await SharedRateLimiter(db, lease_seconds=0.9).acquire("api", 1, None)
        await asyncio.sleep(1.1)
        return take_lease(db, "api", 1, 0, 1), take_lease(db, "another api", 1, 0, 1)

    with Database(any_db, create=True) as db:
        same, other = asyncio.run(outlast(db))
    assert same is None
    assert other is not None
