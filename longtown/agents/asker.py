"""Asking a model until its reply can be used: shrinking the prompt, or saying what was wrong."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar
from uuid import uuid4

from longtown.agents.chat import ChatRequest, Provider, Reply, request_digest
from longtown.agents.decision import Observation, ReflectionInput
from longtown.agents.failure_watch import FailureWatch
from longtown.agents.prompts.prompter import SIZES, Prompt, Prompter
from longtown.agents.prompts.tokens import HEADROOM, tokens_in_messages
from longtown.agents.replies.reading import Reading
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.world.inputs import Answer, InputKey, Recorder
from longtown.world.text import digest

P = TypeVar("P", bound=Prompt)
_SMALLEST = len(SIZES) - 1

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
            while prompt.size < _SMALLEST and not self._fits(prompt):
                prompt = rewrite(prompt.size + 1)
            messages = prompt.messages
            if problem:
                messages = self._prompter.with_complaint(messages, problem)
            request = ChatRequest(messages, prompt.form, self._max_tokens, about)
            fetched: list[Answer] = []
            fetch = partial(self._fetch, key, request, prompt.size, fetched)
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
            key = key._replace(attempt=key.attempt + 1)
        prompt.messages = messages  # A signed reply holds only after exactly what was sent.
        troubles += ["shrunk"] * bool(prompt.size) + ["lost"] * bool(problem)
        return Exchange(prompt, reply, reading, tuple(troubles))

    def _fits(self, prompt: Prompt) -> bool:
        context = self._model.context_tokens
        return not context or _tokens(prompt) * HEADROOM + self._max_tokens <= context

    async def _fetch(
        self, key: InputKey, request: ChatRequest, size: int, fetched: list[Answer]
    ) -> Answer:
        """A prompt that can never fit is our failure, so it pauses the run and is asked again."""
        model = self._model
        if size == _SMALLEST and model.context_tokens and _tokens(request) > model.context_tokens:
            raise self._too_long(request)
        answer = await self._provider.complete(request)
        if answer.value["finish"] == "overflow":
            if size == _SMALLEST:
                await self._bill_only(key, answer)
                raise self._too_long(request)
            if not self._has_overflowed:
                self._has_overflowed = True
                logger.warning(
                    "A prompt of about %d tokens was too long for %s, and is being shrunk. "
                    "Set context_tokens to save such requests.",
                    *(_tokens(request), model.name),
                )
        fetched.append(answer)
        return answer

    async def _bill_only(self, key: InputKey, answer: Answer) -> None:
        """Record what was paid for, under a digest that no request will look up."""

        async def paid() -> Answer:
            return answer

        if answer.call:
            await self._recorder.ask(key, digest(uuid4().hex), paid)

    def _too_long(self, request: ChatRequest) -> Paused:
        return Paused(
            f"Even the smallest prompt, of about {_tokens(request)} tokens, is too long for "
            f"{self._model.name}. Give its server a larger context, or fork the run to a model "
            "whose tool_mode is json."
        )


def _tokens(prompt: Prompt | ChatRequest) -> int:
    return prompt.form.tokens + tokens_in_messages(prompt.messages)
