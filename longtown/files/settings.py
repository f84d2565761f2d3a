"""Config files: TOML in, a checked and frozen model out, or one message that says what to fix."""

import enum
import re
import tomllib
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import pydantic

from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.spellings import field_name
from longtown.files.text import read_text

MAX_CONFIG_CHARACTERS = 5_000_000
MAX_NESTING = 32
_MAX_FAULTS_SHOWN = 8

Model = TypeVar("Model", bound=pydantic.BaseModel)


class Settings(pydantic.BaseModel):
    """The base of every config: immutable, with no unknown keys and only finite numbers."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


def read_toml(path: StrPath) -> dict[str, Any]:
    """A TOML file's contents."""
    text = read_text(path, MAX_CONFIG_CHARACTERS).rstrip("\x1a")
    # Text copied from a web page or a chat brings its code fence and its no-break spaces.
    text = re.sub(r"(?s)\A```\w*(\n.*)```\s*\Z", r"\1", text)
    text = re.sub(r"(?m)^[\w. \xa0-]*+=[ \xa0]*", lambda key: key[0].replace("\xa0", " "), text)
    too_deep = BadInput(f"{path} is nested too deeply: the limit is {MAX_NESTING} levels.")
    # The parser's time grows with the square of a dotted key's length.
    if re.search(r"(?m)^[ \t\[]*+(?:[\w\"' -]++\.){200}", text):
        raise too_deep
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.{_toml_hint(text, error)}") from None
    except RecursionError:
        raise too_deep from None
    if is_nested_beyond(data, MAX_NESTING):
        raise too_deep
    return data


def _toml_hint(text: str, error: ValueError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].strip()
    hint = f" The line is: {line[:120]}"
    if re.search("[“”‘’]", line):
        return f'{hint}\nUse straight quotes (") in place of curly ones.'
    if re.search(r"=\s*\d+,\d+\s*$", line):
        return f"{hint}\nWrite a number with a decimal point and no thousands separator."
    if re.search(r"=\s*[A-Za-z]", line):
        return f"{hint}\nText needs quotes around it; true and false are written in lower case."
    return hint


