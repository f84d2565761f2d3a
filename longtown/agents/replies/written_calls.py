"""Tool calls written into a reply's text: as JSON, in a chat template's tags, or as Python."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from longtown.agents.replies.calls import ARGUMENT_KEYS, Tools, tool_name
from longtown.agents.replies.loose_json import (
    Unreadable,
    literal,
    parse_python,
    read_value,
    split_values,
)

_NAME_KEYS = ("tool", "name", "tool_name", "function", "action", "recipient_name")
_LIST_KEYS = ("calls", "tool_calls", "actions", "tool_uses")
_REASON_KEYS = ("reason", "thought", "reasoning")
_NOT_ARGUMENTS = frozenset((*_REASON_KEYS, "type", "id"))
_MOST_TAGS = 200
_LONGEST_PYTHON = 8000

_ATTEMPT = re.compile(
    r"<tool_call|\[TOOL_CALLS\]|\{\s*+[\"']?(?:tool|name|calls|reason|function|tool_calls)\b"
)
_LIST = re.compile(r"[\"'](?:calls|tool_calls|actions)[\"']\s*+:\s*+\[|^\[")
_TAG = re.compile(
    r"<function=([\w.]++)>|<invoke name=\"([\w.]++)\">"
    r"|<tool_call>\s*+([\w.]++)\s*+(?=<arg_key>|</tool_call>|\{|$)"
    r"|\[TOOL_CALLS\]\s*+([\w.]++)(?:\[ARGS\])?|\bto=(functions\.\w++)"
)
_TAG_END = re.compile(r"</(?:function|invoke|tool_call)>")
_PARAMETER = re.compile(
    r"<parameter(?:=| name=\")(\w++)\"?>|<arg_key>(\w++)</arg_key>\s*+<arg_value>"
)
_PARAMETER_END = re.compile(r"</(?:parameter|arg_value)>")
_WRAPPING = re.compile(r"```\w*|</?tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]")
_PYTHON_START = re.compile(r"\[?\s*+(?:print\()?([\w.]++)\(")


@dataclass(slots=True)
class Written:
    """Each call's arguments are still raw: an object, its text, or why it cannot be read."""

    calls: list[tuple[str, Any]] = field(default_factory=list)
    reason: str = ""
    cut: bool = False
    structured: bool = False  # It had the shape that we ask for, though perhaps with no calls.


def find_calls(text: str, tools: Tools) -> Written:
    """Raises `Unreadable` if a call was attempted and none can be made out."""
    if _TAG.search(text):
        return _tagged(text)
    bare = _WRAPPING.sub("", text).strip()
    if (start := _PYTHON_START.match(bare)) and tool_name(start[1]) in tools:
        return _pythonic(bare, tools)
    written = _in_json(text, tools)
    if not (written.calls or written.cut or written.structured) and _ATTEMPT.search(text):
        raise Unreadable("it named no tool and arguments that could be read")
    return written


def collect(value: Any, tools: Tools, into: Written, depth: int = 0) -> None:
    """Add the calls that a JSON value holds."""
    if depth > 4:
        return
    if isinstance(value, list):
        for item in value:
            collect(item, tools, into, depth + 1)
    elif isinstance(value, str) and depth:
        if value in tools:
            into.calls.append((value, {}))
        else:
            into.calls.extend(_in_json(value, tools, depth + 1).calls)
    elif isinstance(value, dict):
        _collect_object(value, tools, into, depth)


def _collect_object(value: dict[str, Any], tools: Tools, into: Written, depth: int) -> None:
    for key in _REASON_KEYS:
        if isinstance(value.get(key), str):
            into.reason = into.reason or value[key]
    for key in _LIST_KEYS:
        if key in value:
            into.structured = into.structured or not value[key]
            return collect(value[key], tools, into, depth + 1)
    for key in _NAME_KEYS:
        name = value.get(key)
        if isinstance(name, dict):
            return collect(name, tools, into, depth + 1)
        if isinstance(name, str):
            given = next((each for each in ARGUMENT_KEYS if each in value), None)
            if given:
                return into.calls.append((name, value[given]))
            if key == "tool" or tool_name(name) in tools:
                tool = tools.get(tool_name(name))
                others = _NOT_ARGUMENTS.difference(tool.parameters if tool else ()) | {key}
                return into.calls.append((name, {k: value[k] for k in value if k not in others}))
    into.calls.extend((k, v) for k, v in value.items() if k in tools and isinstance(v, dict))
    return None


def _in_json(text: str, tools: Tools, depth: int = 0) -> Written:
    written = Written()
    closed, unclosed = split_values(text)
    if unclosed and (_ATTEMPT.search(unclosed) or "<tool_call>" in text or unclosed == text):
        written.cut = True
        if listed := _LIST.search(unclosed):
            closed += split_values(unclosed[listed.end() :])[0]
    for part in closed:
        try:
            collect(read_value(part), tools, written, depth)
        except Unreadable:
            if _ATTEMPT.search(part):
                raise
    if (written.calls or written.structured) and not written.reason and not text.startswith("{"):
        written.reason = _WRAPPING.sub("", text.partition("{")[0]).strip(" \n[")
    return written


def _tagged(text: str) -> Written:
    before, *pieces = _TAG.split(text, maxsplit=_MOST_TAGS)
    written = Written(reason=_WRAPPING.sub("", before).partition("<|")[0].strip())
    for start in range(0, len(pieces), _TAG.groups + 1):
        *names, rest = pieces[start : start + _TAG.groups + 1]
        body, *after = _TAG_END.split(rest, maxsplit=1)
        _, *parameters = _PARAMETER.split(body)
        closed, unclosed = ([], "") if parameters else split_values(body)
        if unclosed or not (after or closed):
            written.cut = True
            break
        args: Any = "".join(closed) or body
        if parameters:
            values = (_PARAMETER_END.split(value)[0].strip() for value in parameters[2::3])
            keys = (a or b for a, b in zip(parameters[0::3], parameters[1::3], strict=True))
            args = dict(zip(keys, values, strict=True))
        written.calls.append((next(filter(None, names)), args))
    return written


def _pythonic(text: str, tools: Tools) -> Written:
    written = Written()
    if len(text) > _LONGEST_PYTHON:
        raise Unreadable("it was too long")
    for statement in parse_python(text, "exec").body:
        value = getattr(statement, "value", None)
        for node in value.elts if isinstance(value, ast.List | ast.Tuple) else [value]:
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print" and node.args:
                node = node.args[0]
            if not isinstance(node, ast.Call):
                raise Unreadable("it mixed tool calls with other code")
            name = getattr(node.func, "id", "") or getattr(node.func, "attr", "")
            order = tools[name].parameters if name in tools else ()
            if len(node.args) > len(order):
                raise Unreadable("its arguments had no names")
            args = {key: literal(arg) for key, arg in zip(order, node.args, strict=False)}
            written.calls.append((name, args | {k.arg: literal(k.value) for k in node.keywords}))
    return written
