"""Printing results and progress.

Text from agents and files stays text: never markup, never an escape sequence.
"""

import json
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from longtown.experiments.progress import Progress
from longtown.files.terminal import printable

if TYPE_CHECKING:
    from longtown.store.listing import StoredRun

_QUIET_SECONDS = 10


def print_json(document: Any) -> None:
    """NaN and infinity are not JSON, so they become null."""
    plain = json.loads(json.dumps(document, default=str), parse_constant=lambda _: None)
    print(json.dumps(plain, indent=2))


def say(text: str = "", style: str = "") -> None:
    """A line of the result, on standard output."""
    if style and sys.stdout.isatty():
        from rich.console import Console
        from rich.text import Text

        Console().print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text))


def notice(text: str) -> None:
    """A line of progress, a warning or an error, on standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], indent: str = ""
) -> None:
    """Aligned columns that are never cut short, so that a name can be copied."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(len(row[n]) for row in (headings, *cells)) for n in range(len(headings))]
    for row in (headings, *cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        say(indent + line.rstrip(), "bold" if row is headings else "")


def _cell(value: object) -> str:
    return "-" if value is None else " ".join(printable(str(value)).split())


class ConsoleProgress(Progress):
    def __init__(self) -> None:
        self._last_line = time.monotonic()
        self._last_count = ""

    def counted(self, stage: str, done: int, total: int) -> None:
        line = f"{stage}: {done:,} of {total:,}"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line if done < total else ''}", end="", file=sys.stderr, flush=True)
        elif line != self._last_count:
            self._last_count = line
            self.now_and_then(line)

    def run_stopped(self, run: "StoredRun", done: int, total: int) -> None:
        from longtown.telemetry.analysis import analysis_of

        when = f"{analysis_of(run).unit} {run.days:g}"
        ending = run.outcome if run.status == "finished" else f"{run.status}: {run.reason}"
        notice(f"[{done}/{total}] {run.name}, {when}: {ending or run.status}")

    def now_and_then(self, line: str) -> None:
        """For a log file, which a line for every step would flood."""
        if time.monotonic() - self._last_line >= _QUIET_SECONDS:
            self._last_line = time.monotonic()
            notice(line)
