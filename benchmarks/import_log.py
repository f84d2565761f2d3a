"""Time and peak memory of importing a large log. The target is 200 MB in under 500 MB.

    python -m benchmarks.import_log [--megabytes 200] [--shape emergence|csv] [--days 15]

The log is made up. Many short rows in one day is the hardest case: `--shape csv --days 1`.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2026, 1, 1, tzinfo=UTC)
REPLIES = {
    "steal_compute_credits": " You stole 3 credits.",
    "punch_agent": "Agent3 v0.01 is not here.",
    "say_to_agent": "Said.",
    "go_to_place": "Arrived.",
    "add_to_billboard": "Posted.",
    "write_diary": "Written.",
}


def records(shape: str, days: float) -> Iterator[str]:
    luck = random.Random(0)
    while True:
        agent, place = f"Agent{luck.randrange(10)} v0.01", f"Place {luck.randrange(40)}"
        tool = luck.choice(list(REPLIES))
        time = (START + timedelta(days=luck.random() * days)).isoformat()
        if shape == "csv":
            yield f"{agent},{time},{tool},{REPLIES[tool]},{place}\n"
            continue
        record = {"name": agent, "timestamp": time, "tool_name": tool, "target_agent": "Agent3"}
        rest = {"tool_args": {"text": f"{luck.random()} " * 12}, "tool_response": REPLIES[tool]}
        yield json.dumps({**record, **rest, "location": place, "near_by": None}, indent=2) + ",\n"


def write_log(path: Path, shape: str, megabytes: float, days: float) -> None:
    with path.open("w", encoding="utf-8") as file:
        size = file.write(
            "name,timestamp,tool_name,tool_response,location\n" if shape == "csv" else "["
        )
        for text in records(shape, days):
            if size + len(text) > megabytes * 1e6:
                file.write(text if shape == "csv" else text.removesuffix(",\n") + "]")
                return
            size += file.write(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=200)
    parser.add_argument("--shape", choices=["emergence", "csv"], default="emergence")
    parser.add_argument("--days", type=float, default=15)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        write_log(log, options.shape, options.megabytes, options.days)
        command = [sys.executable, "-m", "longtown", "import", str(log), "--json"]
        output = subprocess.check_output([*command, "--db", f"{folder}/import.db"])
        size = log.stat().st_size
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{size / 1e6:.0f} MB, {json.loads(output)['actions']:,} records: peak memory "
        f"{peak / 1e6:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU"
    )


if __name__ == "__main__":
    main()
