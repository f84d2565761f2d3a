"""The assistant message that goes back to the model in the next step of its turn."""

import re
from collections.abc import Sequence
from typing import Any

import orjson

from longtown.agents.chat import Message
from longtown.agents.replies.reading import Reading
from longtown.world.inputs import Call

# litellm makes up a random UUID for a call that has no id. Any other id may carry a signature.
_MADE_UP = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NOT_IN_A_NAME = re.compile(r"[^\w-]", re.ASCII)


def echo_native(said: Message, reading: Reading, step: int) -> Message:
    """The whole message, thinking and signatures included, with its calls as we read them.

    Providers refuse a history with a repeated id or with arguments that are not JSON.
    """
    calls: dict[str, dict[str, Any]] = {}
    for index, call in enumerate(reading.calls):
        record = reading.native[index] if reading.native else {}
        id = record.get("id")
        if not id or id in calls or _MADE_UP.fullmatch(id):
            id = f"c{step:04}{index:04}"  # Mistral wants exactly nine letters and digits.
        name = _NOT_IN_A_NAME.sub("_", call.tool)[:64] or "unnamed"
        function = {"name": name, "arguments": orjson.dumps(call.args).decode()}
        calls[id] = record | {"id": id, "type": "function", "function": function}
    content = said.get("content") if reading.native else reading.words
    return said | {"role": "assistant", "content": content or None, "tool_calls": [*calls.values()]}


def json_message(reason: str, calls: Sequence[Call]) -> Message:
    """A reply as the modes without native tools ask for it."""
    written = [{"tool": call.tool, "args": call.args} for call in calls]
    content = orjson.dumps({"reason": reason, "calls": written}).decode()
    return {"role": "assistant", "content": content}
