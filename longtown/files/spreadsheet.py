"""Writing CSV that a spreadsheet shows as data and never runs as a formula."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

_FORMULA_OPENERS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def spreadsheet_cell(value: object) -> object:
    """A value fit for one cell. Text that would open a formula is led by an apostrophe."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_OPENERS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Stream a header and rows to a file opened with `newline=""`. None is an empty cell."""
    writer = csv.writer(file)
    writer.writerow([spreadsheet_cell(column) for column in columns])
    writer.writerows([spreadsheet_cell(row.get(column)) for column in columns] for row in rows)
