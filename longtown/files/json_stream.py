"""JSON objects from a file of any size: an array of them, or one after another (JSON Lines)."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.json_text import MAX_JSON_NESTING
from longtown.files.settings import is_nested_beyond
from longtown.files.text import MAX_LINE_CHARACTERS, open_text

_CHUNK = 1 << 18
# Beside spaces and commas, a comment line or the fence of a file copied from a chat.
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\ufeff\x1a\x1e]++|(?://|#|```).*\n|```\Z)*+")
_OPENING = re.compile(_BETWEEN_RECORDS.pattern + r'(\{\s*["}]|\[\s*[\[{\]])')


class _Window:
    """The part of a file that is in memory, and a position in it."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.text = ""
        self.at = 0
        self.line = 1

    def move_to(self, position: int) -> None:
        self.line += self.text.count("\n", self.at, position)
        self.at = position

    def widen(self) -> bool:
        rest = self.text[self.at :]
        more = self.file.read(max(_CHUNK, len(rest)))
        self.text, self.at = rest + more, 0
        return bool(more)

    def next_character(self) -> str:
        while True:
            gap = _BETWEEN_RECORDS.match(self.text, self.at)
            self.move_to(gap.end() if gap else self.at)
            if self.at < len(self.text) or not self.widen():
                return self.text[self.at : self.at + 1]


def is_json(path: StrPath) -> bool:
    with open_text(path) as file:
        return bool(_OPENING.match(file.read(4096)))


def read_json_records(path: StrPath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with the line on which it starts."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    with open_text(path) as file:
        window = _Window(file)
        in_array = False
        while character := window.next_character():
            line = window.line
            if character == "{":
                yield line, _decode(decoder, window, f"{path}, line {line}")
            elif character == ("]" if in_array else "["):
                in_array = not in_array
                window.move_to(window.at + 1)
            else:
                raise BadInput(f"{path}, line {line}: each record must be a JSON object, in {{ }}.")
        if in_array:
            raise BadInput(f"{path} is cut off: its array has no closing ]. Copy it again.")


def _decode(decoder: json.JSONDecoder, window: _Window, where: str) -> dict[str, Any]:
    too_deep = f"{where}: a record may be nested {MAX_JSON_NESTING} levels deep at most."
    while True:
        try:
            record, end = decoder.raw_decode(window.text, window.at)
        except RecursionError:
            raise BadInput(too_deep) from None
        except json.JSONDecodeError as error:
            cut_short = error.msg.startswith("Unterminated") or len(window.text) - error.pos < 16
            if cut_short and len(window.text) - window.at > MAX_LINE_CHARACTERS:
                raise BadInput(
                    f"{where}: a record may have {MAX_LINE_CHARACTERS:,} characters at most."
                ) from None
            if not (cut_short and window.widen()):
                raise BadInput(
                    f"{where}: this record is not valid JSON, or is cut off ({error.msg}). "
                    "Mend or remove it."
                ) from None
        except ValueError:
            raise BadInput(f"{where}: a number in this record has too many digits.") from None
        else:
            opened = window.text.count("[", window.at, end) + window.text.count("{", window.at, end)
            if opened > MAX_JSON_NESTING and is_nested_beyond(record, MAX_JSON_NESTING):
                raise BadInput(too_deep)
            window.move_to(end)
            return dict(record)
