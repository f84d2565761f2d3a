"""Rows streamed from CSV, TSV, JSON Lines or a JSON array, with cells read as people write them.

    for row in read_rows(path, expect=["day", "price"]):
        row.integer("day"), row.number("price")

Column names are matched through `field_name`. A blank cell reads as None.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath, spellings
from longtown.files.records import Naming, source_of, source_within
from longtown.files.spellings import DAY_FIRST, YEAR_FIRST, UnknownZone, field_name, is_blank
from longtown.files.text import warn_once

Value = TypeVar("Value")
# Most cells are written so, and have one reading. These only save time.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.(?![0-9]{3}$)[0-9]+)?")
_PLAIN_MOMENT = re.compile(r"2\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(Z|\+00:00)?", re.ASCII)


class Table:
    """A file of rows. Where one cell has two readings, the rest of the file settles it."""

    def __init__(
        self,
        path: StrPath,
        expect: Collection[str] = (),
        day_first: bool | None = None,
        naming: Naming = field_name,
        within: str | None = None,
    ) -> None:
        if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
            raise BadInput(f"{path} is a pipe, and can be read only once. Save it as a file first.")
        self.path = path
        self._day_first = day_first
        self._date_orders: dict[str, set[str]] = {}
        self.source = (
            source_within(path, within, naming)
            if within
            else source_of(path, set(map(field_name, expect)), naming)
        )

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, line, cells) for line, cells in self.source.records())

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that some cell proves."""
        cells = (cell for row in self for cell in row.cells.values() if isinstance(cell, str))
        readings = (spellings.number_readings(cell) for cell in cells if len(cell) < 80)
        return {mark for reading in readings if len(reading) == 1 for mark in reading}

    def parse_number(self, text: str) -> float:
        if _PLAIN_NUMBER.fullmatch(text):
            return float(text)
        readings = spellings.number_readings(text)
        if not readings:
            raise ValueError("write a number, such as 12 or 0.5")
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        if len(self._decimal_marks) == 1:
            return readings[min(self._decimal_marks)]
        # Semicolons separate cells where the decimal mark is a comma.
        if "," in text or self.source.separator == ";":
            raise ValueError("its mark could be a decimal or a thousands one; write 1234 or 1.2340")
        return readings["."]

    def parse_moment(self, column: str, text: str) -> datetime:
        if _PLAIN_MOMENT.fullmatch(text):
            return datetime.fromisoformat(text).replace(tzinfo=UTC)
        readings = spellings.moment_readings(text)
        if not readings:
            raise ValueError("write a date and time, such as 2026-03-31 14:05")
        if len(set(readings.values())) > 1:
            if column not in self._date_orders:
                self._date_orders[column] = self._orders_of(column)
            readings = {
                o: readings[o] for o in readings if o in self._date_orders[column]
            } or readings
        if len(set(readings.values())) > 1:
            raise ValueError(
                f"it could be either way round, {' or '.join(readings)}; write 2026-03-31"
            )
        return readings.popitem()[1]

    def _orders_of(self, column: str) -> set[str]:
        """The orders of day, month and year in which all the column's dates can be read."""
        years: dict[str, set[int]] = {order: set() for order in spellings.DATE_ORDERS}
        for row in self:
            with suppress(UnknownZone):
                if readings := spellings.moment_readings(row.text(column) or ""):
                    years = {o: years[o] | {readings[o].year} for o in years if o in readings}
        if self._day_first is not None:
            years = {o: seen for o, seen in years.items() if (o == DAY_FIRST) == self._day_first}
        # Of a year in two figures, 26/03/01: the year is the figure that changes least.
        spans = {order: max(seen) - min(seen) for order, seen in years.items()}
        orders = {order for order in spans if spans[order] == min(spans.values())}
        if len(orders) == 1 and YEAR_FIRST in spans and len(spans) > 1:
            warn_once(
                f"{self.path}: the dates in '{column}' have two readings, and were read as "
                f"{min(orders)}. If that is wrong, write their years in full."
            )
        return orders


@dataclass(frozen=True, slots=True)
class Row:
    table: Table
    line: int  # In a JSON array, the number of the record.
    cells: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.table.path}, {self.table.source.counted_in} {self.line}"

    def value(self, column: str) -> Any:
        """A cell as stored. A dotted name reaches into a JSON record: `call.name`."""
        name = field_name(column)
        if name in self.cells or "." not in name:
            return self.cells.get(name)
        found: Any = self.cells
        for step in name.split("."):
            if not isinstance(found, dict):
                return None
            found = next((v for key, v in found.items() if field_name(key) == step), None)
        return found

    def text(self, column: str) -> str | None:
        value = self.cells[column] if column in self.cells else self.value(column)
        if value is None or isinstance(value, str):
            return (value or "").strip() or None
        return json.dumps(value, ensure_ascii=False)

    def number(self, column: str) -> float | None:
        value = self.value(column)
        if isinstance(value, float) and math.isfinite(value):
            return value
        return self._parsed(column, self.table.parse_number)

    def integer(self, column: str) -> int | None:
        number = self.number(column)
        if number is not None and not number.is_integer():
            raise self.fault(column, "write a whole number")
        return None if number is None else int(number)

    def boolean(self, column: str) -> bool | None:
        return self._parsed(column, spellings.parse_boolean)

    def moment(self, column: str) -> datetime | None:
        return self._parsed(column, partial(self.table.parse_moment, column))

    def fault(self, column: str, fix: str) -> BadInput:
        """An error that points at one cell."""
        text = self.text(column)
        found = "is empty" if text is None else f"is {text[:60]!r}"
        return BadInput(f"{self.where}: '{column}' {found}: {fix}.")

    def require(self, columns: Collection[str]) -> None:
        for column in columns:
            if field_name(column) not in self.cells and self.value(column) is None:
                present = ", ".join(list(self.cells)[:30])
                raise BadInput(
                    f"{self.table.path} has no column '{column}'."
                    f"{did_you_mean(column, self.cells)} Its columns are: {present}."
                )

    def _parsed(self, column: str, parse: Callable[[str], Value]) -> Value | None:
        text = self.text(column)
        if text is None or is_blank(text):
            return None
        try:
            return parse(text)
        except (ValueError, UnknownZone) as error:
            raise self.fault(column, str(error)) from None


def read_rows(
    path: StrPath,
    expect: Collection[str] = (),
    *,
    day_first: bool | None = None,
    naming: Naming = field_name,
) -> Iterator[Row]:
    """A file's rows, one in memory at a time. The `expect`ed columns must be there."""
    rows = iter(Table(path, expect, day_first, naming))
    first = next(rows, None)
    if first is None:
        raise BadInput(f"{path} has no rows of data.")
    first.require(expect)
    yield first
    yield from rows
