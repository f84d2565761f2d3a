"""A real model's reply, through litellm."""

import re
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote
from uuid import uuid4

from longtown.agents.chat import ChatRequest, Form, Message, Reply, for_template
from longtown.agents.endpoints import bodies
from longtown.agents.endpoints.bodies import Body, Usage
from longtown.agents.endpoints.dialect import Dialect
from longtown.agents.endpoints.faults import Fault, Kind, classify, fault_of, response_to
from longtown.agents.endpoints.keys import without_sent_secrets
from longtown.agents.endpoints.litellm_setup import facts_about, load_litellm
from longtown.agents.endpoints.receipts import Receipt, overhear_responses_api
from longtown.agents.endpoints.sender import Sender, Traffic
from longtown.agents.endpoints.truncation import TruncationCheck
from longtown.agents.prices import cost_of, price_of, reports_cost
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.settings import ModelSettings, Price
from longtown.errors import BadInput, Paused
from longtown.world.inputs import Answer, ModelCall

# All that a provider may need back in the same turn.
_KEPT = ("content", "tool_calls", "reasoning_content", "thinking_blocks", "reasoning_items")
_KEPT_EXTRAS = ("thought_signatures", "reasoning_details")
# Faults of one request. They are recorded as its outcome, with the server's words.
_RECORDED_AS = {
    Kind.OVERFLOW: "overflow",
    Kind.FILTERED: "content_filter",
    Kind.MALFORMED: "malformed",
    Kind.REQUEST: "rejected",
}
_SERVER_FAILURES = ("error", "network_error", "insufficient_system_resource", "abort")
# Providers' own reasons for ending a reply, which a gateway may pass on as "stop".
_FINISHES = {
    "malformed": re.compile("malformed"),
    "content_filter": re.compile("filter|safety|recitation|prohibited|blocklist|spii|guardrail"),
    "length": re.compile("length|max_(output_)?tokens|context_window"),
}


class LitellmProvider:
    instant = False

    def __init__(self, model: ModelSettings, traffic: Traffic) -> None:
        self._model = model
        self._traffic, self._recorder = traffic, traffic.recorder
        self._sender = Sender(model, traffic)
        self._dialect = Dialect(model)
        self._truncation = TruncationCheck(model.measured, self._count)

    @cached_property
    def _price(self) -> Price | None:
        return price_of(self._model)

    async def complete(self, request: ChatRequest) -> Answer:
        try:
            answer, usage = await self._sender.send(
                partial(self._ask, request), partial(self._canary, request), request.probing
            )
        except Fault as fault:
            return Answer(self._outcome_of(fault, request.probing))
        reply: Reply = answer.value
        assert answer.call
        if request.probing:
            reply["thinks"] = bool(usage.reasoning) or self._thinks(reply["message"])
            reply["prompt_tokens"] = usage.prompt
            reply["priced"] = answer.call.cost_usd is not None
            return answer
        try:
            if await self._truncation.was_cut(request, usage.prompt):
                reply["finish"] = "overflow"
                reply["error"] = f"it read only {usage.prompt} tokens, and cut the rest in silence"
        except BaseException:
            self._recorder.charge(answer.call)
            raise
        return answer

    def _outcome_of(self, fault: Fault, probing: bool) -> Reply:
        why = self._sender.describe(fault)
        if probing and fault.kind in (Kind.REJECTED, Kind.REQUEST):
            return Reply(message={"content": why}, finish="rejected", error=fault.cause)
        if fault.kind in _RECORDED_AS:
            return Reply(message={}, finish=_RECORDED_AS[fault.kind], error=fault.cause)
        mistaken = probing and fault.kind not in (Kind.QUOTA, Kind.DAILY_QUOTA)
        raise (BadInput if mistaken else Paused)(why) from None

    async def _canary(self, request: ChatRequest) -> None:
        """Like `request`, with none of its text. The number keeps a gateway's cache out of it."""
        ask = f"Reply with the one word 'ready'. This is request {uuid4().int % 10**9}."
        messages: list[Message] = [{"role": "user", "content": ask}]
        form = Form()
        if not request.probing:
            system = {"role": "system", "content": "You answer briefly."}
            messages = for_template([system, *messages], self._model.system_role)
            form = Form(request.form.tools[:1])
        try:
            await self._ask_and_discard(replace(request, messages=messages, form=form))
        except Fault as fault:
            if fault.kind is not Kind.MALFORMED:
                raise

    async def _count(self, request: ChatRequest) -> int | None:
        try:
            ask = partial(self._ask_and_discard, request)
            return await self._sender.send(ask, partial(self._canary, request)) or None
        except Fault as fault:
            self._outcome_of(fault, probing=False)
            return None

    async def _ask_and_discard(self, request: ChatRequest) -> int:
        answer, usage = await self._ask(request)
        assert answer.call
        self._recorder.charge(answer.call)
        return usage.prompt

    async def _ask(self, request: ChatRequest) -> tuple[Answer, Usage]:
        """Once, or again at once in terms that the server has said it would take."""
        while True:
            version = self._dialect.version
            try:
                return await self._ask_once(request)
            except Fault as fault:
                if fault.kind is Kind.REJECTED and version == self._dialect.version:
                    self._dialect.adapt(fault, request)
                if fault.kind is not Kind.REJECTED or version == self._dialect.version:
                    raise

    async def _ask_once(self, request: ChatRequest) -> tuple[Answer, Usage]:
        params = self._dialect.params(request)
        arguments = self._dialect.arguments(request, params) | self._sender.address()
        arguments["extra_headers"] = self._metadata(request) | arguments.get("extra_headers", {})
        call = ModelCall(self._model.name, request.messages, request.form.tools, params)
        if self._dialect.may_use_responses_api:
            overhear_responses_api()
        receipt, response, listed = Receipt(), None, None
        try:
            response = await load_litellm().acompletion(**arguments, logger_fn=receipt.overhear)
        except Exception as error:
            body = receipt.body
            outcome = bodies.salvaged(body) or classify(error, body)
            body = body or bodies.body_of(getattr(response_to(error), "text", None))
            usage = bodies.usage_in(body)
        else:
            body, listed = receipt.body, response._hidden_params.get("response_cost")
            counts = response.usage.model_dump(exclude_none=True) if "usage" in response else {}
            outcome, usage = _outcome_in(response, body), bodies.usage_in({"usage": counts})
        receipt.fill_in(call, response)
        if isinstance(outcome, Fault):
            if usage.prompt or usage.completion:
                self._bill(call, usage, body, listed)
                self._recorder.charge(call)
            raise outcome
        outcome["message"] = _kept(outcome["message"])
        if usage.completion - usage.unlisted >= request.max_tokens and outcome["finish"] == "stop":
            outcome["finish"] = "length"
        # Where the server counts nothing we estimate, or a budget would never be reached.
        written = tokens_in_messages([outcome["message"]]) if outcome["message"] else 0
        billed = usage._replace(
            prompt=usage.prompt or request.tokens, completion=usage.completion or written
        )
        self._bill(call, billed, body, listed if usage.prompt else None)
        return Answer(outcome, call), usage

    def _metadata(self, request: ChatRequest) -> dict[str, str]:
        """Headers, since a strict server refuses a body's unknown fields, and OpenAI's `metadata`
        needs the completion to be stored."""
        about = {"Run": self._traffic.run}
        if request.about:
            key = request.about.key
            about |= {"Agent": key.agent, "Tick": str(key.tick), "Purpose": key.purpose}
        return {f"X-Longtown-{name}": quote(value) for name, value in about.items() if value}

    def _bill(self, call: ModelCall, usage: Usage, body: Body, listed: float | None) -> None:
        call.prompt_tokens, call.completion_tokens, call.cached_tokens = usage[:3]
        call.cost_usd = cost_of(self._price, *usage[:4])
        if not self._model.price:
            reported = bodies.cost_in(body) if reports_cost(self._model) else None
            listed = None if usage.unlisted else listed
            call.cost_usd = (listed or call.cost_usd) if reported is None else reported
        self._traffic.billed(self._model, call)

    def _thinks(self, message: Message) -> bool:
        return bool(
            "reasoning_content" in message
            or "think>" in str(message.get("content"))
            or facts_about(self._model.name).get("supports_reasoning")
        )


