"""A file's records, streamed: the rows of delimited text, JSON Lines, or a JSON array."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.json_text import MAX_JSON_NESTING, TooDeep, parse_json
from longtown.files.settings import is_nested_beyond
from longtown.files.text import MAX_TEXT_CHARACTERS, open_text, read_text, warn_once

MAX_COLUMNS = 10_000
_MAX_DOCUMENT_CHARACTERS = 500_000_000
_LINES_SAMPLED = 60
# A comment line, or the fence of a file that was copied from a chat.
_REMARKS = ("#", "//", "```")
_REMARK_LINE = re.compile(rf"\n(?:{'|'.join(_REMARKS)}).*")
_PADDING = " \t\n\ufeff\x1a\x1e"
_DEEPER = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')

Records = Iterator[tuple[int, dict[str, Any]]]  # Each with its number.
Naming = Callable[[str], str]  # From a heading to its column's name.


class Source(NamedTuple):
    records: Callable[[], Records]
    counted_in: str = "line"  # ijson counts no lines.
    separator: str = ""
    header: tuple[tuple[str, Any], ...] = ()  # The rest of a JSON document that holds the records.


def source_of(path: StrPath, expect: Collection[str], name: Naming) -> Source:
    """Delimited text starts at the first line with the most `expect`ed names."""
    with open_text(path) as file:
        sample = list(islice(iter(partial(file.readline, 1_000_000), ""), _LINES_SAMPLED))
    content = [line for line in sample if line.strip(_PADDING) and not line.startswith(_REMARKS)]
    if _JSON.match("".join(content).lstrip(_PADDING)):
        first = content[0].strip(_PADDING)
        if first.startswith("{") and first.endswith("}"):
            return Source(partial(_json_lines, path, name))
        return Source(partial(_json_values, path, name), "record")

    def fit(layout: tuple[int, str]) -> tuple[int, bool, int, int]:
        line, separator = layout
        cells = [cell for cell in next(csv.reader([sample[line]], delimiter=separator), []) if cell]
        found = len({name(cell[:200].lstrip("# ")) for cell in cells}.intersection(expect))
        return found, len(cells) > 1, -line, len(cells)

    csv.field_size_limit(MAX_TEXT_CHARACTERS)
    layouts = ((line, separator) for line in range(len(sample)) for separator in ",;\t|")
    skipped, separator = max(layouts, key=fit, default=(0, ","))
    return Source(partial(_rows, path, name, skipped, separator), separator=separator)


def source_within(path: StrPath, within: str, name: Naming) -> Source:
    """The records under a dotted key of one JSON document, which is read whole."""
    try:
        document = parse_json(read_text(path, _MAX_DOCUMENT_CHARACTERS), strict=False)
    except ValueError as error:
        raise BadInput(f"{path} is not one valid JSON document ({error}).") from None
    found = document
    for key in within.split("."):
        keys = {name(k): v for k, v in found.items()} if isinstance(found, dict) else {}
        if not isinstance(found := keys.get(name(key)), list | dict):
            raise BadInput(f"{path} has no records under '{within}'.{did_you_mean(key, keys)}")

    def records() -> Records:
        for number, record in enumerate(found.values() if isinstance(found, dict) else found, 1):
            yield number, _record(path, f"record {number}", record, name)

    return Source(records, "record", header=tuple((name(k), v) for k, v in document.items()))


def _lines(path: StrPath) -> Iterator[str]:
    with open_text(path) as file:
        for line in iter(partial(file.readline, MAX_TEXT_CHARACTERS + 1), ""):
            if len(line) > MAX_TEXT_CHARACTERS:
                raise BadInput(f"{path}: a line may have {MAX_TEXT_CHARACTERS:,} characters.")
            yield line


def _rows(path: StrPath, name: Naming, skipped: int, separator: str) -> Records:
    lines = islice(_lines(path), skipped, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    line = skipped + 1
    try:
        for written in reader:
            first, line = line, skipped + reader.line_num + 1
            spans = line - first
            cells = [cell.strip().strip("\x1a") for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if not header:
                header, columns = cells, _columns(cells, name, f"{path}, line {first}")
            if cells in ([], header) or (len(cells) == 1 and cells[0].startswith(_REMARKS)):
                continue
            if len(cells) > len(columns):
                raise BadInput(
                    f"{path}, line {first}: {len(cells)} cells under {len(columns)} headings. "
                    f"Put quotes around any cell that contains {separator!r}."
                )
            if spans > 1 and "".join(cells).count(separator) >= (spans - 1) * (len(columns) - 1):
                warn_once(
                    f"{path}, line {first}: a quote makes one row of the {spans} lines that start "
                    "here. If they are several rows, close the quote."
                )
            cells += [""] * (len(columns) - len(cells))
            yield first, {key: cell for key, cell in zip(columns, cells, strict=True) if key}
    except csv.Error:
        raise BadInput(
            f"{path}, line {line}: a quote is never closed, or its cell goes on after it. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None


def _columns(header: list[str], name: Naming, where: str) -> list[str]:
    if len(header) > MAX_COLUMNS:
        raise BadInput(f"{where}: a table may have {MAX_COLUMNS:,} columns at most.")
    # pandas saves a row index under a blank heading, or as "Unnamed: 0". It is no data.
    headings = [re.sub(r"^(#|Unnamed: \d+$)", "", cell[:200]) for cell in header]
    columns = [name(heading) for heading in headings]
    for column, count in Counter(columns).items():
        if column and count > 1:
            raise BadInput(f"{where}: {count} columns are called '{column}'. Rename all but one.")
    if "" in header[1:]:
        warn_once(f"{where}: column {header.index('', 1) + 1} has no heading, and is not read.")
    return columns


def _json_lines(path: StrPath, name: Naming) -> Records:
    decode = json.JSONDecoder(strict=False, parse_constant=lambda _: None).decode
    for number, line in enumerate(_lines(path), 1):
        if (text := line.strip(_PADDING + ",")) and not text.startswith(_REMARKS):
            try:
                record = decode(text)
                opened = text.count("[") + text.count("{")
                if opened > MAX_JSON_NESTING and is_nested_beyond(record, MAX_JSON_NESTING):
                    raise TooDeep
            except (ValueError, RecursionError) as error:
                why = (
                    TooDeep() if isinstance(error, RecursionError) else getattr(error, "msg", error)
                )
                raise _not_json(path, f"line {number}", why) from None
            yield number, _record(path, f"line {number}", record, name)


def _json_values(path: StrPath, name: Naming) -> Records:
    """The objects in an array, or objects of several lines that follow each other.

    `ijson.items` has no limit on nesting, and its memory grows with the square of the depth.
    """
    import ijson

    builder, depth, count = ijson.ObjectBuilder(), 0, 1
    source = ijson.from_iter(_without_remarks(path))
    try:
        for event, value in ijson.basic_parse(source, multiple_values=True, use_float=True):
            if event in _DEEPER:
                if not depth and event.endswith("array"):
                    continue
                if (depth := depth + _DEEPER[event]) > MAX_JSON_NESTING:
                    raise TooDeep
            builder.event(event, value)
            if not depth:
                yield count, _record(path, f"record {count}", builder.value, name)
                builder, count = ijson.ObjectBuilder(), count + 1
    except (ijson.JSONError, TooDeep) as error:
        why = " ".join(str(error).partition("(right here)")[0].split())
        raise _not_json(path, f"record {count}", why) from None


def _without_remarks(path: StrPath) -> Iterator[bytes]:
    """A JSON string holds no line break, so a line that starts as a remark is one."""
    with open_text(path) as file:
        start = "\n"
        while text := file.read(1 << 16) + file.readline(1 << 16):
            yield _REMARK_LINE.sub("", start + text).removesuffix("\x1a").encode() or b" "
            start = "\n" if text.endswith("\n") else ""


def _record(path: StrPath, where: str, record: Any, name: Naming) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise BadInput(f"{path}, {where}: each record must be a JSON object, in {{ }}.")
    return {name(key[:200]): value for key, value in record.items()}


def _not_json(path: StrPath, where: str, why: object) -> BadInput:
    return BadInput(
        f"{path}, {where}: this record is not valid JSON, or is cut off ({why}). Mend or remove it."
    )
