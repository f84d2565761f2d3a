"""An open turn as text: whole, or without what its player has already been shown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from longtown.agents.open_turn import REFLECT, OpenTurn
from longtown.world.signatures import signature
from longtown.world.text import digest

# Lines such as "- read_paper(title) Read a paper.", in which a prompt lists further tools.
_TOOL_LINES = re.compile(r"(?:^- [a-z_]\w*\(.*\n?)+", re.MULTILINE)


@dataclass
class Shown:
    """What a player has seen so far. Texts are kept as digests."""

    turn: str = ""
    system: list[str] = field(default_factory=list)  # The paragraphs of the last system prompt,
    opening: list[str] = field(default_factory=list)  # and of the last turn's first message.
    offered: list[str] = field(default_factory=list)  # The names of the tools last offered.
    described: dict[str, str] = field(default_factory=dict)  # Every tool so far, by name.
    told: list[str] = field(default_factory=list)  # Results that were shown before the next turn.

    def after(self, turn: OpenTurn) -> "Shown":
        if turn.purpose == "reflection":
            return replace(self, turn=turn.id)
        tools = _tool_lines(turn)
        listed = (_TOOL_LINES.findall(_content(m)) for m in turn.messages[1:] if m["content"])
        lines = [line for blocks in listed for block in blocks for line in block.splitlines()]
        described = tools | {_name_in(line): line for line in lines}
        return Shown(
            turn.id,
            [*map(digest, _paragraphs(turn.messages[0]))],
            [*map(digest, _paragraphs(turn.messages[1]))],
            [*tools],
            self.described | {name: digest(line) for name, line in described.items()},
        )


def turn_text(turn: OpenTurn, results: Iterable[Mapping[str, Any]], shown: Shown) -> str:
    """`results` are those of the last move. A prompt does not always repeat them."""
    heading = f"== {turn.name}, {turn.time}: {turn.purpose}"
    heading += f", step {turn.step + 1} ==" if turn.step else " =="
    if turn.purpose == "reflection":
        how = f"Give that object as the arguments of one call, of the tool {REFLECT}."
        return _joined(results_text(results), heading, _content(turn.messages[0]), how)
    system, opening, *later = turn.messages
    parts = [each for each in _paragraphs(system) if digest(each) not in shown.system]
    parts.append(_tools_text(turn, shown))
    if later and shown.turn:
        last_said = max(n for n, each in enumerate(later) if each["role"] == "assistant")
        parts += _conversation(later[last_said:], with_own_words=False)
    else:
        *paragraphs, question = _paragraphs(opening)
        # The same thing can happen twice, and is news again.
        parts += [
            _without_told(each, shown)
            for each in paragraphs
            if digest(each) not in shown.opening or any(item in each for item in turn.news)
        ]
        parts += [question, *_conversation(later, with_own_words=True)]
    text = _TOOL_LINES.sub(lambda found: _abridged(found[0], shown), _joined(*parts))
    untold = [] if later else [each for each in results if each["text"] not in text]
    return _joined(results_text(untold), heading, text)


def results_text(results: Iterable[Mapping[str, Any]]) -> str:
    return "\n".join(
        _result_line(each["tool"], ("" if each["ok"] else "Refused: ") + (each["text"] or "Done."))
        for each in results
    )


def _without_told(paragraph: str, shown: Shown) -> str:
    """The news repeats the results of an agent's own calls."""
    heading, *lines = paragraph.split("\n")
    kept = [line for line in lines if digest(line.removeprefix("- ")) not in shown.told]
    return "\n".join([heading, *kept]) if kept or not lines else ""


def _result_line(tool: str, text: str) -> str:
    return f"{tool}: " + "\n  ".join(text.splitlines())


def _conversation(messages: list[dict[str, Any]], with_own_words: bool) -> list[str]:
    parts, tools = [], {}
    for message in messages:
        if message["role"] == "assistant":
            tools = {call["id"]: call["function"] for call in message.get("tool_calls", ())}
            if with_own_words:
                parts += [f"You called: {f['name']} {f['arguments']}" for f in tools.values()]
        elif message["role"] == "tool":
            parts.append(f"{tools[message['tool_call_id']]['name']}: {_content(message)}")
        else:
            parts.append(_content(message))
    return parts


def _tools_text(turn: OpenTurn, shown: Shown) -> str:
    tools = _tool_lines(turn)
    new = [name for name, line in tools.items() if shown.described.get(name) != digest(line)]
    back = [name for name in tools if name not in shown.offered and name not in new]
    gone = [name for name in shown.offered if name not in tools]
    heading = "New tools:" if shown.offered else "Your tools (? marks an optional argument):"
    lines = [heading, *(tools[name] for name in new)] if new else []
    lines += [f"Offered again: {', '.join(back)}."] * bool(back)
    lines += [f"No longer offered: {', '.join(gone)}."] * bool(gone)
    return "\n".join(lines)


def _abridged(listing: str, shown: Shown) -> str:
    """Tools that have been described before are only named."""
    lines = listing.splitlines()
    known = [line for line in lines if shown.described.get(_name_in(line)) == digest(line)]
    kept = [line for line in lines if line not in known]
    kept += [f"- As before: {', '.join(map(_name_in, known))}."] * bool(known)
    return "\n".join(kept) + "\n" * listing.endswith("\n")


def _name_in(line: str) -> str:
    return line[2:].partition("(")[0]


def _tool_lines(turn: OpenTurn) -> dict[str, str]:
    lines = {}
    for function in (tool["function"] for tool in turn.tools):
        arguments = function["parameters"]["properties"].items()
        notes = [f"{name}: {a['description']}" for name, a in arguments if "description" in a]
        about = f" ({'; '.join(notes)})" if notes else ""
        usage = signature(function["name"], function["parameters"], limits=True)
        lines[function["name"]] = f"- {usage} {function['description']}{about}"
    return lines


def _content(message: Mapping[str, Any]) -> str:
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n\n".join(part.get("text", "(A picture, which --json gives.)") for part in content)


def _paragraphs(message: Mapping[str, Any]) -> list[str]:
    return _content(message).split("\n\n")


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