def _outcome_in(response: Any, body: Body) -> Reply | Fault:
    """litellm calls every reason that it does not know "stop", and keeps the original aside."""
    if not response.choices:
        return fault_of(200, body, bodies.complaint_in(body) or "its reply had no choices")
    choice = response.choices[0].model_dump(exclude_none=True)
    message, finish = choice["message"], choice.get("finish_reason")
    extras = message.get("provider_specific_fields", {})
    aside = choice.get("provider_specific_fields", {}).get("native_finish_reason")
    original = str(aside or extras.get("stop_reason")).casefold()
    # A gateway has its own word for the reason, and its upstream's beside it.
    upstream = bodies.texts_of(body.get("choices"), "native_finish_reason")
    reasons = " ".join([str(finish), original, *upstream]).casefold()
    finish = next((ours for ours, theirs in _FINISHES.items() if theirs.search(reasons)), "stop")
    if legacy := message.get("function_call"):
        message.setdefault("tool_calls", [{"type": "function", "function": legacy}])
    if original in _SERVER_FAILURES and finish == "stop":
        errors = {"errors": list(bodies.values_of(body, "error"))}
        words = [f"its reply ended in {original}", bodies.complaint_in(errors)]
        return fault_of(200, errors, ": ".join(filter(None, words)))
    refusal = extras.get("refusal") or message.get("refusal") or bodies.is_refusal(body)
    if refusal or original == "refusal":
        return Reply(message=message, finish="refusal")
    return Reply(message=message, finish=finish)


def _kept(message: dict[str, Any]) -> Message:
    kept = {name: message[name] for name in _KEPT if message.get(name)}
    if message.get("reasoning_content") == "":
        kept["reasoning_content"] = ""  # DeepSeek wants the field back even so.
    extras = message.get("provider_specific_fields", {}) | message
    if signatures := {name: extras[name] for name in _KEPT_EXTRAS if extras.get(name)}:
        kept["provider_specific_fields"] = signatures
    for call in kept.get("tool_calls", ()):
        call.pop("index", None)
    cleaned: Message = without_sent_secrets(kept)
    return cleaned
