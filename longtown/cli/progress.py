"""What every command shows of work that is made of many jobs, on standard error."""

import sys
import time
from typing import TYPE_CHECKING

from longtown.cli.output import notice
from longtown.experiments.progress import Progress

if TYPE_CHECKING:
    from longtown.store.listing import StoredRun

_QUIET_SECONDS = 10


class ConsoleProgress(Progress):
    def __init__(self) -> None:
        self._last_line = time.monotonic()

    def counted(self, stage: str, done: int, total: int) -> None:
        line = f"{stage}: {done:,} of {total:,}"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line if done < total else ''}", end="", file=sys.stderr, flush=True)
        else:
            self.now_and_then(line)

    def run_stopped(self, run: "StoredRun", done: int, total: int) -> None:
        ending = run.outcome if run.status == "finished" else f"{run.status}: {run.reason}"
        notice(f"[{done}/{total}] {run.name}, day {run.days:g}: {ending or run.status}")

    def now_and_then(self, line: str) -> None:
        """For a log file, which a line for every step would flood."""
        if time.monotonic() - self._last_line >= _QUIET_SECONDS:
            self._last_line = time.monotonic()
            notice(line)
