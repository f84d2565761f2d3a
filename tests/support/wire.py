"""Requests and replies of the loopback model server, in either wire format."""

import json
import random
import re
import time
import zlib
from dataclasses import dataclass, field
from typing import Any

_WORDS = ("rain", "bread", "harbour", "promise", "lantern", "ledger", "garden", "bell")
_SIGNATURE = re.compile(r"^- (\w+)\((?:\w+\?[^,)]*(?:, )?)*\)", re.MULTILINE)


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


@dataclass
class Asked:
    path: str
    body: dict[str, Any]
    key: str
    digest: str  # Of the request's bytes.
    headers: dict[str, str] = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)

    @property
    def anthropic(self) -> bool:
        return self.path.endswith("/messages")

    @property
    def text(self) -> str:
        """All that the system and the user said."""
        said = [m["content"] for m in self.body["messages"] if m["role"] in ("system", "user")]
        return "\n".join(filter(None, map(_text_of, [self.body.get("system"), *said])))

    @property
    def step(self) -> int:
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def is_probe(self) -> bool:
        return "messages" in self.body and "connection test" in self.text

    @property
    def is_canary(self) -> bool:
        return "messages" in self.body and "the one word 'ready'" in self.text

    @property
    def is_turn(self) -> bool:
        return not (self.is_probe or self.is_canary)

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        """Each tool's schema, whether it is offered natively or in the response format."""
        if self.anthropic:
            return {tool["name"]: tool["input_schema"] for tool in self.body.get("tools", ())}
        if "response_format" in self.body:
            schema = self.body["response_format"]["json_schema"]["schema"]["properties"]
            options = schema["calls"]["items"]["anyOf"] if "calls" in schema else ()
            return {o["properties"]["tool"]["enum"][0]: o["properties"]["args"] for o in options}
        functions = [tool["function"] for tool in self.body.get("tools", ())]
        return {function["name"]: function["parameters"] for function in functions}

    @property
    def tokens(self) -> int:
        parts = [self.body.get(part, "") for part in ("system", "messages", "tools", "input")]
        return len(json.dumps(parts)) // 4


@dataclass
class Said:
    """A call's arguments go out as they are given, so a string can be malformed."""

    text: str | None = None
    calls: list[tuple[str, Any]] = field(default_factory=list)
    finish: str | None = None
    thinking: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)  # Replaces fields of an OpenAI message.
    usage: dict[str, Any] | None = None  # Replaces the counts; empty leaves them out.
    envelope: dict[str, Any] = field(default_factory=dict)  # Replaces fields such as the id.

    def on_the_wire(self, asked: Asked) -> dict[str, Any]:
        ids = [f"call_{asked.digest[:8]}_{index}" for index in range(len(self.calls))]
        written = len(json.dumps([self.text, self.calls])) // 4
        body = self._anthropic(ids) if asked.anthropic else self._openai(ids)
        body |= {"id": f"reply-{asked.digest[:8]}", "model": f"{asked.body['model']}-0613"}
        body |= self.envelope
        names = ("input", "output") if asked.anthropic else ("prompt", "completion")
        usage = {f"{names[0]}_tokens": asked.tokens, f"{names[1]}_tokens": written}
        return body if self.usage == {} else body | {"usage": usage | (self.usage or {})}

    def _openai(self, ids: list[str]) -> dict[str, Any]:
        message: dict[str, Any] = {"role": "assistant", "content": self.text}
        for id, (name, args) in zip(ids, self.calls, strict=True):
            text = json.dumps(args) if isinstance(args, dict) else args
            call = {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
            message.setdefault("tool_calls", []).append(call)
        if self.thinking:
            message["reasoning_content"] = self.thinking
        finish = self.finish or ("tool_calls" if self.calls else "stop")
        choice = {"index": 0, "message": message | self.extra, "finish_reason": finish}
        return {"object": "chat.completion", "created": 0, "choices": [choice]}

    def _anthropic(self, ids: list[str]) -> dict[str, Any]:
        blocks: list[dict[str, Any]] = []
        if self.thinking:
            blocks.append({"type": "thinking", "thinking": self.thinking, "signature": "signed"})
        if self.text:
            blocks.append({"type": "text", "text": self.text})
        for id, (name, args) in zip(ids, self.calls, strict=True):
            blocks.append({"type": "tool_use", "id": id, "name": name, "input": args})
        stop = self.finish or ("tool_use" if self.calls else "end_turn")
        return {"type": "message", "role": "assistant", "content": blocks, "stop_reason": stop}


@dataclass(frozen=True)
class Fault:
    status: int = 0
    message: str = ""
    kind: str = "api_error"
    headers: dict[str, str] = field(default_factory=dict)
    raw: bytes = b""
    connection: str = ""  # "drop", "midway" or "hang".

    @classmethod
    def of_json(cls, status: int, body: Any) -> "Fault":
        return cls(status, raw=json.dumps(body).encode())

    def body(self) -> bytes:
        error = {"type": self.kind, "code": self.kind, "message": self.message}
        return self.raw or json.dumps({"type": "error", "error": error}).encode()


def improvise(asked: Asked) -> Said:
    """One or two calls with made-up arguments, then words that end the turn."""
    luck = random.Random(asked.text)
    if '"reflection"' in asked.text:
        cited = [int(number) for number in re.findall(r"^\[(\d+)\]", asked.text, re.MULTILINE)]
        return Said(json.dumps({"reflection": _sentence(luck), "episodes": cited[:2]}))
    in_json = '"calls"' in asked.text
    tools = asked.tools
    if in_json and not tools:
        tools = {name: {} for name in _SIGNATURE.findall(asked.text)}
    names = sorted(tools) if asked.step == 0 else []
    chosen = luck.sample(names, min(len(names), luck.randint(1, 2)))
    calls = [(name, _made_up(tools[name] | {"type": "object"}, luck)) for name in chosen]
    if in_json:
        written = [{"tool": name, "args": args} for name, args in calls]
        return Said(json.dumps({"reason": _sentence(luck), "calls": written}))
    return Said(_sentence(luck), calls)


def embeddings(asked: Asked) -> dict[str, Any]:
    """Bags of hashed words: texts that share words point the same way."""
    data = []
    for index, text in enumerate(asked.body["input"]):
        vector = [0.0] * 32
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(word.encode()) % 32] += 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    usage = {"prompt_tokens": asked.tokens, "total_tokens": asked.tokens}
    return {"object": "list", "model": asked.body["model"], "data": data, "usage": usage}


def _sentence(luck: random.Random) -> str:
    return f"I think of {luck.choice(_WORDS)} and {luck.choice(_WORDS)}."


def _made_up(schema: dict[str, Any], luck: random.Random) -> Any:
    if "enum" in schema:
        return luck.choice(schema["enum"])
    if schema["type"] == "object":
        required = schema.get("required", ())
        return {name: _made_up(schema["properties"][name], luck) for name in required}
    if schema["type"] == "array":
        return [_made_up(schema["items"], luck)]
    plain = {"integer": luck.randint(1, 3), "boolean": True, "string": _sentence(luck)}
    return plain[schema["type"]]
