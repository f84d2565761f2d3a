"""How fast the default scripted town plays, and where its time goes."""

import signal
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import FrameType

import longtown
from benchmarks.model_path import Figures, Stopwatch
from longtown.engine.blocking import run_blocking
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.experiments.progress import reporting_to

SEEDS = range(5)
# A sample belongs to the innermost of these functions that is running.
_PARTS = {
    "Turns._observe": "views and gates",
    "ScriptedDecider.decide": "policies",
    "Stage.act": "checking and applying calls",
    "Simulation._close": "memories and hashing",
    "Simulation.tick": "rules and scheduling",
    "RunWriter.add_tick": "making rows",
    "RunWriter.commit": "SQLite",
    "Watch.after_tick": "daily metrics",
    "_Runner._play": "the rest",
}


def stored_rates(seed: int) -> tuple[float, float]:
    """Actions a second of CPU time, and of wall time. On an idle machine they are about equal."""
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder, reporting_to(watch):
        run = longtown.run(db=Path(folder, "bench.db"), seed=seed)
        watch.stop()
    return run.actions / watch.cpu, run.actions / watch.wall


async def rate_in_memory(seed: int) -> float:
    """With no database and no metrics: what no store could beat."""
    simulation, actions = Simulation(build_scenario(read_config({"seed": seed}))), 0
    began = time.process_time()
    while not simulation.finished:
        actions += len((await simulation.tick()).actions)
    return actions / (time.process_time() - began)


def rates() -> Figures:
    # Other seeds in memory, since a town played twice would find its own words in the caches.
    rounds = [(*stored_rates(seed), run_blocking(rate_in_memory(seed + 100))) for seed in SEEDS]
    stored, by_the_clock, in_memory = zip(*rounds, strict=True)
    return {
        "actions_per_cpu_second": statistics.median(stored),
        "slowest": min(stored),
        "fastest": max(stored),
        "actions_per_wall_second": statistics.median(by_the_clock),
        "in_memory": statistics.median(in_memory),
    }


def profile() -> Figures:
    """Each part's share of the CPU time, by sampling."""
    samples = Counter[str]()

    def sample(_: int, frame: FrameType | None) -> None:
        while frame and frame.f_code.co_qualname not in _PARTS:
            frame = frame.f_back
        if frame:
            samples[_PARTS[frame.f_code.co_qualname]] += 1

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    for seed in SEEDS[:3]:
        stored_rates(seed)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return {part: count / samples.total() for part, count in samples.most_common()}
