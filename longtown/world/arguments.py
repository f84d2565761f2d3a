"""A tool's typed arguments: their schema, and reading what an agent passed.

Supported: `str`, `int`, `bool`, `Literal[...]`, `list[...]` of those, and any with a default.
`Annotated` adds a description (a string), `Between`, `MaxLength`, `MaxItems` or `Lookup`.
"""

import inspect
import re
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from longtown.world.names import match
from longtown.world.turn import Refusal, Turn

_NAME_READ = 200  # No more of a name is matched, since matching costs time.
_WHOLE = re.compile(r"#?([+-]?\d{1,18})(\.0*)?")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

# With no turn, a name is not looked up.
Reader = Callable[[Turn[Any, Any] | None, Any], Any]


@dataclass(frozen=True)
class Between:
    low: int = 0
    high: int = 1_000_000
    refuse: bool = True  # False takes a higher number as `high`.


@dataclass(frozen=True)
class MaxLength:
    characters: int = 600
    refuse: bool = True  # False hands longer text to the tool, which shortens it and says so.


@dataclass(frozen=True)
class MaxItems:
    count: int = 50


@dataclass(frozen=True)
class Lookup:
    """The agent passes a name or number; the tool gets `find(turn, text)`, which may refuse."""

    find: Callable[[Any, str], Any]
    json_type: Literal["string", "integer"] = "string"


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: dict[str, Any]
    required: bool
    read: Reader


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """The parameters after the first, which is the turn."""
    hints = get_type_hints(function, include_extras=True)
    found = {}
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        if name not in hints:
            raise TypeError(f"argument '{name}' needs a type, such as `{name}: str`")
        schema, read = _describe(name, hints[name], ())
        found[name] = Parameter(name, schema, parameter.default is parameter.empty, read)
    return found


def _describe(name: str, hint: Any, marks: tuple[Any, ...]) -> tuple[dict[str, Any], Reader]:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _describe(name, inner[0], (*inner[1:], *marks))
    if origin in (Union, types.UnionType):
        (only,) = (member for member in inner if member is not type(None))
        return _describe(name, only, marks)
    by_type = {type(mark): mark for mark in marks}
    schema: dict[str, Any]
    if Lookup in by_type:
        schema, read = {"type": by_type[Lookup].json_type}, _lookup(name, by_type[Lookup])
    elif origin is Literal:
        schema, read = {"type": "string", "enum": list(inner)}, _choice(name, inner)
    elif origin is list:
        items, read_item = _describe(name, inner[0], ())
        most = by_type.get(MaxItems, MaxItems()).count
        schema = {"type": "array", "items": items, "maxItems": most}
        read = _several(name, read_item, most)
    elif hint is bool:
        schema, read = {"type": "boolean"}, _truth(name)
    elif hint is int:
        bounds = by_type.get(Between, Between())
        schema = {"type": "integer", "minimum": bounds.low, "maximum": bounds.high}
        read = _whole(name, bounds)
    elif hint is str:
        limit = by_type.get(MaxLength, MaxLength())
        schema, read = {"type": "string", "maxLength": limit.characters}, _text(name, limit)
    else:
        raise TypeError(f"argument '{name}' has a type that tools do not support: {hint}")
    if str in by_type:
        schema["description"] = by_type[str]
    return schema, read


def _text(name: str, limit: MaxLength) -> Reader:
    def read(_: Any, value: Any) -> str:
        if isinstance(value, dict | list):
            raise Refusal(f"{name} must be plain text.")
        text = str(value).strip()
        if not text:
            raise Refusal(f"{name} must not be empty.")
        if limit.refuse and len(text) > limit.characters:
            raise Refusal(f"{name} may have {limit.characters} characters, not {len(text)}.")
        return text

    return read


def _lookup(name: str, lookup: Lookup) -> Reader:
    text = _text(name, MaxLength(refuse=False))
    return lambda turn, value: turn and lookup.find(turn, text(turn, value)[:_NAME_READ])


def _choice(name: str, options: tuple[str, ...]) -> Reader:
    def read(_: Any, value: Any) -> Any:
        if value in options:
            return value
        written = ("yes" if value else "no") if isinstance(value, bool) else str(value)
        return match(written, options, lambda option: (option,), name)

    return read


def _whole(name: str, bounds: Between) -> Reader:
    def read(_: Any, value: Any) -> int:
        if type(value) is not int:
            digits = _WHOLE.fullmatch(str(value).strip())
            value = int(digits[1]) if digits else None
        if value is not None and not bounds.refuse:
            value = min(value, bounds.high)
        if value is None or not bounds.low <= value <= bounds.high:
            raise Refusal(f"{name} must be a whole number from {bounds.low} to {bounds.high}.")
        return int(value)

    return read


def _truth(name: str) -> Reader:
    def read(_: Any, value: Any) -> bool:
        truth = _TRUTHS.get(str(value).strip().casefold())
        if truth is None:
            raise Refusal(f"{name} must be true or false.")
        return truth

    return read


def _several(name: str, read_item: Reader, most: int) -> Reader:
    def read(turn: Turn[Any, Any] | None, value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [value]
        if len(items) > most:
            raise Refusal(f"{name} may list at most {most}.")
        return [read_item(turn, item) for item in items]

    return read
