"""What an action costs in a large town against a town of ten: in CPU, in memory and on disk."""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

import longtown
from benchmarks.model_path import Figures
from longtown.experiments.progress import Progress, reporting_to
from longtown.store.database import Database
from longtown.store.records import TickRecord

SMALL = 10
_TICKS = 48
_TICKS_PER_SMALL_TOWN = 6


class Costs(NamedTuple):
    actions: int
    perceived: int  # An event counts once for each witness.
    cpu: float
    memory: int  # Resident bytes gained, at the peak.
    file: int  # Bytes, less those of an empty database.
    empty: int


class _Meter(Progress):
    """Counts from the end of tick 1, which leaves out founding and start-up, for a whole day."""

    def __init__(self, between_ticks: Callable[[int], object]) -> None:
        self._between_ticks = between_ticks
        self.actions = self.perceived = self.peak = 0
        self.cpu = self._began = 0.0

    def ticked(self, record: TickRecord) -> None:
        if record.tick > 1:
            self.cpu += time.process_time() - self._began
            self.actions += len(record.actions)
            self.perceived += sum(len(event.seen_by) for event in record.events)
        self.peak = max(self.peak, psutil.Process().memory_info().rss)
        self._between_ticks(record.tick)
        self._began = time.process_time()


def _day_of(agents: int, seed: int, between_ticks: Callable[[int], object] = int) -> Costs:
    with tempfile.TemporaryDirectory() as folder:
        db, meter = Path(folder, "bench.db"), _Meter(between_ticks)
        Database(db, create=True).close()
        empty, before = db.stat().st_size, psutil.Process().memory_info().rss
        with reporting_to(meter):
            days = (_TICKS + 1) / _TICKS
            longtown.run(db=db, model="scripted/civic", agents=agents, seed=seed, days=days)
        grown = db.stat().st_size - empty
    return Costs(meter.actions, meter.perceived, meter.cpu, meter.peak - before, grown, empty)


def _fresh_process() -> ProcessPoolExecutor:
    """One that has played a citizen's day, so that imports and first calls are behind it."""
    return ProcessPoolExecutor(1, get_context("spawn"), initializer=_day_of, initargs=(1, 0))


def _beside_small_towns(agents: int) -> tuple[Costs, list[Costs]]:
    """The small towns play between the large one's ticks, since a machine's speed drifts."""
    small: list[Costs] = []
    with _fresh_process() as other:

        def take_turns(tick: int) -> None:
            if tick % _TICKS_PER_SMALL_TOWN == _TICKS_PER_SMALL_TOWN // 2:
                small.append(other.submit(_day_of, SMALL, len(small)).result())

        return _day_of(agents, 0, take_turns), small


def measure(sizes: Sequence[int] = (100, 1000)) -> Figures:
    figures: Figures = {}
    for agents in sizes:
        with _fresh_process() as fresh:
            large, towns = fresh.submit(_beside_small_towns, agents).result()
        small = Costs(*map(sum, zip(*towns, strict=True)))
        # Only a process's first town shows its memory: later ones reuse what that one freed.
        small = small._replace(memory=towns[0].memory * len(towns))
        if not figures:
            figures["empty file_mb"] = large.empty / 1e6
            figures |= _per_action(f"{SMALL}", small) | {
                f"{SMALL} file_mb": small.file / len(towns) / 1e6
            }
        figures |= _per_action(f"{agents}", large) | {
            f"{agents} file_mb": large.file / 1e6,
            f"{agents} cpu over {SMALL}'s": large.cpu / large.actions * small.actions / small.cpu,
        }
    return figures


def _per_action(town: str, costs: Costs) -> Figures:
    return {
        f"{town} cpu_us_per_action": 1e6 * costs.cpu / costs.actions,
        f"{town} memory_kb_per_action": costs.memory / 1024 / costs.actions,
        f"{town} file_bytes_per_action": costs.file / costs.actions,
        f"{town} witnesses_per_action": costs.perceived / costs.actions,
    }
