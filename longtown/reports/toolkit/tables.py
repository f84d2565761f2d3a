"""A table as the page shows it, and as a CSV file with every digit and one number to a cell."""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from longtown.files.numbers import UNKNOWN, number
from longtown.files.spreadsheet import spreadsheet_cell
from longtown.reports.toolkit.text import Cell, Code, Link, OutOf, Range, Shown, Strong, printable

Rows = Sequence[Mapping[str, Cell]]
ROWS_ON_PAGE = 300
# These are typed into commands, so they are written without thousands separators.
_IDENTIFIER = re.compile(r"(.* )?(id|event|decision|seed|tick)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows
    caption: str = ""
    folded: bool = False
    titles: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def numeric_columns(self) -> set[str]:
        words = {c for row in self.rows for c, cell in row.items() if _is_words(cell)}
        return (set(self.columns) - words) | self._columns_with(Range)

    @property
    def shown_rows(self) -> list[dict[str, Cell]]:
        columns = self.columns
        return [{c: _shown(row.get(c), c) for c in columns} for row in self.rows[:ROWS_ON_PAGE]]

    def as_csv(self) -> bytes:
        endings: dict[str, tuple[str, ...]] = dict.fromkeys(self.columns, ("",))
        endings |= dict.fromkeys(self._columns_with(OutOf), ("", " out of"))
        endings |= dict.fromkeys(self._columns_with(Range), ("", " low", " high"))
        writer = csv.writer(text := io.StringIO())
        writer.writerow(_stored(name + end) for name, ends in endings.items() for end in ends)
        for row in self.rows:
            writer.writerow(
                _stored(part) for c, ends in endings.items() for part in _parts(row.get(c), ends)
            )
        return text.getvalue().encode()

    def _columns_with(self, kind: type) -> set[str]:
        return {c for row in self.rows for c, cell in row.items() if isinstance(cell, kind)}


def _is_words(cell: Cell) -> bool:
    plain = cell.value if isinstance(cell, Shown) else cell
    return isinstance(plain, str | Link | Strong | Code | bool)


def _shown(cell: Cell, column: str) -> Cell:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int) and _IDENTIFIER.fullmatch(column):
        return str(cell)
    if isinstance(cell, int | float):
        return number(cell)
    return UNKNOWN if cell is None else cell.text if isinstance(cell, Shown) else cell


def _parts(cell: Cell, endings: Sequence[str]) -> tuple[Cell, ...]:
    if isinstance(cell, Range):
        return cell.value, cell.low, cell.high
    parts = (cell.count, cell.total) if isinstance(cell, OutOf) else (cell,)
    return (*parts, None, None)[: len(endings)]


def _stored(cell: Cell) -> object:
    if isinstance(cell, Link | Strong | Code):
        cell = cell.text
    elif isinstance(cell, Shown):
        cell = cell.value
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return spreadsheet_cell(printable(cell) if isinstance(cell, str) else cell)
