"""Providers' prompt caches: where a request's reusable prefixes end, and what would be billed."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import orjson

from longtown.agents.chat import Message
from longtown.agents.endpoints.litellm_setup import facts_about
from longtown.agents.prompts.tokens import tokens_in, tokens_in_messages
from longtown.agents.settings import ModelSettings
from longtown.world.inputs import ModelCall

_MARK = {"cache_control": {"type": "ephemeral"}}
_USUAL_MINIMUM = 1024
# Claude's, and the shortest that OpenAI states. Each use starts it again.
LIFETIME_SECONDS = 300
_OWN_PART = "\n\nYou are "


def needs_marks(model: ModelSettings) -> bool:
    """Claude caches only up to a mark. Other providers cache a repeated prefix unasked."""
    return model.provider == "anthropic" or "claude" in model.name.casefold()


def marked_tools(tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [*tools[:-1], *(last | _MARK for last in tools[-1:])]


def marked_system(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": part} | _MARK for part in _system_parts(text)]


def _system_parts(text: str) -> list[str]:
    """What every agent is told, and what is this agent's own."""
    common, start, own = text.rpartition(_OWN_PART)
    return [common, start + own] if common else [text]


@dataclass
class PromptCache:
    """One model's cache at its provider, followed from request to request."""

    minimum_tokens: int
    only_marked: bool
    # By prefix: when it was last used, and the batch of requests that wrote it.
    _held: dict[int, tuple[float, Hashable]] = field(default_factory=dict)

    @classmethod
    def of(cls, model: ModelSettings) -> Self:
        facts = {} if model.stands_in else facts_about(model.name)
        return cls(facts.get("prompt_cache_min_tokens", _USUAL_MINIMUM), needs_marks(model))

    def serve(self, call: ModelCall, seconds: float, batch: Hashable) -> tuple[int, int]:
        """The tokens read from the cache, and those written to it.

        Requests of one `batch` are in flight together, so none reads what another writes.
        """
        read = end = 0
        for prefix, tokens in self._prefixes(call):
            if tokens < self.minimum_tokens:
                continue
            used, writer = self._held.get(prefix, (-LIFETIME_SECONDS - 1.0, None))
            if seconds - used > LIFETIME_SECONDS:
                writer = batch
            elif writer != batch:
                read = tokens
            self._held[prefix], end = (seconds, writer), tokens
        return read, end - read

    def _prefixes(self, call: ModelCall) -> Iterator[tuple[int, int]]:
        """A hash of each prefix that can be cached, and its length."""
        first, *rest = call.messages
        parts: list[Message] = call.messages if not self.only_marked else []
        if first["role"] == "system":
            system = [{"content": part} for part in _system_parts(first["content"])]
            parts = system if self.only_marked else [*system, *rest]
        tools = orjson.dumps(call.tools)
        prefix, tokens = hash(tools), tokens_in(tools.decode()) if call.tools else 0
        yield prefix, tokens
        for part in parts:
            prefix, tokens = hash((prefix, orjson.dumps(part))), tokens + tokens_in_messages([part])
            yield prefix, min(tokens, call.prompt_tokens)
