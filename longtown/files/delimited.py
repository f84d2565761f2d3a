"""Delimited text: finds the separator and the header under any title rows, then streams rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.spellings import field_name
from longtown.files.text import MAX_LINE_CHARACTERS, read_lines

MAX_COLUMNS = 10_000
_SEPARATORS = ",;\t|"
_LINES_SAMPLED = 60
# Read after the last line. An open quote swallows it, which the csv module would not report.
_END = "\ufffe"


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its first line's number."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        cells = [cell.strip().strip("\x1a") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells
        line = reader.line_num + 1


def _header_under(sample: list[str], separator: str, expect: set[str]) -> tuple[int, int, int]:
    """The likeliest header: how many expected names it has, its width, and minus its line."""
    rows = list(_split(sample, separator))
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width], width), default=0)
    candidates = [
        (len(expect.intersection(map(_heading, cells))), line, len(cells))
        for line, cells in rows
        if not (cells[0].startswith("#") and len(cells) < usual)
    ]
    best = max((found for found, _, _ in candidates), default=0)
    for found, line, width in candidates:
        if found == best and (best or width >= usual):
            return found, width, -line
    return 0, 0, 0


def _heading(cell: str) -> str:
    return field_name(cell[:200].removeprefix("#"))


def find_layout(path: StrPath, expect: Collection[str]) -> tuple[str, int]:
    """The separator, and the header's line."""
    sample = list(islice(read_lines(path), _LINES_SAMPLED))
    names = {field_name(name) for name in expect}
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\n', sample[0])):
        return declared[1], -_header_under(["\n", *sample[1:]], declared[1], names)[2]
    headers = {separator: _header_under(sample, separator, names) for separator in _SEPARATORS}
    # Commas inside a wide row of decimal commas are not separators, so the earliest header wins.
    separator = max(
        headers, key=lambda s: (headers[s][0], headers[s][1] > 1, headers[s][2], headers[s][1])
    )
    return separator, -headers[separator][2]


def read_delimited(
    path: StrPath, separator: str, header_line: int
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, as cells by normalised column name."""
    line = 0
    try:
        lines = chain(read_lines(path), [_END])
        rows = (row for row in _split(lines, separator) if row[0] >= header_line)
        line, header = next(rows, (0, []))
        columns = _columns(header, f"{path}, line {line}")
        for line, cells in rows:
            if cells[-1].endswith(_END):
                if cells != [_END]:
                    raise BadInput(f"{path}, line {line}: a quote is never closed. Close it.")
                return
            is_comment = cells[0].startswith(("#", "```")) and len(cells) == 1
            if cells == header or is_comment:
                continue
            if len(cells) > len(columns):
                raise BadInput(
                    f"{path}, line {line}: {len(cells)} cells under {len(columns)} headings. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            cells += [""] * (len(columns) - len(cells))
            yield line, {name: cell for name, cell in zip(columns, cells, strict=True) if name}
    except csv.Error as error:
        raise BadInput(f"{path}, after line {line}: {error}. Is a quote left open?") from None


def _columns(header: list[str], where: str) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise BadInput(f"{where}: a table may have {MAX_COLUMNS:,} columns at most.")
    # pandas calls a saved row index "Unnamed: 0". Like a blank heading, it is no data.
    columns = [re.sub(r"^unnamed:_\d+$", "", _heading(cell)) for cell in header]
    for name, count in Counter(columns).items():
        if name and count > 1:
            raise BadInput(f"{where}: {count} columns are called '{name}'. Rename all but one.")
    return columns
