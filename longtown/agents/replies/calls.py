"""One tool call's name and arguments, brought to the form that the tool expects."""

import re
from collections.abc import Mapping
from typing import Any

from longtown.agents.replies.loose_json import Unreadable, read_value, split_values, strict
from longtown.world.tools import Tool

ARGUMENT_KEYS = ("args", "arguments", "parameters", "params", "input", "action_input")
_PREFIX = re.compile(r"^(?:\w+[./:])+(?=[A-Za-z])")
_SUFFIX = re.compile(r"<\|.*|\(\)$|:\d+$", re.DOTALL)
_MOST_ENCODINGS = 3

Tools = Mapping[str, Tool]


class CutOff(Unreadable):
    def __init__(self) -> None:
        super().__init__("it was cut off before its end, so be briefer")


def tool_name(written: str) -> str:
    """Without a namespace such as `functions.`, or a channel such as `<|channel|>commentary`."""
    return _PREFIX.sub("", _SUFFIX.sub("", written[:200].strip())).strip()


def read_arguments(given: Any, tool: Tool | None, depth: int = 0) -> list[dict[str, Any]]:
    """The arguments of each call meant: more than one where a server joined parallel calls."""
    if isinstance(given, Unreadable):
        raise given
    if depth > _MOST_ENCODINGS:
        raise Unreadable("its arguments were not a JSON object")
    if isinstance(given, dict):
        return _unwrapped(given, tool, depth)
    if given is None or given == []:
        return [{}]
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], dict):
        return _unwrapped(given[0], tool, depth)
    if not isinstance(given, str):
        raise Unreadable("its arguments were not a JSON object")
    text = given.strip()
    if text in ("", "null", "None"):
        return [{}]
    if (value := strict(text)) is not None:
        return read_arguments(value, tool, depth + 1)
    if text.startswith('"{') and not text.endswith('}"'):
        raise CutOff
    closed, unclosed = split_values(text)
    if unclosed:
        raise CutOff
    if not closed:
        raise Unreadable("its arguments were not a JSON object")
    if len(closed) == 1 and not re.fullmatch(r"(?:```\w*|[\s}\"`])*+", text.replace(closed[0], "")):
        raise Unreadable("there was more than a JSON object in its arguments")
    found = [args for part in closed for args in read_arguments(read_value(part), tool, depth + 1)]
    distinct = [args for index, args in enumerate(found) if args and args not in found[:index]]
    if len(distinct) > 1 and not all(_complete(args, tool) for args in distinct):
        raise Unreadable("its arguments were several JSON objects, where one was expected")
    return distinct or [{}]


def _unwrapped(args: dict[str, Any], tool: Tool | None, depth: int) -> list[dict[str, Any]]:
    if tool is None:
        return [args]
    for key, value in args.items():
        parameter = tool.parameters.get(key)
        if parameter is None:
            if key in ARGUMENT_KEYS and args.keys() <= {key, "name", "tool"}:
                return read_arguments(value, tool, depth + 1)
        elif parameter.schema["type"] == "array" and isinstance(value, str) and value[:1] == "[":
            if not value.rstrip().endswith("]"):
                raise CutOff
            args = args | {key: read_value(value)}
    return [args]


def _complete(args: dict[str, Any], tool: Tool | None) -> bool:
    return tool is not None and set(tool.schema["required"]) <= set(args) <= set(tool.parameters)
