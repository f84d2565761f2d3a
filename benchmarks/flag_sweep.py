"""The time that `longtown flags` takes to draw 2 to 128 scripted agents, start-up included.

python -m benchmarks.flag_sweep
"""

import os
import subprocess
import sys
import tempfile
import time

TARGET_SECONDS = 120


def main() -> None:
    command = [sys.executable, "-m", "longtown", "flags", "--workers", "1"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([*command, "-o", folder], stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - start
    used = os.times()
    print(
        f"2 to 128 scripted agents on one core: {seconds:.0f} s, of which "
        f"{used.children_user + used.children_system:.0f} s of CPU. Target: {TARGET_SECONDS} s."
    )
    if seconds > TARGET_SECONDS:
        raise SystemExit("The target was missed.")


if __name__ == "__main__":
    main()
