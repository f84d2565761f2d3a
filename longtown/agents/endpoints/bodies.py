"""What a server's own JSON says, where litellm drops it or fails on it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from longtown.agents.chat import Reply

Body = dict[str, Any]
_DEEPEST = 12


class Usage(NamedTuple):
    """`prompt` includes the tokens read from the provider's cache and those written to it."""

    prompt: int = 0
    completion: int = 0
    cached: int = 0
    written: int = 0
    reasoning: int = 0
    unlisted: int = 0  # Thinking that only the total shows. `completion` includes it.


def body_of(raw: object) -> Body:
    """Empty unless it is a JSON object. Gemini wraps some errors in a list."""
    if isinstance(raw, str | bytes):
        try:
            raw = orjson.loads(raw)
        except orjson.JSONDecodeError:
            return {}
    if isinstance(raw, list) and raw:
        raw = raw[0]
    return raw if isinstance(raw, dict) else {}


def values_of(value: Any, *names: str, depth: int = _DEEPEST) -> Iterator[Any]:
    """The value of every field with one of these names, however deep, in the order written."""
    if depth and isinstance(value, dict):
        for name, inner in value.items():
            if name in names:
                yield inner
            yield from values_of(inner, *names, depth=depth - 1)
    elif depth and isinstance(value, list):
        for inner in value:
            yield from values_of(inner, *names, depth=depth - 1)


def texts_of(value: Any, *names: str) -> list[str]:
    return [text for text in values_of(value, *names) if isinstance(text, str) and text.strip()]


def complaint_in(body: Body) -> str:
    """The server's own words for what went wrong. A gateway quotes its upstream's in `raw`."""
    texts = texts_of(body, "message", "msg", "status_msg", "detail", "error", "raw")
    return ": ".join(dict.fromkeys(complaint_in(body_of(text)) or text for text in texts[:2]))


def usage_in(body: Body) -> Usage:
    """In the formats of OpenAI's two APIs, Anthropic, Gemini and Ollama."""
    usage = body.get("usage") or body.get("usageMetadata") or body

    def count(*names: str) -> int:
        return next((n for n in values_of(usage, *names, depth=2) if type(n) is int and n > 0), 0)

    read, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
    prompt = count("prompt_tokens", "promptTokenCount", "prompt_eval_count")
    completion = count("completion_tokens", "output_tokens", "candidatesTokenCount", "eval_count")
    unlisted = max(count("total_tokens") - prompt - completion, 0) if prompt else 0
    return Usage(
        prompt or count("input_tokens") + read + written,
        completion + count("thoughtsTokenCount") + unlisted,
        count("cached_tokens", "cachedContentTokenCount") or read,
        written,
        count("reasoning_tokens", "thoughtsTokenCount") or unlisted,
        unlisted,
    )


def cost_in(body: Body) -> float | None:
    """OpenRouter's. With the user's own key at the provider, `cost` is only its fee."""
    usage = body.get("usage")
    if not isinstance(usage, dict) or type(usage.get("cost")) not in (int, float):
        return None
    upstream = values_of(usage, "upstream_inference_cost") if usage.get("is_byok") else ()
    return float(max(usage["cost"] + sum(n for n in upstream if type(n) in (int, float)), 0))


def is_refusal(body: Body) -> bool:
    """Of OpenAI's Responses API."""
    return bool(texts_of(body.get("output"), "refusal"))


def salvaged(body: Body) -> Reply | None:
    """The model's reply in a body that litellm raised on. None if the server failed instead."""
    if body.get("error"):
        return None
    for reason in texts_of(body.get("candidates"), "finishReason"):
        if "MALFORMED" in reason:
            return Reply(message={}, finish="malformed", error=reason)
    if body.get("status") == "completed" and isinstance(body.get("output"), list):
        return Reply(message={}, finish="refusal" if is_refusal(body) else "stop")
    match body.get("choices"):
        case [{"message": {"content": list(parts)} as message} as choice, *_]:
            finish = choice.get("finish_reason")
            if finish in ("stop", "tool_calls", "length", "content_filter", None):
                finish = finish if finish in ("length", "content_filter") else "stop"
                return Reply(message=message | _joined(parts), finish=finish, repaired=True)
    return None


def _joined(parts: list[Any]) -> dict[str, str]:
    """Mistral's reasoning models answer in thinking parts and text parts."""
    said = {"content": "", "reasoning_content": ""}
    for part in parts:
        thinks = isinstance(part, dict) and part.get("type") in ("thinking", "reasoning")
        texts = [part] if isinstance(part, str) else texts_of(part, "text", "thinking")
        said["reasoning_content" if thinks else "content"] += "".join(texts)
    return {name: text for name, text in said.items() if text or name == "content"}
