"""Asking a model questions outside any run's ticks: for judges, interviews and ratings.

Each reply is committed with its bill as it arrives, and is found again by its request, so a command
that is repeated pays only for what is missing.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import Field

from longtown.agents.chat import ChatRequest, Form, Message, Reply, Subject, for_template
from longtown.agents.consent import remember_named
from longtown.agents.deciders import check_model_name, require_prices
from longtown.agents.endpoints.completions import LitellmProvider
from longtown.agents.endpoints.litellm_setup import close_connections, facts_about
from longtown.agents.endpoints.sender import Traffic
from longtown.agents.prices import cost_of, price_of
from longtown.agents.probe import assumed
from longtown.agents.prompts.tokens import tokens_in, tokens_in_messages
from longtown.agents.replies.reading import answer_in
from longtown.agents.settings import AgentSettings, ModelSettings
from longtown.engine.blocking import run_blocking
from longtown.engine.recorder import InputRecorder
from longtown.engine.runner import GRACE_SECONDS
from longtown.errors import BadInput, Paused
from longtown.files.settings import validate
from longtown.store.database import Database
from longtown.store.records import InputRecord
from longtown.store.replies import store_reply, stored_replies
from longtown.store.spending import Balance, balance, open_account, record_spending
from longtown.world.inputs import Answer, InputKey, ModelCall
from longtown.world.text import clean_json, digest

_MOST_ASKED = 256  # At once, if the endpoint can take them.
_WATCHED = 30
_USUAL_REPLY_TOKENS = 100


class InquirySettings(AgentSettings):
    budget: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class Question:
    key: InputKey  # Its purpose is entered in the record of spending.
    messages: list[Message]
    run: int | None = None  # The id of the run that it quotes. Removing that removes the reply.
    mock_reply: str = ""  # What `mock` answers.
    schema: dict[str, Any] | None = None  # Of the reply. It is sent where tool_mode is json.
    about: dict[str, Any] | None = None  # Stored in the reply, under this name.


@dataclass(frozen=True)
class Quote:
    """What the questions that have no stored reply would cost. None is an unknown price."""

    calls: int
    prompt_tokens: int
    cost_usd: float | None  # With replies of a hundred tokens.
    most_usd: float | None  # With every reply at its cap.


def named_model(
    model: str, budget: float | None, settings: Mapping[str, Any]
) -> tuple[ModelSettings, float | None]:
    """A model that the user has named, with keys such as `api_base`, and the checked budget."""
    given = {**settings, "models": {model: 1}, "budget": budget}
    config = validate(InquirySettings, given, "the model's settings")
    remember_named(config)
    check_model_name(config, model)
    if config.budget is not None:
        require_prices(config, [model])
    return config.of_model(model), config.budget


def text_of(reply: Reply) -> str:
    """What the model answered, without any thinking that it wrote first."""
    return answer_in(Reply(message=reply["message"], finish="stop"))[0] or ""


@dataclass
class Inquiry:
    """Replies are shared within a `topic`. The `budget` is for all that `account` ever paid."""

    db: Database
    model: ModelSettings
    topic: str
    account: str
    budget: float | None = None
    # Too many replies that fail this pause the inquiry, as they would a run.
    usable: Callable[[Reply], bool] = lambda reply: True
    on_reply: Callable[[Question, Reply], None] = lambda question, reply: None
    _recent: deque[bool] = field(default_factory=lambda: deque(maxlen=_WATCHED))
    _has_answered: bool = False

    @property
    def paid(self) -> Balance:
        return balance(self.db, self.account)

    def stored(self, questions: Iterable[Question]) -> list[Reply | None]:
        digests = list(map(self._digest, questions))
        return list(map(stored_replies(self.db, self.topic, digests).get, digests))

    def ask(self, questions: Sequence[Question], *, retry: bool = False) -> list[Reply | None]:
        """Ask what has no stored reply, and with `retry` what has none that is usable.

        After a pause, `stored` gives the replies so far.
        """
        if wanted := self.unanswered(questions, retry=retry):
            run_blocking(self._ask_all(wanted))
        return self.stored(questions)

    def quote(self, questions: Sequence[Question], *, retry: bool = False) -> Quote:
        wanted, price = self.unanswered(questions, retry=retry), price_of(self.model)
        read, calls = sum(tokens_in_messages(each.messages) for each in wanted), len(wanted)
        caps = (min(_USUAL_REPLY_TOKENS, self._cap), self._cap)
        usual, most = (cost_of(price, read, calls * each) for each in caps)
        return Quote(calls, read, usual, most)

    def answer(self, question: Question, text: str) -> None:
        """Store a reply that came from no endpoint."""
        self._store(question, self._written(question, text))

    def unanswered(self, questions: Sequence[Question], *, retry: bool = False) -> list[Question]:
        """Those that `ask` would send. Equal requests are sent once."""
        wanted = {}
        for question, reply in zip(questions, self.stored(questions), strict=True):
            if reply and reply.get("thinks"):
                self._thinks = True
            if reply is None or (retry and not self.usable(reply)):
                wanted[self._digest(question)] = question
        return list(wanted.values())

    def _digest(self, question: Question) -> str:
        model = self.model
        shape = question.mock_reply if model.stands_in else self._form(question).params
        return digest([model.name, model.params, model.reasoning_effort, shape, question.messages])

    def _form(self, question: Question) -> Form:
        if not (question.schema and self.model.tool_mode == "json"):
            return Form()
        schema = {"name": "answer", "schema": question.schema}
        return Form(params={"response_format": {"type": "json_schema", "json_schema": schema}})

    @cached_property
    def _thinks(self) -> bool:
        model = self.model
        return model.has_endpoint and bool(facts_about(model.name).get("supports_reasoning"))

    @property
    def _cap(self) -> int:
        return assumed(self.model, "text", self._thinks).max_tokens

    @cached_property
    def _account(self) -> int:
        return open_account(self.db, self.account, self.account)

    def _store(self, question: Question, answer: Answer) -> None:
        answer.value = clean_json(answer.value)
        if question.about:
            answer.value["about"] = question.about
        record = InputRecord(question.key, self._digest(question), answer)
        store_reply(self.db, self.topic, question.run, self._account, record)
        cost = answer.call.cost_usd if answer.call else 0.0
        self.on_reply(question, answer.value | {"cost_usd": cost})

    def _written(self, question: Question, text: str) -> Answer:
        call = ModelCall(self.model.name, question.messages)
        call.prompt_tokens = tokens_in_messages(question.messages)
        call.completion_tokens = tokens_in(text)
        call.cost_usd = cost_of(price_of(self.model), call.prompt_tokens, call.completion_tokens)
        return Answer(Reply(message={"content": text}, finish="stop"), call)

    async def _ask_all(self, questions: list[Question]) -> None:
        recorder = InputRecorder(
            store=lambda discarded: record_spending(self.db, self._account, discarded),
            budget=self.budget,
            spent=self.paid.spent_usd,
        )
        provider = LitellmProvider(self.model, Traffic(recorder))
        queue = deque(questions)

        async def work(mine: Iterator[int]) -> None:
            try:
                while queue and next(mine, None) is not None:
                    await self._ask(queue.popleft(), provider, recorder)
            except BaseException:
                queue.clear()
                raise

        try:
            # One alone first: a wrong key fails once, and a model that thinks is found out.
            for workers, each in ((1, 1), (self.model.concurrency or _MOST_ASKED, len(questions))):
                jobs = (work(iter(range(each))) for _ in range(workers))
                await _all_of(asyncio.gather(*jobs, return_exceptions=True), recorder)
        finally:
            await close_connections()

    async def _ask(
        self, question: Question, provider: LitellmProvider, recorder: InputRecorder
    ) -> None:
        cap = self._cap
        if self.model.stands_in:
            recorder.admit()
            await asyncio.sleep(0)  # Ctrl-C arrives only while waiting.
            answer = self._written(question, question.mock_reply)
        else:
            # Until the model has answered, a refused key or request is a mistake in the command.
            is_trial = not self._has_answered and self.paid == Balance()
            messages = for_template(question.messages, self.model.system_role)
            about = None if is_trial else Subject(question.key)
            answer = await provider.complete(
                ChatRequest(messages, self._form(question), cap, about)
            )
            if is_trial and answer.value["finish"] == "rejected":
                raise BadInput(text_of(answer.value))
        self._has_answered = True
        self._thinks = self._thinks or answer.value.get("thinks", False)
        if answer.call and answer.value["finish"] == "length" and self._cap > cap:
            recorder.charge(answer.call)
            return await self._ask(question, provider, recorder)
        recorder.spent += (answer.call and answer.call.cost_usd) or 0.0
        self._store(question, answer)
        self._recent.append(self.usable(answer.value))
        bad = self._recent.count(False)
        if len(self._recent) == _WATCHED and bad > _WATCHED * self.model.retries.unusable_share:
            raise Paused(
                f"{bad} of the last {_WATCHED} replies of {self.model.name} could not be used. Try "
                "--tool-mode json or a higher max_tokens, or set retries.unusable_share=1 to go on."
            )
        return None


async def _all_of(every: asyncio.Future[list[Any]], recorder: InputRecorder) -> None:
    """Replies in flight are paid for, so they may arrive after a failure, and just after Ctrl-C."""
    try:
        errors = await asyncio.shield(every)
    except asyncio.CancelledError:
        recorder.budget = 0
        with suppress(TimeoutError):
            await asyncio.wait_for(every, GRACE_SECONDS)
        raise
    for error in filter(None, errors):
        raise error
