"""Tool calls written into a reply's text: as JSON, in a chat template's markup, or as Python.

The text is read once from left to right, so markup inside an argument is never taken for a call.
"""

import ast
import json
import re
from dataclasses import dataclass, field
from typing import Any

from longtown.agents.replies import syntaxes
from longtown.agents.replies.calls import ARGUMENT_KEYS, CutOff, Tools, tool_name
from longtown.agents.replies.loose_json import (
    Unreadable,
    end_of_value,
    literal,
    parse_python,
    read_value,
    strict,
)
from longtown.agents.replies.syntaxes import MARKUP, looks_like_a_call

_NAME_KEYS = ("tool", "name", "tool_name", "function", "action", "recipient_name")
_LIST_KEYS = ("calls", "tool_calls", "actions", "tool_uses")
_REASON_KEYS = ("reason", "thought", "reasoning")
_NOT_ARGUMENTS = frozenset((*_REASON_KEYS, "type", "id"))
_MOST_PIECES = 200
_LONGEST_PYTHON = 8000
_NO_CALL = "it named no tool and arguments that could be read"

_OBJECT = r"""\{(?=\s*+(?:["'}]|\w{1,100}+\s*+:|\Z))"""
_PYTHON = r"(?<![\w.])[\w.]{1,100}+\("
_START = re.compile(rf"{syntaxes.HEAD.pattern}|(?P<object>{_OBJECT})|(?P<python>{_PYTHON})")
_LIST = re.compile(r"[\"'](?:calls|tool_calls|actions)[\"']\s*+:\s*+\[")
_BEFORE_OBJECT = re.compile(rf"(?:\s|{MARKUP.pattern}|json\b){{0,40}}+(?=\{{|\Z)")
_TAGGED = re.compile(
    "|".join(each.pattern for each in (syntaxes.PARAMETER, syntaxes.ELEMENT, syntaxes.CALL_END))
)
_SPACE = re.compile(r"\s*+")
_ITEM = re.compile(r"<item>([^<]*+)</item>")
_VALUE_END = re.compile(
    f"(?P<closed>{syntaxes.PARAMETER_END.pattern})"
    f"|{syntaxes.PARAMETER.pattern}|{syntaxes.CALL_END.pattern}"
)
_GEMMA = re.compile(
    r'(<\|"\|>|<escape>)(.*?)\1|"(?:[^"\\]|\\.)*+"|(?<=[{,])\s*+(\w++)(?=\s*+:)', re.DOTALL
)
_CODE = re.compile(r"""\s*+(?:\w{1,100}+\s*+=|["'\[{)]|\Z)""")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
_KEYWORD = re.compile(r"\s*+\w{1,100}+\s*+=")
_ALONE_AFTER = re.compile(r"[ \t)`*]*+(?:[\];<\n#]|,\s*+[\w.]*+(?:\(|\Z)|\.?\s*+\Z|\.\n)")


@dataclass(slots=True)
class Written:
    """Each call's arguments are still raw: an object, its text, or why it cannot be read."""

    calls: list[tuple[str, Any]] = field(default_factory=list)
    reason: str = ""
    cut: bool = False
    structured: bool = False  # It had the shape that we ask for, though perhaps with no calls.
    closing: int = 0  # So many of the calls end the text, with no prose between or after them.


def find_calls(text: str, tools: Tools, depth: int = 0) -> Written:
    """Raises `Unreadable` if a call was attempted and none can be made out."""
    text = text.replace(syntaxes.MINIMAX_PREFIX, "")
    written = _Scanner(text, tools, depth).scan()
    if not (written.calls or written.cut or written.structured) and looks_like_a_call(text, tools):
        raise Unreadable(_NO_CALL)
    if written.calls and all(isinstance(given, Unreadable) for _, given in written.calls):
        raise written.calls[0][1]
    return written


