"""A table as the page shows it and as a CSV file, which keeps every digit."""

import csv
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from longtown.files.numbers import UNKNOWN, number
from longtown.files.spreadsheet import spreadsheet_cell
from longtown.reports.toolkit.text import Cell, Code, Inline, Link, Range, Strong, printable

Rows = Sequence[Mapping[str, Cell]]
ROWS_ON_PAGE = 300


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows
    caption: str
    folded: bool

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    @property
    def numeric_columns(self) -> set[str]:
        words = self._columns_with(str, Link, Strong, Code, bool)
        return (set(self.columns) - words) | self._columns_with(Range)

    @property
    def shown_rows(self) -> list[dict[str, Inline | Range]]:
        columns = self.columns
        return [{c: _shown(row.get(c)) for c in columns} for row in self.rows[:ROWS_ON_PAGE]]

    def write_csv(self, path: Path) -> None:
        columns, ranged = self.columns, self._columns_with(Range)
        header = [
            name + end
            for name in columns
            for end in (("", " low", " high") if name in ranged else ("",))
        ]
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(map(_stored, header))
            for row in self.rows:
                writer.writerow(
                    _stored(part) for c in columns for part in _parts(row.get(c), c in ranged)
                )

    def _columns_with(self, *kinds: type) -> set[str]:
        return {c for row in self.rows for c, cell in row.items() if isinstance(cell, kinds)}


def _shown(cell: Cell) -> Inline | Range:
    if isinstance(cell, str | Link | Strong | Code | Range):
        return cell
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return UNKNOWN if cell is None else number(cell)


def _parts(cell: Cell, ranged: bool) -> tuple[Cell, ...]:
    if isinstance(cell, Range):
        return cell.value, cell.low, cell.high
    return (cell, None, None) if ranged else (cell,)


def _stored(cell: Cell) -> object:
    if isinstance(cell, Link | Strong | Code):
        cell = cell.text
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return spreadsheet_cell(printable(cell) if isinstance(cell, str) else cell)
