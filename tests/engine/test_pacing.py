import asyncio
import time
from datetime import UTC, datetime

import longtown
from longtown.engine import pacing
from longtown.engine.pacing import Pacer

HOUR = 3600
# Half past one in Paris, on the night when the clocks go from 02:00 to 03:00.
SPRING_NIGHT = datetime(2027, 3, 28, 0, 30, tzinfo=UTC).timestamp()


def ticks_released(monkeypatch, jumps):
    """How many hourly ticks have begun after each jump of the wall clock, and the waits shown."""
    monkeypatch.setattr(pacing, "_RECHECK_SECONDS", 0.005)
    now, begun, waits = [SPRING_NIGHT], [], []

    async def watch():
        pacer = Pacer(HOUR, "Europe/Paris", waits.append, lambda: now[0])

        async def play():
            while True:
                await pacer.next_tick()
                begun.append(now[0])

        playing, counts = asyncio.ensure_future(play()), []
        for jump in jumps:
            now[0] += jump
            readings = len(waits)
            # Until the pacer is waiting again, if the jump was enough to release it.
            while SPRING_NIGHT + len(begun) * HOUR <= now[0] or not waits[readings - 1 :]:
                await asyncio.sleep(0.005)
            await asyncio.sleep(0.03)
            counts.append(len(begun))
        playing.cancel()
        pacer.close()
        return counts

    return asyncio.run(watch()), [wait for wait in waits if wait]


def test_a_change_of_the_clocks_neither_skips_nor_doubles_a_tick(monkeypatch):
    counts, waits = ticks_released(monkeypatch, [0, HOUR - 1, 1, HOUR])
    assert counts == [1, 1, 2, 3]
    assert waits[:2] == ["the next tick, at 03:30:00 CEST", "the next tick, at 04:30:00 CEST"]


def test_after_a_suspension_every_missed_tick_runs_and_a_clock_set_back_repeats_none(monkeypatch):
    assert ticks_released(monkeypatch, [0, 8 * HOUR, -2 * HOUR, 3 * HOUR])[0] == [1, 9, 9, 10]


def test_a_paced_run_waits_for_the_wall_clock_and_reaches_the_same_hash(db):
    flat_out = longtown.run(db=db, agents=2, days=0.125)
    began = time.time()
    paced = longtown.run(db=db, agents=2, days=0.125, realtime=18_000)
    assert time.time() - began >= 0.5  # Five waits of a tenth of a second.
    assert paced.state_hash == flat_out.state_hash