class _Scanner:
    def __init__(self, text: str, tools: Tools, depth: int) -> None:
        self.text, self.tools, self.depth = text, tools, depth
        self.written = Written()
        self.begin = 0  # The start of the call that is being read.
        self.read_to = 0  # The end of the last call.
        self.mentioned = False  # "I could use say(text='hi'), but" is neither a call nor words.

    def scan(self) -> Written:
        text, written = self.text, self.written
        position = pieces = 0
        while start := _START.search(text, position):
            position = start.end()
            if start["python"] and not self._may_be_python(start):
                continue
            if (pieces := pieces + 1) > _MOST_PIECES:
                if written.calls:
                    break
                raise Unreadable("it was far too long")
            known, self.begin = len(written.calls), start.start()
            read = self._object if start["object"] else self._after_head
            try:
                position = (self._python if start["python"] else read)(start)
            except CutOff:
                written.cut = True
                break
            if found := len(written.calls) - known:
                before = text[self.read_to : self.begin]
                written.closing = found + (0 if _has_prose(before) else written.closing)
                self.read_to = position
                if not known:
                    written.reason = written.reason or _words_of(before)
            elif written.structured:
                written.reason = written.reason or _words_of(text[: start.start()])
        if self.mentioned and not (written.calls or written.cut or written.structured):
            raise Unreadable("its call was in the middle of a sentence")
        if _has_prose(text[self.read_to :]):
            written.closing = 0
        return written

    def _object(self, start: re.Match[str]) -> int:
        text, written, at = self.text, self.written, start.start()
        end, named = end_of_value(text, at), self._tool_before(at)
        if end is None:
            if at and not (named or written.calls or looks_like_a_call(text, self.tools)):
                return len(text)
            if not (listed := _LIST.search(text, at)) or written.cut:
                raise CutOff
            written.cut = True
            return listed.end()
        known = len(written.calls)
        try:
            value = read_value(_from_gemma(text[at:end]))
        except Unreadable as why:
            if named or looks_like_a_call(text[at:end], self.tools):
                written.calls.append((named, why))
            return end
        if named and self._fits(value, named):
            written.calls.append((named, value))
            self.begin = max(self.read_to, text.rfind(named, 0, at))
            return end
        collect(value, self.tools, written, self.depth)
        if len(written.calls) == known and not written.structured and isinstance(value, dict):
            fitting = [name for name in self.tools if value and self._fits(value, name)]
            if fitting and len(self.tools) == 1:
                written.calls.append((fitting[0], value))
            elif (fitting and text[at + 1 : end].lstrip()[0] in "\"'") or any(
                isinstance(each, str) and each in self.tools for each in value.values()
            ):
                written.calls.append(("", Unreadable(_NO_CALL)))
        return end

    def _fits(self, value: Any, name: str) -> bool:
        return isinstance(value, dict) and value.keys() <= self.tools[name].parameters.keys()

    def _tool_before(self, at: int) -> str:
        """A server that drops special tokens leaves only a tool's name before its arguments."""
        before = MARKUP.sub(" ", self.text[max(self.read_to, at - 200) : at + 1])[:-1]
        line = re.split(r"[\n>]|[.!?] ", before.rstrip(" \n:"))[-1]
        name = tool_name(line.strip(" `*").removeprefix("function"))
        return name if name in self.tools else ""

    def _after_head(self, head: re.Match[str]) -> int:
        text, name = self.text, next(filter(None, head.groups()))
        at = _skip_space(text, head.end())
        if not _TAGGED.match(text, at) and (gap := _BEFORE_OBJECT.match(text, at)):
            if (end := end_of_value(text, gap.end())) is None:
                raise CutOff
            self.written.calls.append((name, _from_gemma(text[gap.end() : end])))
            return end
        args: dict[str, Any] = {}
        while not (closed := syntaxes.CALL_END.match(text, at)):
            if not (parameter := self._parameter(at)):
                closed = syntaxes.CALL_END.search(text, at)
                if not closed and text[at : at + 1] in "<":
                    raise CutOff
                self.written.calls.append((name, Unreadable("its arguments were not understood")))
                return closed.end() if closed else len(text)
            key, value, end = parameter
            args[key] = self._typed(name, key, value)
            at = _skip_space(text, end)
        self.written.calls.append((name, args))
        return closed.end()

    def _parameter(self, at: int) -> tuple[str, str, int] | None:
        """A tagged argument's name and text, and where it ends."""
        text = self.text
        if opening := syntaxes.PARAMETER.match(text, at):
            # Models leave out the closing tag before another parameter, or the end of the call.
            literal_end = text.find("]]>", at) if text.startswith("<![", opening.end()) else 0
            closing = _VALUE_END.search(text, max(opening.end(), literal_end))
            if literal_end < 0 or not closing:
                raise CutOff
            end = closing.end() if closing["closed"] else closing.start()
            return next(filter(None, opening.groups())), text[opening.end() : closing.start()], end
        if opening := syntaxes.ELEMENT.match(text, at):
            if (end := text.find(f"</{opening[1]}>", at)) < 0:
                raise CutOff
            return opening[1], text[opening.end() : end], end + len(opening[0]) + 1
        return None

    def _typed(self, name: str, key: str, text: str) -> Any:
        """Tags hold only text, so the tool's schema says what is a number or a list."""
        text = text.strip()
        if text.startswith("<![CDATA[") and text.endswith("]]>"):
            text = text[9:-3]
        tool = self.tools.get(tool_name(name))
        parameter = tool.parameters.get(key) if tool else None
        if parameter is None or parameter.schema["type"] == "string":
            return text
        if items := _ITEM.findall(text):
            return [item.strip() for item in items]
        value = strict(text)
        return text if value is None else value

    def _may_be_python(self, start: re.Match[str]) -> bool:
        text, at = self.text, start.start()
        if _python_name(start[0]) in self.tools:
            return bool(_CODE.match(text, start.end())) or self._stands_apart(at)
        in_list = text[at - 1 : at] == "[" and _CODE.match(text, start.end())
        return bool(in_list or _KEYWORD.match(text, start.end())) and self._stands_apart(at)

    def _stands_apart(self, at: int) -> bool:
        """Whether a list, a line or a sentence starts here."""
        before = self.text[max(self.read_to, at - 80) : at].removesuffix("print(")
        before = before.rstrip(" \t`*-,;")
        return not before or before[-1] in "\n[]>.!?:。"

    def _python(self, start: re.Match[str]) -> int:
        text, name = self.text, _python_name(start[0])
        is_code = bool(_CODE.match(text, start.end()))
        end = end_of_value(text, start.end() - 1, len(text) if is_code else start.end() + 1000)
        if end is None:
            if is_code or text.endswith("[", 0, start.start()):
                raise CutOff
            return start.end()
        alone = self._stands_apart(start.start()) and _ALONE_AFTER.match(text, end)
        if alone:
            try:
                given: Any = self._python_arguments(name, text[start.end() - 1 : end])
            except Unreadable as why:
                given = why
            self.written.calls.append((name, given))
        self.mentioned |= is_code and name in self.tools
        return end if is_code or alone else start.end()

    def _python_arguments(self, name: str, text: str) -> dict[str, Any]:
        if len(text) > _LONGEST_PYTHON:
            raise Unreadable("it was too long")
        text = _STRING.sub(lambda string: string[0].replace("\n", "\\n"), text)
        node = parse_python(f"call{text}").body
        order = self.tools[name].parameters if name in self.tools else ()
        if not isinstance(node, ast.Call) or any(not each.arg for each in node.keywords):
            raise Unreadable("it mixed tool calls with other code")
        values = [literal(arg) for arg in node.args]
        if len(values) == 1 and isinstance(values[0], dict):
            args = values[0]
        elif len(values) > len(order):
            raise Unreadable("its arguments had no names")
        else:
            args = dict(zip(order, values, strict=False))
        return args | {str(each.arg): literal(each.value) for each in node.keywords}


def _python_name(start: str) -> str:
    return tool_name(start[:-1].removesuffix(".call"))


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _has_prose(text: str) -> bool:
    return bool(re.search(r"\w", MARKUP.sub("", text).replace("print(", "")))


def _words_of(text: str) -> str:
    words = MARKUP.split(text.removeprefix(">>>").removeprefix("all\n"), maxsplit=1)[0]
    return words.removesuffix("print(").strip(" \n[")


def _from_gemma(text: str) -> str:
    """Gemma leaves its keys bare, and puts a special token in place of each quote."""
    if '<|"|>' not in text and "<escape>" not in text:
        return text
    return _GEMMA.sub(
        lambda m: json.dumps(m[2]) if m[1] else json.dumps(m[3]) if m[3] else m[0], text
    )


def collect(value: Any, tools: Tools, into: Written, depth: int = 0) -> None:
    """Add the calls that a JSON value holds."""
    if depth > 4:
        return
    if isinstance(value, list):
        for item in value[:_MOST_PIECES]:
            collect(item, tools, into, depth + 1)
    elif isinstance(value, str) and depth:
        if value in tools:
            into.calls.append((value, {}))
        else:
            into.calls.extend(_Scanner(value, tools, depth + 1).scan().calls)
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