def is_nested_beyond(value: object, limit: int) -> bool:
    """Whether lists and dicts are stacked more than `limit` deep."""
    level = [value]
    for _ in range(limit + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    return True


def merge(base: Mapping[str, Any], override: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `override` laid over it. Tables merge key by key; all else is replaced."""
    merged = dict(base)
    for key, value in override.items():
        below = merged.get(key)
        both_tables = isinstance(below, Mapping) and isinstance(value, Mapping)
        merged[key] = merge(merged[key], value) if both_tables else value
    return merged


def validate(model_type: type[Model], data: object, source: str) -> Model:
    """Check `data` against a model, forgiving the letter case of keys and choices."""
    data = respell(model_type, data, source)
    try:
        return model_type.model_validate(data)
    except pydantic.ValidationError as error:
        faults = _faults(model_type, data, error)
    if len(faults) == 1:
        raise BadInput(f"{source}: {faults[0]}")
    listed = "".join(f"\n  {fault}" for fault in faults[:_MAX_FAULTS_SHOWN])
    raise BadInput(f"{source} has {len(faults)} problems:{listed}")


def respell(annotation: Any, data: Any, source: str) -> Any:
    """`data` with its keys and choices spelt as the model spells them. Use it before `merge`."""
    return _respelt(_alternatives(annotation), data, source)


def _respelt(options: list[Any], data: Any, source: str) -> Any:
    if isinstance(data, str):
        choices = {field_name(c): c for option in options for c in _choices(option)}
        return data if str in options else choices.get(field_name(data), data)
    if isinstance(data, list | tuple):
        return type(data)(_respelt(_inner(options, i), x, source) for i, x in enumerate(data))
    if not isinstance(data, Mapping):
        return data
    known = {field_name(name): name for name in _fields(options)}
    respelt = {}
    for key, value in data.items():
        name = known.get(field_name(key), key) if isinstance(key, str) else key
        if name in respelt:
            raise BadInput(f"{source}: '{name}' is set twice, once as '{key}'. Remove one.")
        respelt[name] = (
            value
            if isinstance(value, int | float | None)
            else _respelt(_inner(options, name), value, source)
        )
    return respelt


def _alternatives(annotation: Any) -> list[Any]:
    """The plain types that an annotation (or a list of them) allows."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return _alternatives(get_args(annotation)[0])
    if isinstance(annotation, list) or origin in (typing.Union, types.UnionType):
        parts = annotation if isinstance(annotation, list) else get_args(annotation)
        return [plain for part in parts for plain in _alternatives(part)]
    return [annotation]


def _choices(option: Any) -> list[str]:
    if get_origin(option) is Literal:
        return [choice for choice in get_args(option) if isinstance(choice, str)]
    if isinstance(option, enum.EnumMeta):
        members: list[enum.Enum] = list(option)
        return [member.value for member in members if isinstance(member.value, str)]
    return []


def _fields(options: list[Any]) -> dict[str, list[Any]]:
    return _fields_of(*[o for o in options if isinstance(o, type(pydantic.BaseModel))])


@cache
def _fields_of(*models: Any) -> dict[str, list[Any]]:
    fields: dict[str, list[Any]] = {}
    for model in models:
        for name, field in model.model_fields.items():
            fields.setdefault(field.alias or name, []).extend(_alternatives(field.annotation))
    return fields


def _inner(options: list[Any], step: str | int) -> list[Any]:
    """The types allowed one key or index further in."""
    inner = list(_fields(options).get(step, [])) if isinstance(step, str) else []
    for option in options:
        origin, args = get_origin(option), get_args(option)
        if not (isinstance(origin, type) and args):
            continue
        if issubclass(origin, Mapping):
            inner += _alternatives(args[-1])
        elif isinstance(step, int):
            by_position = origin is tuple and args[-1] is not Ellipsis
            inner += _alternatives(list(args[step : step + 1] if by_position else args[:1]))
    return inner


def _faults(model_type: type[Model], data: Any, error: pydantic.ValidationError) -> list[str]:
    by_field: dict[str, str] = {}
    for fault in error.errors(include_url=False):
        if fault["type"] == "too_short" and len(fault["input"]) >= fault["ctx"]["min_length"]:
            continue  # It is short only once its faulty items, each reported, are left out.
        field, siblings = _locate(model_type, data, fault["loc"], fault["type"] == "missing")
        by_field.setdefault(field, _advice(fault, field, siblings))
    return list(by_field.values())


def _locate(
    model_type: type[Model], data: Any, steps: tuple[str | int, ...], missing: bool
) -> tuple[str, list[str]]:
    """The dotted name of a faulty field, and the keys that are allowed beside it."""
    options: list[Any] = [model_type]
    dotted, siblings = "", []
    for position, step in enumerate(steps, 1):
        if isinstance(data, list | tuple) and isinstance(step, int) and step < len(data):
            dotted, data = f"{dotted}[{step + 1}]", data[step]
        elif isinstance(data, Mapping) and (step in data or (missing and position == len(steps))):
            dotted, data = f"{dotted}.{str(step)[:80]}", data.get(step)
        else:
            continue  # pydantic also names the member of a union that it tried
        siblings, options = list(_fields(options)), _inner(options, step)
    return dotted.lstrip("."), siblings


def _advice(fault: Mapping[str, Any], field: str, siblings: list[str]) -> str:
    if fault["type"] == "missing":
        return f"'{field}' is required. Add it."
    if fault["type"] == "extra_forbidden":
        fix = did_you_mean(str(fault["loc"][-1]), siblings)
        return f"unknown setting '{field}'.{fix or ' Known here: ' + ', '.join(siblings) + '.'}"
    if fault["type"] in ("too_short", "too_long"):
        bound = re.search(r"at (least|most) \d+ items?", fault["msg"])
        return f"'{field}' should have {bound[0] if bound else 'another length'}."
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
    message = re.sub(r"a valid dictionary( or instance of \w+)?", "a table", message)
    message = message.replace("a valid tuple", "a list").partition(", unable to parse")[0]
    if message.startswith("Input should"):
        return f"'{field}' {message.removeprefix('Input ')}, not {repr(fault['input'])[:80]}."
    ending = "" if message.endswith((".", "?")) else "."
    return f"'{field}': {message}{ending}" if field else f"{message}{ending}"
