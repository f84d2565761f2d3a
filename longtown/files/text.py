"""Text files, gzipped or not, in the encoding that chardet finds."""

import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TextIO

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath

MAX_TEXT_CHARACTERS = 20_000_000
_BYTES_SAMPLED = 8_000_000


@cache  # A file may be read several times.
def warn_once(message: str) -> None:
    logging.getLogger("longtown").warning("%s", message)


def _encoding(sample: bytes, path: Path) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, max_bytes=_BYTES_SAMPLED)["encoding"]
    if found in ("ascii", None):
        return "utf-8"
    if not found.lower().startswith("utf"):
        warn_once(
            f"{path} is not UTF-8, and was read as {found}. If that is wrong, save it as UTF-8."
        )
    return found


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """Open a file for streaming. Every line ending reads as a line feed."""
    path = Path(path)
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Name a file in it.")
    try:
        with path.open("rb") as stored:
            raw = gzip.GzipFile(fileobj=stored) if stored.peek(2)[:2] == b"\x1f\x8b" else stored
            buffered = io.BufferedReader(raw, _BYTES_SAMPLED)
            with io.TextIOWrapper(buffered, _encoding(buffered.peek(), path)) as text:
                yield text
    except FileNotFoundError:
        neighbours = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        raise BadInput(f"There is no file {path}.{did_you_mean(path.name, neighbours)}") from None
    except UnicodeError:
        raise BadInput(
            f"{path} is a workbook, or otherwise not text in one encoding. Save it as plain text "
            "(such as CSV) in UTF-8."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', '') or error}.") from None


def read_text(path: StrPath, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """The whole of a file of at most `limit` characters."""
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise BadInput(f"{path} is too large: the limit is {limit:,} characters.")
    return text
