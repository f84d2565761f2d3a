"""From a recorded reply to the calls that it means, or to what was wrong with it."""

import re
from dataclasses import dataclass, field
from typing import Any

from longtown.agents.chat import Reply
from longtown.agents.replies.calls import CutOff, Tools, read_arguments, tool_name
from longtown.agents.replies.loose_json import Unreadable, read_value, split_values, strict
from longtown.agents.replies.syntaxes import (
    CALL_MARKUP,
    MARKUP,
    THOUGHT_END,
    THOUGHT_MESSAGE,
    THOUGHT_START,
)
from longtown.agents.replies.written_calls import Written, collect, find_calls
from longtown.world.inputs import Call
from longtown.world.text import clean_json, clean_text, one_line
from longtown.world.tools import Tool

MAX_CHARACTERS = 100_000
MAX_CALLS = 32
_LONGEST_REASON = 1000
_MAY_HOLD_THOUGHT = re.compile(r"[<\[◁]")
_CITATION = re.compile(r"\[(\d{1,18})\]")
_EMPTY = "it was empty"
_TROUBLE_OF_FINISH = {"refusal": "refused", "content_filter": "filtered", "rejected": "rejected"}


@dataclass(slots=True)
class Reading:
    calls: list[Call] = field(default_factory=list)
    words: str = ""
    cited: tuple[int, ...] = ()
    troubles: list[str] = field(default_factory=list)
    problem: str = ""  # Why none of it can be used, in words for the model.
    # For each call, the provider's own record of it, if it came as a native call.
    native: list[dict[str, Any]] = field(default_factory=list)

    def note(self, trouble: str) -> None:
        if trouble not in self.troubles:
            self.troubles.append(trouble)


def read_turn(reply: Reply, tools: Tools, *, in_json: bool, may_be_empty: bool) -> Reading:
    """Never raises, and never returns a call that was cut off."""
    reading = Reading()
    try:
        text, thought = _text_of(reply, reading)
        cut = reply["finish"] == "length"
        if native := reply["message"].get("tool_calls"):
            reading.words = text
            _read_native(native, tools, cut, reading)
        elif text:
            _read_written(text, tools, cut, in_json, reading)
        elif cut:
            raise CutOff
        elif not _read_thought(thought, tools, reading) and not may_be_empty:
            raise Unreadable(_EMPTY)
        if reading.calls and all(call.problem for call in reading.calls):
            raise Unreadable(reading.calls[0].problem)
        if "truncated" in reading.troubles and not reading.calls:
            raise CutOff
    except Unreadable as why:
        return _unusable(reading, why)
    words = reading.words or reply["message"].get("reasoning_content") or ""
    reading.words = clean_text(words[:_LONGEST_REASON])
    return reading


def read_reflection(reply: Reply, shown: set[int]) -> Reading:
    """A reflection must cite at least one of the episodes shown; other numbers are dropped."""
    reading = Reading()
    try:
        text, _ = _text_of(reply, reading)
        value = strict(text)
        if not isinstance(value, dict):
            reading.note("repaired")
            closed, unclosed = split_values(text)
            if unclosed or reply["finish"] == "length":
                raise CutOff
            in_words = {"reflection": text, "episodes": _CITATION.findall(text)}
            value = read_value(closed[0]) if closed else in_words
        words = value.get("reflection") if isinstance(value, dict) else None
        if not isinstance(words, str) or not words.strip():
            raise Unreadable("it held no reflection")
        numbers = re.findall(r"\d{1,18}", str(clean_json(value.get("episodes"))))
        reading.cited = tuple(sorted(shown.intersection(map(int, numbers))))
        if not reading.cited:
            raise Unreadable("it cited none of the numbered episodes")
    except Unreadable as why:
        return _unusable(reading, why)
    reading.words = clean_text(words.strip())
    return reading


def answer_in(reply: Reply) -> tuple[str | None, str | None]:
    """A reply in plain words, without its thinking; or else what was wrong with it."""
    try:
        text, _ = _text_of(reply, Reading())
        if reply["finish"] == "length":
            raise CutOff
    except Unreadable as why:
        return None, _TROUBLE_OF_FINISH.get(reply["finish"], str(why))
    return (text, None) if text else (None, reply.get("error", _EMPTY))


def reasoning_in(reply: Reply) -> str:
    """The model's thinking, whether the provider set it apart or left it in the content."""
    message = reply.get("message") or {}
    try:
        _, thought = _text_of({"message": message, "finish": "stop"}, Reading())
    except CutOff:
        thought = message["content"]
    except Unreadable:
        thought = message.get("reasoning_content") or ""
    blocks = (block.get("thinking") or "" for block in message.get("thinking_blocks") or ())
    return THOUGHT_START.sub("", thought).strip() or "\n".join(blocks).strip()


