"""Printing. Text from agents and files stays text: never markup, never an escape sequence."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from longtown.files.terminal import printable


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
