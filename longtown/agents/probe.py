"""Finding out, before the first tick, whether a model can play and how it must be asked.

A short request finds how it calls tools. A rehearsal follows: two steps of a turn, with the
scenario's briefing and tools and the run's cap on replies. At a user's own address, or for a model
that litellm does not list, the second step carries filler, to show whether the server cuts prompts.
"""

import itertools
import logging
import re
import zlib
from dataclasses import dataclass, replace
from functools import partial

from longtown.agents.asker import SMALLEST, fits, too_long
from longtown.agents.chat import (
    ChatRequest,
    Form,
    Message,
    Mode,
    Provider,
    Reply,
    for_template,
    request_digest,
)
from longtown.agents.decision import Observation
from longtown.agents.endpoints.litellm_setup import facts_about
from longtown.agents.endpoints.truncation import read_all_filler, with_filler
from longtown.agents.prompts.offers import Detail, offer_of
from longtown.agents.prompts.prompter import Prompter, TurnPrompt
from longtown.agents.prompts.settings import PromptSettings
from longtown.agents.prompts.template import default_text
from longtown.agents.prompts.tokens import BYTES_PER_TOKEN, tokens_in_messages
from longtown.agents.replies.echo import echo_native, json_message
from longtown.agents.replies.reading import read_turn
from longtown.agents.settings import Measured, ModelSettings
from longtown.errors import BadInput
from longtown.world.inputs import InputKey, Recorder, Result
from longtown.world.tools import tool

# The settings of a model's table that a probe settles.
SETTLED = ("tool_mode", "max_tokens", "system_role", "measured")

_MODES: tuple[Mode, ...] = ("native", "json", "text")
_DESCRIBED = {
    "native": "calls tools natively",
    "json": "cannot call tools natively, so it answers in JSON held to a schema",
    "text": "takes neither tools nor a schema, so it is asked for JSON in plain text",
}
_ASK = "This is a connection test. Call the one tool that you have been given, once."
_GREY_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwCIK"
    "Mb3RD77SAA6VEEAoFAIBAIBAKBQCAQfA8G320AeXC6efoAAAAASUVORK5CYII="
)
_PROBE_TOKENS = 128
# Models without native tools tend to be small and slow, and to ramble up to the cap.
_REPLY_TOKENS = {"native": 1024, "json": 400, "text": 400}
_THINKING_TOKENS = 8192
# The thinking budget that litellm asks of Claude for each effort. The cap must lie above it.
_BUDGET_OF_EFFORT = {"medium": 2048, "high": 4096, "xhigh": 8192, "max": 16384}
_LEAST_BUDGET = 1024
# It lengthens the second step. A server that reads 100 tokens a second needs 20 s for it.
_FILLER_TOKENS, _LEAST_FILLER = 2000, 200
_STATED_CONTEXT = re.compile(
    r"(?:context.(?:length|size|window)|max.model.len|maximum model length)[^\d.;]{0,20}"
    r"(\d{4,8}|\d{1,3},\d{3})\b",
    re.IGNORECASE,
)

logger = logging.getLogger("longtown")


@dataclass(frozen=True)
class Abilities:
    mode: Mode
    max_tokens: int
    system_role: bool = True
    measured: Measured | None = None
    priced: bool = True  # Its replies came with a cost.


@tool(category="probe")
def ring_bell(_: object) -> str:
    """Ring the bell."""
    return "It rang."


class _TestView:
    def describe(self) -> str:
        return "This is a connection test. Call the tool that sounds a bell, once, and no other."


class _Unfit(Exception):
    """The model cannot play in this mode, for the reason given."""


