"""Every figure of docs/performance.md, in one run.

    python -m benchmarks.speed [PART]... [--mesa-llm PYTHON] [--concordia COMMAND]

`--mesa-llm` is a Python that has mesa-llm installed. `--concordia` is a command that runs Concordia
with an instant model and prints a line of JSON with its `cpu_ms_per_action`.
"""

import argparse
import json
import shlex
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import psutil

import longtown
from benchmarks import model_path, scripted, study_cores
from benchmarks.model_path import Figures
from longtown.experiments.progress import Progress, reporting_to
from longtown.store.records import TickRecord

ROUNDS = 7
_BYTES_BY_TABLE = (
    "SELECT coalesce(tbl_name, name), sum(pgsize) FROM dbstat LEFT JOIN sqlite_schema USING (name) "
    "GROUP BY 1"
)


def against_peers(peers: dict[str, list[str]]) -> Figures:
    """Rounds alternate between us and each peer, so that all meet the same machine."""
    ours, theirs = [], {name: list[float]() for name in peers}
    for _ in range(ROUNDS):
        ours.append(model_path.mock_run(days=15))
        for name, command in peers.items():
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            theirs[name].append(1000 * json.loads(printed.splitlines()[-1])["cpu_ms_per_action"])
    figures = {name: statistics.median(each[name] for each in ours) for name in ours[0]}
    for name, costs in theirs.items():
        figures[f"{name} cpu_us_per_action"] = statistics.median(costs)
        ratios = [each["cpu_us_per_action"] / cost for each, cost in zip(ours, costs, strict=True)]
        figures[f"ours over {name}"] = statistics.median(ratios)
        figures[f"at worst over {name}"] = max(ratios)
    return figures


class _PeakMemory(Progress):
    peak = 0

    def ticked(self, record: TickRecord) -> None:
        self.peak = max(self.peak, psutil.Process().memory_info().rss)


def _one_day_of(agents: int) -> tuple[float, float]:
    """CPU microseconds, and kilobytes of memory gained, per action of a town's first day."""
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "bench.db")
        longtown.run(db=db, agents=1, days=0.05)
        before, watch = psutil.Process().memory_info().rss, _PeakMemory()
        began = time.process_time()
        with reporting_to(watch):
            run = longtown.run(db=db, agents=agents, days=1)
        cpu = time.process_time() - began
    return 1e6 * cpu / run.actions, (watch.peak - before) / 1024 / run.actions


def scale() -> Figures:
    figures: Figures = {}
    for agents in (10, 100, 1000, 10_000):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            cpu, memory = fresh.submit(_one_day_of, agents).result()
        figures |= {f"{agents} cpu_us_per_action": cpu, f"{agents} kb_per_action": memory}
    return figures


def database_size() -> Figures:
    """Five default towns of mocks, each in a file of its own."""
    calls, per_call, by_table = 0, [], Counter[str]()
    for seed in range(5):
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder, "bench.db")
            made = longtown.run(db=db, model="mock", seed=seed).model_calls or 0
            calls += made
            per_call.append(db.stat().st_size / made)
            with closing(sqlite3.connect(db)) as connection:
                by_table.update(dict(connection.execute(_BYTES_BY_TABLE)))
    return {
        "bytes_per_call": by_table.total() / calls,
        "at worst": max(per_call),
        **{table: size / calls for table, size in by_table.most_common(8)},
    }


def start_up() -> Figures:
    def seconds(*words: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "longtown", *words], check=True, capture_output=True)
        return time.perf_counter() - began

    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(folder, "bench.db"))
        longtown.run(db=db, days=1)
        commands = {"--help": ("--help",), "ls": ("ls", "--db", db)}
        return {
            f"{name} seconds": statistics.median(seconds(*words) for _ in range(11))
            for name, words in commands.items()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--mesa-llm", metavar="PYTHON")
    parser.add_argument("--concordia", metavar="COMMAND")
    flags = parser.parse_args()
    peers = {}
    if flags.mesa_llm:
        peers["mesa-llm"] = [flags.mesa_llm, str(Path(__file__).with_name("peer_mesa_llm.py"))]
    if flags.concordia:
        peers["concordia"] = shlex.split(flags.concordia)
    parts: dict[str, Callable[[], Figures]] = {
        "mock": lambda: against_peers(peers),
        "scripted": scripted.rates,
        "profile": scripted.profile,
        "size": database_size,
        "start": start_up,
        "wall-10": lambda: model_path.wall_time(10),
        "wall-50": lambda: model_path.wall_time(50),
        "litellm": model_path.litellm_cpu,
        "study-20": study_cores.measure,
        "study-60": lambda: study_cores.measure(seeds="30", rounds="3"),
        "scale": scale,
    }
    if unknown := set(flags.parts) - parts.keys():
        parser.error(f"no part {unknown.pop()}; choose from {', '.join(parts)}")
    for part in flags.parts or parts:
        for name, value in parts[part]().items():
            print(f"{part:<9} {name:<32} {value:>12,.4f}", flush=True)


if __name__ == "__main__":
    main()
