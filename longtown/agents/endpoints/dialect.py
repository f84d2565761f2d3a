"""Putting one request in the terms that a particular model accepts."""

import logging
import re
from functools import cached_property
from typing import Any

from longtown.agents.caching import marked_system, marked_tools, needs_marks
from longtown.agents.chat import ChatRequest, Message
from longtown.agents.endpoints.faults import Fault
from longtown.agents.endpoints.litellm_setup import facts_about
from longtown.agents.settings import ModelSettings

_OLLAMA_CONTEXT = 16_384  # Its default is smaller than a prompt, which it then cuts in silence.
_UNSUPPORTED = re.compile(
    r"support|deprecated|unknown|unrecognized|not (allowed|permitted)|only be set|cannot both", re.I
)

logger = logging.getLogger("longtown")


class Dialect:
    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self.version = 0  # It grows whenever `adapt` changes what is sent.
        self._cap_name = "max_tokens"
        self._marks = needs_marks(model)
        # Whether assistant messages must have `reasoning_content`, or must not. None: as it came.
        self._wants_reasoning: bool | None = None
        self._params = dict(model.params)
        if model.reasoning_effort:
            self._params["reasoning_effort"] = model.reasoning_effort
        if model.route.startswith("ollama"):
            self._params.setdefault("num_ctx", model.context_tokens or _OLLAMA_CONTEXT)

    @cached_property
    def _own_server(self) -> bool:
        """Whether it only imitates OpenAI, so that litellm knows nothing of the model."""
        model = self._model
        imitates = model.route == "openai" and model.api_base and "/responses/" not in model.name
        return bool(imitates) and not facts_about(model.name)

    @cached_property
    def may_use_responses_api(self) -> bool:
        """litellm chooses it by the model's name, and for some models by what is asked."""
        return self._model.provider in ("openai", "azure") and not self._own_server

    def params(self, request: ChatRequest) -> dict[str, Any]:
        return {self._cap_name: request.max_tokens} | self._params | request.form.params

    def arguments(self, request: ChatRequest, params: dict[str, Any]) -> dict[str, Any]:
        """litellm's arguments. It edits messages in place, so it gets copies."""
        messages = [self._as_sent(message) for message in request.messages]
        tools = list(request.form.tools)
        if self._marks:
            tools = marked_tools(tools)
            if messages[0]["role"] == "system":
                messages[0]["content"] = marked_system(messages[0]["content"])
        if self.may_use_responses_api:
            # The Responses API is strict unless told, and then requires every optional argument.
            tools = [tool | {"function": tool["function"] | {"strict": False}} for tool in tools]
        arguments = params | {"messages": messages}
        if self._own_server and "reasoning_effort" in params:
            arguments["allowed_openai_params"] = ["reasoning_effort"]
        if tools and self._own_server:
            # The same bytes go out, without litellm rebuilding every schema for every call.
            arguments["extra_body"] = params.get("extra_body", {}) | {"tools": tools}
        elif tools:
            arguments["tools"] = tools
        return arguments

    def adapt(self, fault: Fault, request: ChatRequest) -> None:
        """If the refusal names something that we can send differently, do so from now on."""
        sent, words = self.params(request), re.findall(r"\w+", fault.cause)
        unsupported = bool(_UNSUPPORTED.search(fault.cause))
        named = [name for name in self._params if name in words and name != "num_ctx"]
        if "reasoning_content" in words and self._wants_reasoning is None:
            self._wants_reasoning = not unsupported
        elif unsupported and "max_tokens" in sent and "max_completion_tokens" in words:
            self._cap_name = "max_completion_tokens"
        elif self._marks and ("cache_control" in words or {"content", "string"} <= set(words)):
            self._marks = False
            logger.warning("%s takes no cache marks, so they are left out.", self._model.name)
        elif unsupported and named:
            refused = min(named, key=words.index)
            del self._params[refused]
            logger.warning("%s does not take %s, so it is left out.", self._model.name, refused)
        else:
            return
        self.version += 1

    def _as_sent(self, message: Message) -> Message:
        """A copy, with the model's reasoning where its provider looks for it."""
        message = dict(message)
        if message["role"] != "assistant":
            return message
        extras = dict(message.pop("provider_specific_fields", {}))
        if "reasoning_details" in extras:  # OpenRouter's.
            message["reasoning_details"] = extras.pop("reasoning_details")
        if extras:
            message["provider_specific_fields"] = extras
        reasoning = message.pop("reasoning_content", None)
        wanted = reasoning is not None if self._wants_reasoning is None else self._wants_reasoning
        if wanted and (reasoning or "thinking_blocks" not in message):
            message["reasoning_content"] = reasoning or " "  # DeepSeek takes "" for a missing one.
        return message
