"""Rows streamed from CSV, TSV, JSON Lines or a JSON array, with cells read as people write them.

    for row in read_rows(path, expect=["day", "price"]):
        row.integer("day"), row.number("price")

Column names are matched through `field_name`. A blank cell reads as None.
"""

import json
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath, spellings
from longtown.files.delimited import find_layout, read_delimited
from longtown.files.json_stream import is_json, read_json_records
from longtown.files.spellings import Ambiguous, field_name, is_blank

Value = TypeVar("Value")


class Table:
    """A file of rows. Where one cell is ambiguous, the rest of the file is asked to settle it."""

    def __init__(
        self, path: StrPath, expect: Collection[str] = (), day_first: bool | None = None
    ) -> None:
        if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
            raise BadInput(f"{path} is a pipe, and can be read only once. Save it as a file first.")
        self.path = path
        self._stated_day_first = day_first
        self._decimal_mark: str | None = None
        self._layout = None if is_json(path) else find_layout(path, expect)

    def __iter__(self) -> Iterator["Row"]:
        if self._layout:
            for line, cells in read_delimited(self.path, *self._layout):
                yield Row(self, line, cells)
        else:
            for line, record in read_json_records(self.path):
                yield Row(self, line, {field_name(key[:200]): v for key, v in record.items()})

    def _convention(self, shown_by: Callable[[str], Value | None]) -> set[Value]:
        cells = (cell for row in self for cell in row.cells.values())
        shown = (shown_by(cell) for cell in cells if isinstance(cell, str) and len(cell) < 80)
        return {convention for convention in shown if convention is not None}

    @cached_property
    def decimal_marks(self) -> set[str]:
        return self._convention(spellings.decimal_mark_shown)

    @cached_property
    def day_first(self) -> bool | None:
        if self._stated_day_first is not None:
            return self._stated_day_first
        shown = self._convention(spellings.day_first_shown)
        return shown.pop() if len(shown) == 1 else None

    def parse_number(self, text: str) -> float:
        try:
            return spellings.parse_number(text, self._decimal_mark)
        except Ambiguous:
            if len(self.decimal_marks) == 1:
                (self._decimal_mark,) = self.decimal_marks
                return spellings.parse_number(text, self._decimal_mark)
            from_decimal_comma_locale = self._layout and self._layout[0] == ";"
            if "," in text or from_decimal_comma_locale:
                raise
            return spellings.parse_number(text, ".")

    def parse_moment(self, text: str) -> datetime:
        try:
            return spellings.parse_moment(text)
        except Ambiguous:
            return spellings.parse_moment(text, self.day_first)


@dataclass(frozen=True, slots=True)
class Row:
    table: Table
    line: int
    cells: dict[str, Any]

    @property
    def where(self) -> str:
        return f"{self.table.path}, line {self.line}"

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
        return self._parsed(column, self.table.parse_moment)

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
        except ValueError as error:
            raise self.fault(column, str(error)) from None


def read_rows(
    path: StrPath, expect: Collection[str] = (), *, day_first: bool | None = None
) -> Iterator[Row]:
    """A file's rows, one in memory at a time. The `expect`ed columns must be there."""
    rows = iter(Table(path, expect, day_first))
    first = next(rows, None)
    if first is None:
        raise BadInput(f"{path} has no rows of data.")
    first.require(expect)
    yield first
    yield from rows
