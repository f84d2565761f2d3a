"""Asking a model until its reply can be used: shrinking the prompt, or saying what was wrong."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from longtown.agents.chat import ChatRequest, Provider, Reply, for_template, request_digest
from longtown.agents.decision import Observation, ReflectionInput
from longtown.agents.failure_watch import FailureWatch
from longtown.agents.prompts.prompter import SIZES, Prompt, Prompter
from longtown.agents.prompts.tokens import BYTES_PER_TOKEN, HEADROOM, tokens_in_messages
from longtown.agents.replies.reading import Reading
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.world.inputs import Answer, Recorder

P = TypeVar("P", bound=Prompt)
SMALLEST = len(SIZES) - 1
_MEASURED_HEADROOM = 1.1

logger = logging.getLogger("longtown")


@dataclass(slots=True)
class Exchange(Generic[P]):
    """The last prompt and reply. If the reading has a problem, the turn is lost."""

    prompt: P
    reply: Reply
    reading: Reading
    troubles: tuple[str, ...]


class Asker:
    def __init__(
        self,
        model: ModelSettings,
        provider: Provider,
        recorder: Recorder,
        prompter: Prompter,
        max_tokens: int,
    ) -> None:
        self._model = model
        self._provider = provider
        self._recorder = recorder
        self._prompter = prompter
        self._max_tokens = max_tokens
        self._watch = FailureWatch(model, recorder)
        self._has_overflowed = False

    async def ask(
        self,
        about: Observation | ReflectionInput,
        prompt: P,
        rewrite: Callable[[int], P],
        read: Callable[[Reply, P], Reading],
    ) -> Exchange[P]:
        """`rewrite` writes the prompt afresh at one of the `SIZES`."""
        troubles: list[str] = []
        key, tries, problem = about.key, 0, ""
        while True:
            while prompt.size < SMALLEST and not self._fits(prompt):
                prompt = rewrite(prompt.size + 1)
            messages = prompt.messages
            if problem:
                messages = self._prompter.with_complaint(messages, problem)
            sent = for_template(messages, self._model.system_role)
            request = ChatRequest(sent, prompt.form, self._max_tokens, about)
            fetched: list[Answer] = []
            fetch = partial(self._fetch, request, prompt.size, fetched)
            reply: Reply = await self._recorder.ask(
                key, request_digest(self._model, request), fetch
            )
            if reply["finish"] == "overflow":
                prompt = rewrite(prompt.size + 1)
            else:
                reading = read(reply, prompt)
                tries, problem = tries + 1, reading.problem
                troubles += reading.troubles
                if fetched:
                    await self._watch.see(about, reply, reading)
                if not problem or tries == self._model.retries.tries:
                    break
                troubles.append("retried")
                if "error" in reply and reply["finish"] != "malformed":
                    # Something in the prompt may be the cause: leave out the turn's earlier
                    # messages, and at the last try as much else as can be.
                    is_last = tries + 1 == self._model.retries.tries
                    prompt = rewrite(SMALLEST if is_last else prompt.size)
            key = key._replace(attempt=key.attempt + 1)
        prompt.messages = messages  # A signed reply holds only after exactly what was sent.
        troubles += ["shrunk"] * bool(prompt.size) + ["lost"] * bool(problem)
        return Exchange(prompt, reply, reading, tuple(troubles))

    def _fits(self, prompt: Prompt) -> bool:
        model = self._model
        if not (model.context_tokens or model.measured):
            return True
        tokens = prompt.form.tokens + tokens_in_messages(prompt.messages)
        return fits(tokens, self._max_tokens, model)

    async def _fetch(self, request: ChatRequest, size: int, fetched: list[Answer]) -> Answer:
        if size == SMALLEST:
            answer = await self._fetch_smallest(request)
        else:
            answer = await self._provider.complete(request)
            if answer.value["finish"] == "overflow" and not self._has_overflowed:
                self._has_overflowed = True
                logger.warning(
                    "A prompt of about %d tokens was too long for %s (%s), and is being shrunk.",
                    *(request.tokens, self._model.name, answer.value["error"]),
                )
        fetched.append(answer)
        return answer

    async def _fetch_smallest(self, request: ChatRequest) -> Answer:
        """One that cannot fit pauses the run, so that the server can be given more context.

        After a resume it costs only its turn, unless no turn could fit.
        """
        answer = await self._complete_if_it_fits(request)
        if isinstance(answer, Answer):
            return answer
        why = too_long(self._model, request, answer)
        await self._watch.pause_until_resumed("too long", why)
        system = [message for message in request.messages if message["role"] == "system"]
        bare = replace(request, messages=[*system, {"role": "user", "content": "Do nothing."}])
        control = await self._complete_if_it_fits(bare)
        if isinstance(control, str):
            raise Paused(why)
        if control.call:
            self._recorder.charge(control.call)
        return Answer(Reply(message={}, finish="rejected", error=answer or why))

    async def _complete_if_it_fits(self, request: ChatRequest) -> Answer | str:
        """Else the server's words, which are empty if `context_tokens` kept it from being sent."""
        if request.tokens > (self._model.context_tokens or math.inf):
            return ""
        answer = await self._provider.complete(request)
        if answer.value["finish"] != "overflow":
            return answer
        if answer.call:
            self._recorder.charge(answer.call)
        return str(answer.value["error"])


def fits(tokens: int, max_tokens: int, model: ModelSettings) -> bool:
    """Whether a prompt of so many tokens, by our own count, leaves room for the reply."""
    measured, context = model.measured, model.context_tokens
    ratio = measured.tokens_per_byte * BYTES_PER_TOKEN * _MEASURED_HEADROOM if measured else 0
    if measured and measured.context and tokens * ratio + max_tokens > measured.context:
        return False
    return not context or tokens * max(ratio, HEADROOM) + max_tokens <= context


def too_long(model: ModelSettings, request: ChatRequest, servers_words: str) -> str:
    said = servers_words or f"context_tokens is {model.context_tokens}"
    cap = request.max_tokens
    if servers_words and cap > request.tokens:
        return (
            f"The cap on a reply (max_tokens, {cap}) leaves no room for a prompt of about "
            f"{request.tokens} tokens in the context of {model.name}: {said}. Give its server a "
            "larger context, or start or fork a run with a lower max_tokens or reasoning_effort."
        )
    return (
        f"Even the smallest prompt, of about {request.tokens} tokens and {cap} more for the reply "
        f"(max_tokens), is too long for {model.name}: {said}. Give its server a larger context, "
        "or fork the run to a model whose tool_mode is json."
    )