def assumed(model: ModelSettings, mode: Mode, thinks: bool = False) -> Abilities:
    cap = _THINKING_TOKENS if thinks or _told_to_think(model) else _REPLY_TOKENS[mode]
    budget = _thinking_budget(model)
    cap = max(cap, budget + _THINKING_TOKENS // 2) if budget else cap
    if model.context_tokens:
        least = budget + _REPLY_TOKENS[mode] if budget else 0
        cap = max(min(cap, model.context_tokens // 4), least)
    return Abilities(mode, model.max_tokens or cap, model.system_role)


class Probe:
    """Every reply is recorded, at tick 0."""

    def __init__(
        self, label: str, model: ModelSettings, provider: Provider, recorder: Recorder
    ) -> None:
        self._label, self._model = label, replace(model, measured=None)
        self._provider, self._recorder = provider, recorder
        self._attempts = itertools.count()
        self._thinks = False
        self._context: int | None = None  # As the server has stated or shown it.
        self._cuts = False
        self._highest_cap: int | None = None

    async def run(self, prompts: PromptSettings, sample: Observation | None) -> Abilities:
        """Try each mode that the settings allow. Without a `sample` nothing is rehearsed."""
        auto, why = self._model.tool_mode == "auto", ""
        for mode in _MODES if self._model.tool_mode == "auto" else (self._model.tool_mode,):
            self._highest_cap = None
            try:
                short = await self._short_test(mode)
                if mode == "native" and not _called_a_tool(short):
                    if auto:
                        continue
                    logger.warning("%s called no tool. Try --tool-mode auto.", self._label)
                found = Abilities(mode, self._cap(mode), self._model.system_role)
                if sample:
                    seen = _as_a_test(sample)
                    found = await self._rehearse(Prompter(prompts, mode, False), found, seen, short)
            except _Unfit as unfit:
                why = str(unfit)
                continue
            if self._model.vision:
                await self._show_a_picture(found.max_tokens)
            self._announce(found)
            return replace(found, priced=short.get("priced", True))
        raise BadInput(why + ("" if auto else " Or try --tool-mode auto."))

    async def _short_test(self, mode: Mode) -> Reply:
        offer = offer_of((ring_bell,), mode, Detail.FULL, True)
        text = _ASK if mode == "native" else f"{default_text('act_json')}\n{offer.core}\n\n{_ASK}"
        messages: list[Message] = [{"role": "user", "content": text}]
        needs_room = self._thinks or _told_to_think(self._model)
        while True:
            cap = self._cap(mode) if needs_room else _PROBE_TOKENS
            reply = await self._ask(messages, offer.form, cap)
            if _is_refused(reply):
                if needs_room and self._make_room(reply, cap):
                    continue
                raise self._unfit(reply, ChatRequest(messages, offer.form, cap, None))
            spoke = reply["message"].get("content") and not reply.get("thinks")
            ran_out = reply["finish"] == "length" and not spoke
            self._thinks = self._thinks or ran_out or reply.get("thinks", False)
            if needs_room or not ran_out:
                return reply
            needs_room = True

    async def _show_a_picture(self, cap: int) -> None:
        """By itself, since its tokens would spoil the measure of the rehearsal's."""
        text = {"type": "text", "text": "This is a connection test. Name the colour, in one word."}
        parts = [text, {"type": "image_url", "image_url": {"url": _GREY_SQUARE}}]
        reply = await self._ask([{"role": "user", "content": parts}], Form(), cap)
        if reply["finish"] == "rejected":
            raise BadInput(f"{self._label} takes no picture: {reply['error']}. Set vision = false.")

    async def _rehearse(
        self, prompter: Prompter, found: Abilities, seen: Observation, short: Reply
    ) -> Abilities:
        size, first_reason = 0, None
        while True:
            found = replace(found, max_tokens=self._cap(found.mode))
            prompt = prompter.turn(seen, size, None)
            request = _request(prompt.messages, prompt, found)
            if size < SMALLEST and not fits(request.tokens, found.max_tokens, self._as_known()):
                size += 1
                continue
            reply = await self._ask(request.messages, request.form, request.max_tokens)
            if not _is_refused(reply):
                messages = _second_step(prompter, found.mode, seen, prompt, reply)
                reply, measured = await self._go_on(messages, prompt, found, reply, short)
                if not _is_refused(reply):
                    return replace(found, max_tokens=self._cap(found.mode), measured=measured)
                if reply["finish"] != "overflow":
                    raise self._unfit(reply, request)
            elif self._make_room(reply, found.max_tokens):
                continue
            if reply["finish"] == "overflow" and size < SMALLEST:
                size += 1
            elif reply["finish"] == "rejected" and found.system_role:
                found, first_reason = replace(found, system_role=False), reply
            else:
                again = reply["finish"] == "rejected" and first_reason
                raise self._unfit(again or reply, request)

    async def _go_on(
        self,
        messages: list[Message],
        prompt: TurnPrompt,
        found: Abilities,
        first: Reply,
        short: Reply,
    ) -> tuple[Reply, Measured | None]:
        """The turn's second step. With filler in it, it shows whether the server cuts prompts."""

        async def ask(messages: list[Message]) -> Reply:
            request = _request(messages, prompt, found)
            return await self._ask(request.messages, request.form, self._cap(found.mode))

        read = first.get("prompt_tokens", 0)
        # A listed provider refuses what is too long. Counts that do not grow are placeholders.
        is_listed = not self._model.api_base and facts_about(self._model.name)
        if is_listed or not read > short.get("prompt_tokens", 0) > 0:
            return await ask(messages), None
        size = prompt.form.tokens + tokens_in_messages(prompt.messages)
        per_byte = round(read / size / BYTES_PER_TOKEN, 4)
        longest, reply = read, None
        if self._cuts or not self._context:
            context = self._as_known().context_tokens
            room = context - found.max_tokens - read - _LEAST_FILLER if context else _FILLER_TOKENS
            filler = max(min(room, _FILLER_TOKENS), _LEAST_FILLER)
            reply = await ask([*messages[:-1], with_filler(messages[-1], filler)])
            if _is_refused(reply):
                self._make_room(reply, found.max_tokens)
            elif read_now := reply.get("prompt_tokens"):
                longest = max(read, read_now)
                if not read_all_filler(read_now - read, filler, per_byte):
                    # Ollama keeps half of its context when it cuts.
                    halved = read <= 2 * read_now <= read + filler
                    self._context, self._cuts = 2 * read_now if halved else longest, True
                if read_now == read:
                    error = f"it reads only {read} tokens, and cuts the rest in silence"
                    return Reply(message={}, finish="overflow", error=error), None
        if reply is None or _is_refused(reply):
            reply = await ask(messages)
        context = self._context and max(self._context, longest)
        longest = longest if self._cuts else context or longest
        return reply, Measured(tokens_per_byte=per_byte, longest_prompt=longest, context=context)

    def _make_room(self, refusal: Reply, cap: int) -> bool:
        """Learn the context from a refusal, or else try a lower cap. False if neither can help."""
        words, overflow = refusal.get("error", ""), refusal["finish"] == "overflow"
        if overflow and (stated := _STATED_CONTEXT.search(words)):
            context = int(stated[1].replace(",", ""))
            if not self._context or context < self._context:
                self._context = context
                return True
        least = max(_REPLY_TOKENS["native"] if overflow else 256, _thinking_budget(self._model) + 1)
        if (overflow or "token" in words.casefold()) and not self._model.max_tokens:
            self._highest_cap = cap // 2 if cap // 2 >= least else self._highest_cap
            return cap // 2 >= least
        return False

    def _as_known(self) -> ModelSettings:
        context = min(filter(None, [self._model.context_tokens, self._context]), default=None)
        return replace(self._model, context_tokens=context)

    def _cap(self, mode: Mode) -> int:
        cap = assumed(self._as_known(), mode, self._thinks).max_tokens
        return min(cap, self._highest_cap or cap)

    async def _ask(self, messages: list[Message], form: Form, cap: int) -> Reply:
        request = ChatRequest(messages, form, cap, None)
        # The step tells models apart whatever their order, so that a fork can reuse its parent's.
        key = InputKey(0, "", "probe", zlib.crc32(self._label.encode()) >> 1, next(self._attempts))
        fetch = partial(self._provider.complete, request)
        reply: Reply = await self._recorder.ask(key, request_digest(self._model, request), fetch)
        return reply

    def _unfit(self, refusal: Reply, request: ChatRequest) -> Exception:
        if refusal["finish"] == "content_filter":
            return BadInput(
                f"{self._model.name}: {refusal['error']}. The provider's content filter stops the "
                "scenario's own briefing and tools. Loosen the filter, or choose another model."
            )
        if refusal["finish"] == "overflow":
            return _Unfit(too_long(self._as_known(), request, refusal.get("error", "")))
        why = refusal["message"]["content"]
        if _thinking_budget(self._model) >= request.max_tokens:
            why += (
                f" max_tokens ({request.max_tokens}) must be above the thinking budget "
                f"({_thinking_budget(self._model)})."
            )
        return _Unfit(why)

    def _announce(self, found: Abilities) -> None:
        label = self._label
        if self._model.tool_mode == "auto":
            logger.info("%s %s (tool mode %s).", label, _DESCRIBED[found.mode], found.mode)
        if self._model.system_role and not found.system_role:
            logger.info("%s takes no system message, so that text leads the user's.", label)
        if found.measured and (context := found.measured.context):
            logger.info(
                "%s has a context of %d tokens, so prompts are made to fit.", label, context
            )


def _as_a_test(sample: Observation) -> Observation:
    standing = sample.identity.standing_tools
    identity = replace(sample.identity, standing_tools=(*standing, ring_bell) if standing else ())
    return replace(sample, identity=identity, view=_TestView(), tools=(*sample.tools, ring_bell))


def _request(messages: list[Message], prompt: TurnPrompt, found: Abilities) -> ChatRequest:
    sent = for_template(messages, found.system_role)
    return ChatRequest(sent, prompt.form, found.max_tokens, None)


def _second_step(
    prompter: Prompter, mode: Mode, seen: Observation, prompt: TurnPrompt, reply: Reply
) -> list[Message]:
    reading = read_turn(reply, prompt.offer.by_name, in_json=mode != "native", may_be_empty=True)
    if mode != "native":
        said = json_message(reading.words, reading.calls)
    elif reading.calls:
        said = echo_native(reply["message"], reading, 0)
    else:
        said = {"role": "assistant", "content": reading.words or "Ready."}
    results = [Result(call, True, "Done. The test is over.") for call in reading.calls]
    after = replace(seen, key=seen.key._replace(step=1), results=results)
    return prompter.next_step(after, prompt, said).messages


def _is_refused(reply: Reply) -> bool:
    """Whether the server would not take the request, as against the model's answering badly."""
    filtered = reply["finish"] == "content_filter" and "error" in reply
    return filtered or reply["finish"] in ("rejected", "overflow")


def _called_a_tool(reply: Reply) -> bool:
    """The prompt does not name the tool, so even a call written as text shows that it was seen."""
    reading = read_turn(reply, {"ring_bell": ring_bell}, in_json=False, may_be_empty=True)
    attempted = "tool_calls" in reply["message"] or reply["finish"] == "malformed"
    return attempted or any(call.tool == "ring_bell" for call in reading.calls)


def _told_to_think(model: ModelSettings) -> bool:
    return model.reasoning_effort not in (None, "none") or "thinking" in model.params


def _thinking_budget(model: ModelSettings) -> int:
    match model.params.get("thinking"):
        case {"budget_tokens": int(budget)}:
            return budget
    is_claude = model.route == "anthropic" or "claude" in model.name.casefold()
    if is_claude and model.reasoning_effort not in (None, "none"):
        return _BUDGET_OF_EFFORT.get(model.reasoning_effort or "", _LEAST_BUDGET)
    return 0