def _unusable(reading: Reading, why: Unreadable) -> Reading:
    troubles = [trouble for trouble in reading.troubles if trouble in _TROUBLE_OF_FINISH.values()]
    return Reading(
        troubles=["truncated"] if isinstance(why, CutOff) else troubles, problem=str(why)
    )


def _text_of(reply: Reply, reading: Reading) -> tuple[str, str]:
    """The reply's content without its thinking, and its thinking."""
    if trouble := _TROUBLE_OF_FINISH.get(reply["finish"]):
        reading.note(trouble)
        raise Unreadable("it held no answer")
    if reply["finish"] == "malformed":
        raise Unreadable("its tool call was malformed")
    if reply.get("repaired"):
        reading.note("repaired")
    message = reply["message"]
    text: str = (message.get("content") or "").strip()
    thought: str = (message.get("reasoning_content") or "")[-MAX_CHARACTERS:]
    if len(text) > MAX_CHARACTERS:
        raise Unreadable("it was far too long")
    if not _MAY_HOLD_THOUGHT.search(text) or strict(text) is not None:
        return text, thought
    *thoughts, rest = THOUGHT_END.split(text)
    thoughts += THOUGHT_MESSAGE.findall(rest)
    said, *unfinished = THOUGHT_START.split(THOUGHT_MESSAGE.sub("", rest), maxsplit=1)
    if said == text:
        return text, thought
    if not MARKUP.sub("", said).strip():
        said = ""
        if unfinished and not message.get("tool_calls") and not CALL_MARKUP.search(unfinished[0]):
            raise CutOff
    reading.note("repaired")
    return said.strip(), "\n".join([thought, *thoughts, *unfinished])


def _read_thought(thought: str, tools: Tools, reading: Reading) -> bool:
    """Some servers leave a call in the thinking. It counts only if nothing comes after it."""
    marked = bool(CALL_MARKUP.search(thought))
    try:
        written = find_calls(thought, tools)
    except Unreadable:
        if marked:
            raise
        return False
    if written.cut or not written.closing:
        if marked:
            raise Unreadable("it made its call only in its thinking")
        return False
    reading.note("repaired")
    reading.words = written.reason
    for name, given in written.calls[-written.closing :][:MAX_CALLS]:
        _add(name, given, tools, reading)
    return True


def _read_native(native: list[dict[str, Any]], tools: Tools, cut: bool, reading: Reading) -> None:
    if cut:
        # Some servers close a call that the limit cut short, so the last one cannot be trusted.
        reading.note("truncated")
        native = native[:-1]
    for record in native[:MAX_CALLS]:
        function = record.get("function") or {}
        name, given = function.get("name") or "", function.get("arguments")
        if isinstance(given, str) and len(given) > MAX_CHARACTERS:
            raise Unreadable("it was far too long")
        value = strict(given) if isinstance(given, str) else None
        if isinstance(value, dict) and _is_plain(value, tools.get(name)):
            reading.calls.append(Call(name, value))
            reading.native.append(record)
            continue
        if not isinstance(value, dict):
            reading.note("repaired")
            value = given
        _add(name, value, tools, reading)
        reading.native += [record] * (len(reading.calls) - len(reading.native))


def _is_plain(args: dict[str, Any], tool: Tool | None) -> bool:
    """Whether there is nothing to repair or clean, as in most calls. It only saves time."""
    if tool is None:
        return False
    for key, value in args.items():
        if type(value) is str:
            plain = value.isprintable() and value[:1] != "["
        else:
            plain = type(value) is int and value.bit_length() < 64
        if not plain or key not in tool.parameters:
            return False
    return True


def _read_written(text: str, tools: Tools, cut: bool, in_json: bool, reading: Reading) -> None:
    written = Written()
    value = strict(text)
    collect(value, tools, written)
    as_asked = in_json and isinstance(value, dict) and "calls" in value
    if not (written.calls or written.structured):
        as_asked = False
        written = find_calls(value if isinstance(value, str) else text, tools)
    attempted = written.calls or written.structured
    if written.cut or (cut and not attempted):
        reading.note("truncated")
    elif attempted and not as_asked:
        reading.note("repaired")
    reading.words = written.reason if attempted else text
    for name, given in written.calls[:MAX_CALLS]:
        _add(name, given, tools, reading)


def _add(written: str, given: Any, tools: Tools, reading: Reading) -> None:
    name = written if written in tools else clean_text(tool_name(written))
    try:
        meant = read_arguments(given, tools.get(name))
    except CutOff:
        reading.note("truncated")
    except Unreadable as why:
        problem = f"the call of {one_line(name, 40)} could not be read: {why}"
        reading.calls.append(Call(name, problem=problem))
    else:
        if name != written or meant != [given]:
            reading.note("repaired")
        problem = "" if name else "a call named no tool"
        reading.calls += [Call(name, clean_json(args), problem=problem) for args in meant]
