"""Pacing a run against the wall clock.

The scheduler only wakes the run. Which tick is due follows from the time since the start, counted
in absolute seconds, and ticks run one after another: so a slow tick, a suspended machine or a
change of the clocks makes the run catch up in order, and never skips, doubles or overlaps a tick.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from apscheduler.schedulers.asyncio import AsyncIOScheduler

# Timers stand still while a machine is suspended, so the wall clock is also read this often.
_RECHECK_SECONDS = 5


class Pacer:
    def __init__(
        self,
        seconds_per_tick: float,
        timezone: str,
        on_wait: Callable[[str], None],
        now: Callable[[], float] = time.time,
    ) -> None:
        self._period = seconds_per_tick
        self._zone = ZoneInfo(timezone)
        self._on_wait = on_wait
        self._now = now
        self._start = now()
        self._released = 0
        self._woken = asyncio.Event()
        # It warns of each wake-up that a busy loop made it miss, which is harmless here.
        logging.getLogger("apscheduler").setLevel(logging.ERROR)
        self._scheduler = AsyncIOScheduler(timezone=UTC)
        for seconds in {seconds_per_tick, _RECHECK_SECONDS}:
            self._scheduler.add_job(
                self._wake, "interval", seconds=seconds, misfire_grace_time=None, coalesce=True
            )
        self._scheduler.start()

    async def next_tick(self) -> None:
        """Return when the next tick is due. The first is due at once."""
        due = self._start + self._released * self._period
        self._released += 1
        if self._now() >= due:
            return
        self._on_wait(f"the next tick, at {datetime.fromtimestamp(due, self._zone):%H:%M:%S %Z}")
        while self._now() < due:
            self._woken.clear()
            await self._woken.wait()
        self._on_wait("")

    def close(self) -> None:
        self._scheduler.shutdown(wait=False)

    async def _wake(self) -> None:
        self._woken.set()
