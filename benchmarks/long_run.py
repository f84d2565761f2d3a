"""A year of ten mock agents: whether the last month costs what the second did, and resume's start.

    python -m benchmarks.long_run [--days 365]

The population is held at ten: nobody can starve, and nobody proposes a birth or a banishment.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

import longtown
from longtown.experiments.progress import Progress, reporting_to
from longtown.extend import Call, Decision, Observation, policy
from longtown.scenarios.town.policies.citizen import POLICIES
from longtown.store.records import TickRecord

HELD_AT_TEN: dict[str, Any] = {
    "model": "mock/settled",
    "plugins": ["benchmarks.long_run"],
    "rules": {"needs": {"death_hours": 100_000}, "land": {"commons_meals": 100}},
}


@policy
def settled(seen: Observation) -> Decision:
    """A civic citizen who never proposes to add or banish anyone."""
    decision = POLICIES["civic"](seen)
    if any(call.args.get("effect") in ("create_citizen", "banish") for call in decision.calls):
        return Decision([Call("wait")], "The town is the right size.")
    return decision


class DailyCosts(Progress):
    def __init__(self) -> None:
        self.days: list[dict[str, float]] = []
        self._cpu, self._actions = time.process_time(), 0

    def ticked(self, record: TickRecord) -> None:
        self._actions += len(record.actions)
        if record.tick % 48 == 0:
            now = time.process_time()
            self.days.append(
                {
                    "cpu_ms": 1000 * (now - self._cpu),
                    "resident_mb": psutil.Process().memory_info().rss / 2**20,
                    "actions": self._actions,
                    "alive": record.alive,
                }
            )
            self._cpu, self._actions = now, 0


def _means(days: list[dict[str, float]]) -> dict[str, float]:
    return {name: round(statistics.mean(day[name] for day in days), 1) for name in days[0]}


def measure(days: int) -> dict[str, Any]:
    costs, month = DailyCosts(), days // 12
    with tempfile.TemporaryDirectory() as folder, reporting_to(costs):
        db = str(Path(folder) / "year.db")
        longtown.run(name="year", db=db, days=days, **HELD_AT_TEN)
        one_more_tick = ["resume", "year", "--days", str(days + 1 / 48), "--db", db, "--json"]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "longtown", *one_more_tick], check=True, capture_output=True
        )
        resume_seconds = time.perf_counter() - began
    second, last = _means(costs.days[month : 2 * month]), _means(costs.days[-month:])
    return {
        "second_month": second,
        "last_month": last,
        "ratios": {name: round(last[name] / second[name], 3) for name in last},
        "seconds_to_start_resume_play_a_tick_and_exit": round(resume_seconds, 2),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    print(json.dumps(measure(parser.parse_args().days), indent=2))
