"""A study's wall time on two cores against one, as whole commands with their start-up.

python -m benchmarks.study_cores [SEEDS] [DAYS] [ROUNDS]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STUDY = Path(__file__).parents[1] / "examples/studies/mix.toml"


def timed(workers: int, seeds: str, days: str) -> tuple[float, list[str]]:
    """Seconds from an empty database, and every run's hash."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "longtown", "study", str(STUDY), "--json"]
        command += ["--seeds", seeds, "--days", days, "--workers", str(workers)]
        start = time.perf_counter()
        done = subprocess.run([*command, "--db", f"{folder}/b.db"], capture_output=True, check=True)
        seconds = time.perf_counter() - start
    return seconds, [run["state_hash"] for run in json.loads(done.stdout)["runs"]]


def measure(seeds: str = "10", days: str = "15", rounds: str = "5") -> dict[str, float]:
    """One and two workers take turns, since a shared machine's speed drifts."""
    ones, twos = [], []
    for _ in range(int(rounds)):
        (one, serial), (two, parallel) = (timed(workers, seeds, days) for workers in (1, 2))
        if serial != parallel:
            raise SystemExit("The two studies reached different hashes.")
        ones.append(one)
        twos.append(two)
    ratios = [one / two for one, two in zip(ones, twos, strict=True)]
    return {
        "runs": len(serial),
        "one_core_s": statistics.median(ones),
        "two_cores_s": statistics.median(twos),
        "speed_up": statistics.median(ratios),
        "lowest_speed_up": min(ratios),
        "highest_speed_up": max(ratios),
    }


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
