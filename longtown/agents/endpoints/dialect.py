"""Putting one request in the terms that a particular model accepts."""

import logging
import re
from functools import cached_property
from typing import Any

from longtown.agents.chat import ChatRequest
from longtown.agents.endpoints.faults import Fault
from longtown.agents.endpoints.litellm_setup import facts_about
from longtown.agents.settings import ModelSettings

_OLLAMA_CONTEXT = 16_384  # Its default is smaller than a prompt, which it then cuts in silence.
_CACHE = {"cache_control": {"type": "ephemeral"}}
_UNSUPPORTED = re.compile(
    r"support|deprecated|unknown|unrecognized|not (allowed|permitted)|only be set|cannot both", re.I
)

logger = logging.getLogger("longtown")


class Dialect:
    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self._cap_name = "max_tokens"
        self._params = dict(model.params)
        if model.reasoning_effort:
            self._params["reasoning_effort"] = model.reasoning_effort
        if model.route.startswith("ollama"):
            self._params.setdefault("num_ctx", model.context_tokens or _OLLAMA_CONTEXT)

    @cached_property
    def _own_server(self) -> bool:
        """Whether it only imitates OpenAI, so that litellm knows nothing of the model."""
        model = self._model
        return model.route == "openai" and bool(model.api_base) and not facts_about(model.name)

    def params(self, request: ChatRequest) -> dict[str, Any]:
        return {self._cap_name: request.max_tokens} | self._params | request.form.params

    def arguments(self, request: ChatRequest, params: dict[str, Any]) -> dict[str, Any]:
        """litellm's arguments. It edits messages in place, so it gets copies."""
        messages = [dict(message) for message in request.messages]
        tools = list(request.form.tools)
        if self._model.route == "anthropic" or "claude" in self._model.name.casefold():
            # Other providers cache a repeated prefix unasked. Here it is tools, then system.
            if shared := request.form.shared_tools:
                tools[shared - 1] = tools[shared - 1] | _CACHE
            if messages[0]["role"] == "system" and not request.probing:
                messages[0]["content"] = [{"type": "text", "text": messages[0]["content"]} | _CACHE]
        arguments = params | {"messages": messages}
        if self._own_server and "reasoning_effort" in params:
            arguments["allowed_openai_params"] = ["reasoning_effort"]
        if tools and self._own_server:
            # The same bytes go out, without litellm rebuilding every schema for every call.
            arguments["extra_body"] = params.get("extra_body", {}) | {"tools": tools}
        elif tools:
            arguments["tools"] = tools
        return arguments

    def adapt(self, fault: Fault, sent: dict[str, Any]) -> bool:
        """Stop sending a parameter that the model does not take. False if that is not the cause."""
        if not _UNSUPPORTED.search(fault.cause):
            return False
        if "max_tokens" in sent and "max_completion_tokens" in fault.cause:
            self._cap_name = "max_completion_tokens"
            return True
        ours = (*self._model.params, "reasoning_effort")
        words = re.findall(r"\w+", fault.cause)
        named = [name for name in ours if name in sent and name in words]
        if not named:
            return False
        refused = min(named, key=words.index)
        if self._params.pop(refused, None) is not None:
            logger.warning("%s does not take %s, so it is left out.", self._model.name, refused)
        return True
