"""Making outside text safe to store, and writing JSON the same way everywhere."""

import hashlib
import math
import re
from typing import Any

import orjson

MAX_DEPTH = 32
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_INT64 = 2**63


def clean_text(text: str) -> str:
    """Replace NUL and lone surrogates, which break both databases and litellm."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def clean_json(value: Any, depth: int = 0) -> Any:
    """A copy that any database can hold: clean text, finite 64-bit numbers, bounded nesting."""
    if isinstance(value, str):
        return clean_text(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -_INT64 <= value < _INT64 else "(a number too large to keep)"
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if depth >= MAX_DEPTH:
        return "(nested too deeply to keep)"
    if isinstance(value, dict):
        return {clean_text(str(k)): clean_json(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [clean_json(item, depth + 1) for item in value]
    return clean_text(str(value))


def one_line(text: str, limit: int) -> str:
    """Text on one line, so that what an agent wrote cannot pose as another line of a prompt."""
    if not text.isprintable():
        text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"


def canonical(value: Any) -> str:
    """JSON with sorted keys and no spaces."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def digest(value: Any) -> str:
    """A short fingerprint of any JSON value."""
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:24]


def fingerprint(data: bytes) -> int:
    """A 128-bit term of the state hash. Terms are summed, so one can be taken out again."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=16).digest())
