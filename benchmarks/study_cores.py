"""A study's wall time on two cores against one, as whole commands with their start-up.

python -m benchmarks.study_cores [SEEDS] [DAYS]
"""

import json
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


def main(seeds: str = "10", days: str = "15") -> None:
    (one, serial), (two, parallel) = (timed(workers, seeds, days) for workers in (1, 2))
    if serial != parallel:
        raise SystemExit("The two studies reached different hashes.")
    print(
        f"{len(serial)} runs of {days} days, scripted agents, SQLite: {one:.1f} s on one core, "
        f"{two:.1f} s on two, {one / two:.2f} times as fast, with equal hashes."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
