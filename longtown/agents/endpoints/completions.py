"""A real model's reply, through litellm."""

from functools import cached_property, partial
from typing import Any

from longtown.agents.chat import ChatRequest, Message, Reply
from longtown.agents.endpoints.dialect import Dialect
from longtown.agents.endpoints.faults import Fault, Kind
from longtown.agents.endpoints.keys import without_sent_secrets
from longtown.agents.endpoints.litellm_setup import facts_about, load_litellm
from longtown.agents.endpoints.receipts import Receipt
from longtown.agents.endpoints.sending import Sender, Traffic
from longtown.agents.prices import cost_of, price_of
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.settings import ModelSettings, Price
from longtown.errors import BadInput, Paused
from longtown.world.inputs import Answer, ModelCall

# All that a provider may need back in the same turn.
_KEPT = ("content", "tool_calls", "reasoning_content", "thinking_blocks", "reasoning_items")
_KEPT_EXTRAS = ("thought_signatures", "reasoning_details")
_RECORDED_AS = {Kind.OVERFLOW: "overflow", Kind.FILTERED: "content_filter"}
_SERVER_FAILURES = ("error", "network_error", "insufficient_system_resource", "abort")
_USUAL_WINDOWS = (2048, 4096, 8192, 16384, 32768)
_LEAST_WINDOW = 256  # A count below this is a placeholder, not a measurement.


class LitellmProvider:
    instant = False

    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self._model = model
        self._sender = Sender(model, traffic)
        self._dialect = Dialect(model)

    @cached_property
    def _price(self) -> Price | None:
        return price_of(self._model)

    async def complete(self, request: ChatRequest) -> Answer:
        while True:
            params = self._dialect.params(request)
            try:
                return await self._sender.send(partial(self._ask, request, params), request.probing)
            except Fault as fault:
                if fault.kind is Kind.REJECTED and self._dialect.adapt(fault, params):
                    continue
                if fault.kind in _RECORDED_AS:
                    return Answer(Reply(message={}, finish=_RECORDED_AS[fault.kind]))
                why = self._sender.describe(fault)
                if request.probing and fault.kind is Kind.REJECTED:
                    return Answer(Reply(message={"content": why}, finish="rejected"))
                wrong_from_the_start = request.probing and fault.kind is not Kind.QUOTA
                raise (BadInput if wrong_from_the_start else Paused)(why) from None

    async def _ask(self, request: ChatRequest, params: dict[str, Any]) -> Answer:
        arguments = self._dialect.arguments(request, params) | self._sender.address()
        receipt = Receipt()
        response = await load_litellm().acompletion(**arguments | {"logger_fn": receipt.overhear})
        if not response.choices:
            raise Fault(Kind.PASSING, "its reply had no choices")
        choice = response.choices[0].model_dump(exclude_none=True)
        reply = Reply(message=self._kept(choice["message"]), finish=_finish_of(choice))
        call = ModelCall(self._model.name, request.messages, request.form.tools, params)
        receipt.fill_in(call, response)
        usage = response.usage.model_dump(exclude_none=True) if "usage" in response else {}
        self._bill(call, request, reply, usage, response._hidden_params.get("response_cost"))
        if usage.get("completion_tokens", 0) >= request.max_tokens and reply["finish"] == "stop":
            reply["finish"] = "length"
        if request.probing:
            reply["thinks"] = self._thinks(reply["message"], usage)
        elif _cut_in_silence(usage.get("prompt_tokens", 0), request):
            reply["finish"] = "overflow"
        return Answer(reply, call)

    def _kept(self, message: dict[str, Any]) -> Message:
        kept = {name: message[name] for name in _KEPT if message.get(name)}
        extras = message.get("provider_specific_fields", {})
        if signatures := {name: extras[name] for name in _KEPT_EXTRAS if extras.get(name)}:
            kept["provider_specific_fields"] = signatures
        for call in kept.get("tool_calls", ()):
            call.pop("index", None)
        cleaned: Message = without_sent_secrets(kept)
        return cleaned

    def _bill(
        self, call: ModelCall, request: ChatRequest, reply: Reply, usage: Any, listed: float | None
    ) -> None:
        """Where the server counts nothing we estimate, or a budget would never be reached."""
        details = usage.get("prompt_tokens_details", {})
        call.prompt_tokens = usage.get("prompt_tokens") or (
            request.form.tokens + tokens_in_messages(request.messages)
        )
        call.completion_tokens = usage.get("completion_tokens") or (
            tokens_in_messages([reply["message"]])
        )
        call.cached_tokens = details.get("cached_tokens", 0)
        written = usage.get("cache_creation_input_tokens", 0)
        if listed and usage.get("prompt_tokens") and not self._model.price:
            call.cost_usd = listed
        else:
            call.cost_usd = cost_of(
                self._price, call.prompt_tokens, call.completion_tokens, call.cached_tokens, written
            )

    def _thinks(self, message: Message, usage: Any) -> bool:
        return bool(
            message.get("reasoning_content")
            or "think>" in str(message.get("content"))
            or usage.get("completion_tokens_details", {}).get("reasoning_tokens")
            or facts_about(self._model.name).get("supports_reasoning")
        )


def _finish_of(choice: dict[str, Any]) -> str:
    """litellm calls every reason that it does not know "stop", and keeps the original aside."""
    extras = choice["message"].get("provider_specific_fields", {})
    aside = choice.get("provider_specific_fields", {}).get("native_finish_reason")
    original = str(aside or extras.get("stop_reason")).casefold()
    if original in _SERVER_FAILURES:
        raise Fault(Kind.PASSING, f"its reply ended in {original}")
    if original == "refusal" or extras.get("refusal") or choice["message"].get("refusal"):
        return "refusal"
    if "malformed" in original:
        return "malformed"
    finish = choice.get("finish_reason")
    return finish if finish in ("length", "content_filter") else "stop"


def _cut_in_silence(reported: int, request: ChatRequest) -> bool:
    """Whether the server read fewer tokens than any tokenizer would make of the prompt.

    Some providers render tools in a third of the tokens of their JSON.
    """
    in_messages, in_tools = tokens_in_messages(request.messages), request.form.tokens
    filled_a_window = reported in _USUAL_WINDOWS and reported < 0.9 * (in_messages + in_tools)
    return filled_a_window or _LEAST_WINDOW <= reported < 0.65 * in_messages + 0.3 * in_tools
