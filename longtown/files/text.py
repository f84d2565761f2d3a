"""Text files as people save them: any byte-order mark, line ending or common encoding."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath

MAX_TEXT_CHARACTERS = 20_000_000
MAX_LINE_CHARACTERS = 20_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error("longtown-windows-1252", _as_windows_1252)


def _encoding(head: bytes, path: Path) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{path} is a workbook or an archive. Save it as plain text, such as CSV.")
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 16:
        return "utf-16-le" if odd > even else "utf-16-be"
    if even + odd > len(head) / 100:
        raise BadInput(f"{path} is not a text file.")
    return "utf-8"


def _missing(path: Path) -> BadInput:
    neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")]
    return BadInput(f"There is no file {path}.{did_you_mean(path.name, neighbours)}")


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Open a file, gzipped or not, for streaming. Every line ending reads as a line feed."""
    path = Path(path)
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Name a file in it.")
    try:
        with path.open("rb") as stored:
            raw: IO[bytes] | gzip.GzipFile = stored
            head = stored.peek(4096)
            if head.startswith(b"\x1f\x8b"):
                raw = unzipped = gzip.GzipFile(fileobj=stored)
                head = unzipped.peek(4096)
            encoding = _encoding(head, path)
            errors = "longtown-windows-1252" if encoding.startswith("utf-8") else "replace"
            with io.TextIOWrapper(raw, encoding=encoding, errors=errors) as text:
                yield text
    except FileNotFoundError:
        raise _missing(path) from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', '') or error}.") from None


def read_text(path: StrPath, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """The whole of a file of at most `limit` characters."""
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise BadInput(f"{path} is too large: the limit is {limit:,} characters.")
    return text


def read_lines(path: StrPath) -> Iterator[str]:
    """A file's lines, one in memory at a time."""
    with open_text(path) as file:
        number = 0
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_LINE_CHARACTERS:
                raise BadInput(
                    f"{path}, line {number}: a line may have {MAX_LINE_CHARACTERS:,} characters."
                )
            yield line
