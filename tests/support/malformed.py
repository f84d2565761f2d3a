"""Seeded replies that are broken in the ways that models break them, and in many others."""

import json
import random
from collections.abc import Iterator
from typing import Any

from longtown.agents.chat import Reply
from longtown.agents.replies.echo import echo_native, json_message
from longtown.agents.replies.reading import read_reflection, read_turn
from longtown.world.text import canonical, clean_json
from tests.support.parlour import TOOLS

_CALLS = (
    ("say", {"text": 'It\'s {late} "now" \\ é'}),
    ("invite", {"guests": ["Bo", "Cy"], "hour": 19}),
    ("vote", {"choice": "yes"}),
    ("rest", {}),
)
_SHARDS = (
    *"{}[]\"',:\\\n()=\x00\ud800",
    *("<tool_call>", "</tool_call>", "<think>", "</think>", "```json", "```", "functions."),
    *("<function=say>", "</function>", "<parameter=text>", "<arg_key>", "<|channel|>", "say("),
    *("[TOOL_CALLS]", "null", "NaN", "1e999", "9" * 5000, "\\u0000", "\\ud800", "**x", "{1: 2}"),
    *('"calls":', '"tool":', '"args":', '"name": 7', '"reason": []', "[" * 2000, '{"a":' * 1500),
)


def _written(name: str, args: dict[str, Any], luck: random.Random) -> str:
    call = {luck.choice(("name", "tool")): name, luck.choice(("args", "parameters")): args}
    tags = "".join(f"<parameter={key}>{value}</parameter>" for key, value in args.items())
    keywords = ", ".join(f"{key}={value!r}" for key, value in args.items())
    return luck.choice(
        (
            json.dumps({"reason": "why not", "calls": [call, call]}),
            json.dumps({"reflection": "A day.", "episodes": [1, 2]}),
            f"Sure.\n```json\n{json.dumps(call)}\n```",
            f"<tool_call>{call!r}</tool_call>",
            f"<tool_call><function={name}>{tags}</function></tool_call>",
            f"[default_api.{name}({keywords})]",
            json.dumps(json.dumps(call)),
        )
    )


def _damaged(text: str, luck: random.Random) -> str:
    for _ in range(luck.randint(1, 3)):
        at = luck.randint(0, len(text))
        head, tail = text[:at], text[at:]
        shard = luck.choice(_SHARDS)
        text = luck.choice((head, tail, head + tail[1:], head + shard + tail, text + text[:300]))
    return text


def malformed_replies(seed: int, count: int) -> Iterator[Reply]:
    luck = random.Random(seed)
    for _ in range(count):
        name, args = luck.choice(_CALLS)
        message: dict[str, Any] = {"content": _damaged(_written(name, args, luck), luck)}
        if luck.random() < 0.5:
            encoded = luck.choice((json.dumps(args), repr(args), json.dumps(json.dumps(args))))
            function = {
                "name": luck.choice((name, name, name, _damaged(name, luck), None)),
                "arguments": luck.choice((*[_damaged(encoded, luck)] * 6, None, args, 7, [args])),
            }
            call = {"id": luck.choice(("", "same", None)), "function": function}
            message["tool_calls"] = [call] * luck.randint(1, 3)
        yield clean_json({"message": message, "finish": luck.choice((*["stop"] * 5, "length"))})


def digest_reply(reply: Reply) -> str:
    """Take a reply as far as a run does, and say what came of it. Raises if anything breaks."""
    canonical(read_reflection(reply, {1}).words)
    reading = read_turn(reply, TOOLS, in_json=False, may_be_empty=False)
    if reading.problem:
        canonical(reading.problem)
        return "told what was wrong"
    canonical(
        [echo_native(reply["message"], reading, 1), json_message(reading.words, reading.calls)]
    )
    return "read as calls" if reading.calls else "read as words"
