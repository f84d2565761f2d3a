"""Counting tokens without a tokenizer, so that a prompt is the same whichever model reads it."""

from typing import Any

BYTES_PER_TOKEN = 4
# Real tokenizers need up to a third more than our count, on numbers, names and JSON.
HEADROOM = 4 / 3
_PER_MESSAGE = 4
_PER_CALL = 12
_PER_IMAGE = 300


def tokens_in(text: str) -> int:
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // BYTES_PER_TOKEN)


def tokens_in_messages(messages: list[dict[str, Any]]) -> int:
    total = 0
    for message in messages:
        content = message.get("content") or ""
        if isinstance(content, str):
            total += tokens_in(content)
        else:
            total += sum(tokens_in(p["text"]) if "text" in p else _PER_IMAGE for p in content)
        for call in message.get("tool_calls") or ():
            total += _PER_CALL + tokens_in(str(call["function"].get("arguments")))
    return total + _PER_MESSAGE * len(messages)
