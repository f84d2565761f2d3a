"""The figures of docs/performance.md.

    python -m benchmarks.speed [PART]... [--mesa-llm PYTHON] [--concordia COMMAND]

With no part named, it runs all but `crowd`. `--mesa-llm` is a Python that has mesa-llm installed.
`--concordia` is a command that runs Concordia with an instant model and prints a line of JSON with
its `cpu_ms_per_action`.
"""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import longtown
from benchmarks import long_run, model_path, scale, scripted, study_cores
from benchmarks.model_path import Figures

SEEDS = range(5)
_WITH_PEERS = (0, 2, 4)


def against_peers(peers: dict[str, list[str]]) -> Figures:
    """Default towns of mocks. The peers run between them, so that all meet the same machine."""
    model_path.mock_run(days=0.1)  # Imports and first calls.
    ours, theirs = [], {name: list[float]() for name in peers}
    for seed in SEEDS:
        ours.append(model_path.mock_run(days=15, seed=seed))
        for name, command in peers.items() if seed in _WITH_PEERS else ():
            printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            theirs[name].append(1000 * json.loads(printed.splitlines()[-1])["cpu_ms_per_action"])
    figures = {name: statistics.median(each[name] for each in ours) for name in ours[0]}
    figures["bytes_per_call at worst"] = max(each["bytes_per_call"] for each in ours)
    for name, costs in theirs.items():
        figures[f"{name} cpu_us_per_action"] = statistics.median(costs)
        ratios = [
            ours[seed]["cpu_us_per_action"] / cost
            for seed, cost in zip(_WITH_PEERS, costs, strict=True)
        ]
        figures[f"ours over {name}"] = statistics.median(ratios)
        figures[f"at worst over {name}"] = max(ratios)
    return figures


def start_up() -> Figures:
    def seconds(*words: str) -> tuple[float, float]:
        began, spent = time.perf_counter(), sum(os.times()[2:4])
        subprocess.run([sys.executable, "-m", "longtown", *words], check=True, capture_output=True)
        return time.perf_counter() - began, sum(os.times()[2:4]) - spent

    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        db = str(Path(folder, "bench.db"))
        longtown.run(db=db, days=0.1)
        for name, *rest in (("--help",), ("ls", "--db", db)):
            wall, cpu = zip(*(seconds(name, *rest) for _ in range(7)), strict=True)
            figures[f"{name} seconds"] = statistics.median(wall)
            figures[f"{name} cpu_seconds"] = statistics.median(cpu)
    return figures


def year() -> Figures:
    flat: Figures = {}
    for name, value in long_run.measure(365).items():
        parts = value if isinstance(value, dict) else {"": value}
        flat |= {f"{name} {part}": figure for part, figure in parts.items()}
    return flat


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
        "scale": scale.measure,
        "crowd": lambda: scale.measure([10_000]),
        "year": year,
        "start": start_up,
        "wall-10": lambda: model_path.wall_time(10),
        "wall-50": lambda: model_path.wall_time(50),
        "litellm": model_path.litellm_cpu,
        "two-cores": study_cores.measure,
    }
    if unknown := set(flags.parts) - parts.keys():
        parser.error(f"no part {unknown.pop()}; choose from {', '.join(parts)}")
    for part in flags.parts or [name for name in parts if name != "crowd"]:
        for name, value in parts[part]().items():
            print(f"{part:<9} {name:<32} {value:>12,.4f}", flush=True)


if __name__ == "__main__":
    main()
