"""JSON as models write it: joined, in Python's quoting, amid prose, or cut off."""

import ast
import json
import re
import sys
import warnings
from typing import Any

import orjson

from longtown.files.json_text import parse_json

_MOST_VALUES = 200
_LONGEST_REPAIR = 8000
_OPENING = re.compile(r"\{|\[(?=\s*\{)")
# A single quote opens a string only where a key or a value can start; elsewhere it is prose.
_PIECE = re.compile(
    r"""<\|"\|>.*?(?:<\|"\|>|\Z)|<escape>.*?(?:<escape>|\Z)"""  # Gemma's quotes.
    r"""|"(?:[^"\\]|\\.)*+"?|(?<=[{\[(,:=])\s*+'(?:[^'\\]|\\.)*+'?|[{}\[\]()]""",
    re.DOTALL,
)
_JSON_WORDS = {"true": True, "false": False, "null": None}
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\.")
_WORD = re.compile(r"[0-9a-z]+|(?<=:) *\"\"")  # It would fill in a missing value with "".


class Unreadable(Exception):
    """There is no one plain meaning. The message is for the model."""


def strict(text: str) -> Any:
    """The value of well-formed JSON, else None."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def end_of_value(text: str, start: int, limit: int = sys.maxsize) -> int | None:
    """Where the bracket that opens at `start` closes, if it does."""
    opening, closing = ("(", ")") if text.startswith("(", start) else ("{[", "}]")
    depth = 0
    for piece in _PIECE.finditer(text, start, limit):
        depth += (piece[0] in opening) - (piece[0] in closing)
        if depth == 0:
            return piece.end()
    return None


def split_values(text: str) -> tuple[list[str], str]:
    """The text of each object (or list of objects) that closes, and of one that never does."""
    closed: list[str] = []
    position = 0
    while len(closed) < _MOST_VALUES and (opening := _OPENING.search(text, position)):
        if (end := end_of_value(text, opening.start())) is None:
            return closed, text[opening.start() :]
        closed.append(text[opening.start() : end])
        position = end
    return closed, ""


def read_value(text: str) -> Any:
    """One closed value. A repair may mend its punctuation, but not add or drop a word."""
    try:
        return parse_json(text, strict=False)
    except ValueError:
        pass
    if len(text) <= _LONGEST_REPAIR:
        try:
            return literal(parse_python(text.strip()))
        except Unreadable:
            if (mended := _mend(text)) is not None:
                return mended
    raise Unreadable("it was not valid JSON")


def parse_python(text: str) -> ast.Expression:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unreadable("it was not valid JSON") from None


class _JsonWords(ast.NodeTransformer):
    """Models write true, false and null in Python too."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def literal(node: Any) -> Any:
    """The JSON value of a Python literal. Nothing is executed."""
    try:
        if any(isinstance(inner, ast.Name) for inner in ast.walk(node)):
            node = _JsonWords().visit(node)
        return parse_json(json.dumps(ast.literal_eval(node)))
    except (ValueError, TypeError, RecursionError, OverflowError):
        raise Unreadable("its arguments were not plain values") from None


def _mend(text: str) -> Any:
    import json_repair

    try:
        written = json.dumps(json_repair.loads(text, skip_json_loads=True), ensure_ascii=False)
        mended = parse_json(written)
    except Exception:  # It promises nothing about what it raises on hostile text.
        return None
    return mended if _words(written) == _words(text) and isinstance(mended, dict | list) else None


def _words(text: str) -> list[str]:
    plain = _ESCAPE.sub("~", text).lower().replace("none", "null").replace("'", '"')
    return [word.strip() for word in _WORD.findall(plain)]
