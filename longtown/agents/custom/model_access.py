"""How a user's agent calls its model: budgeted, retried, stored, and paid for only once."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable, Mapping
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from longtown.agents.chat import ChatRequest, Form, Message, Reply, for_template, request_digest
from longtown.agents.custom.observation import OfferedTool
from longtown.agents.decision import Decision, Observation, ReflectionInput
from longtown.agents.failure_watch import FailureWatch
from longtown.agents.model_decider import ModelDecider, UnprobedDecider
from longtown.agents.prompts.prompter import TurnPrompt
from longtown.agents.prompts.template import PLACEHOLDERS
from longtown.agents.prompts.tokens import tokens_in
from longtown.agents.replies.echo import echo_native
from longtown.agents.replies.reading import Reading, read_turn
from longtown.errors import LongtownError, Paused, did_you_mean
from longtown.world.inputs import Answer, Call, Recorder
from longtown.world.text import canonical, clean_json, clean_text, digest

T = TypeVar("T")

# All else about a request, such as its address, is the config's to say.
PARAMETERS = (
    *("max_tokens", "temperature", "top_p", "seed", "stop", "presence_penalty"),
    *("frequency_penalty", "tool_choice", "parallel_tool_calls", "response_format"),
)
_PARTS = [
    name
    for name in (*PLACEHOLDERS["system"], *PLACEHOLDERS["turn"])
    if name not in ("name", "tools", "calls_left")
]
_ATTEMPTS_PER_ASK = 100

current: ContextVar["ModelAccess"] = ContextVar("model_access")


@dataclass
class ModelReply:
    text: str
    calls: list[Call]
    message: Message  # The reply as a message, to add to the conversation.
    finish: str  # "stop", or why it is cut short or empty, such as "length" or "content_filter".
    error: str  # The server's words, if it refused the request.


@dataclass
class BuiltinAsk:
    """All that is needed to find its replies in the record again."""

    parts: dict[str, str]
    attempt: int


@dataclass
class ModelAccess:
    """The calls of one decision."""

    label: str
    model: ModelDecider | UnprobedDecider | None
    recorder: Recorder
    watch: FailureWatch
    about: Observation | ReflectionInput
    earlier: TurnPrompt | None = None
    # A pause or a bad key. It stops the run even if the agent catches it.
    failure: LongtownError | None = None
    troubles: list[str] = field(default_factory=list)
    last_unusable: bool = False
    builtin: list[tuple[BuiltinAsk, Decision]] = field(default_factory=list)
    _repeats: Counter[str] = field(default_factory=Counter)
    _tasks: list[asyncio.Task[Any]] = field(default_factory=list)
    _loop: asyncio.AbstractEventLoop | None = field(default_factory=asyncio.get_running_loop)

    async def ask_builtin(self, parts: dict[str, str]) -> Decision:
        ask = BuiltinAsk(parts, self._repeat(digest(parts)) * _ATTEMPTS_PER_ASK)
        decision = await self.run(ask)
        self.builtin.append((ask, decision))
        self.troubles += [each for each in decision.troubles if each != "lost"]
        self.last_unusable = "lost" in decision.troubles
        return Decision(deepcopy(list(decision.calls)), decision.reason)

    async def run(self, ask: BuiltinAsk) -> Decision:
        if not isinstance(seen := self.about, Observation):
            raise TypeError("ask_builtin takes a turn, so it works only in decide")
        seen = replace(seen, key=seen.key._replace(attempt=ask.attempt))
        return await (await self._ready()).decide(seen, ask.parts, self.earlier)

    async def ask(
        self, messages: list[Message], tools: list[dict[str, Any]], params: dict[str, Any]
    ) -> ModelReply:
        decider = await self._ready()
        model, abilities = decider.model, decider.abilities
        if tools and abilities.mode != "native":
            raise ValueError(f"{model.name} takes no tools in tool mode {abilities.mode}")
        cap = params.pop("max_tokens", None) or abilities.max_tokens
        size = tokens_in(canonical(tools)) if tools else 0
        form = Form(tools, params, digest=digest([tools, params]), tokens=size)
        request = ChatRequest(for_template(messages, model.system_role), form, cap, self.about)
        fetched = False

        async def fetch() -> Answer:
            nonlocal fetched
            fetched = True
            answer = await decider.provider.complete(request)
            if answer.value["finish"] != "overflow":
                return answer
            if answer.call:
                self.recorder.charge(answer.call)
            raise Paused(f"A request of {self.label} is too long for {model.name}. Send less.")

        # Not the call's place in order: concurrent calls may come in another after a resume.
        asked = request_digest(model, request)
        key = self.about.key._replace(attempt=self._repeat(asked))
        reply: Reply = deepcopy(await self.recorder.ask(key, asked, fetch))
        reading = _read_calls(reply)
        self.troubles += reading.troubles
        self.last_unusable = bool(reading.problem)
        if fetched:
            await self.watch.see_problem(reply, reading)
        # A mock makes calls whether or not it was offered tools.
        calls, text = reading.calls if tools else [], reply["message"].get("content") or ""
        said = {"role": "assistant", "content": text}
        message = echo_native(reply["message"], reading, key.step) if calls else said
        return ModelReply(text, calls, message, reply["finish"], reply.get("error", ""))

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """A request that the agent gives up on is still paid for, so it is seen to its end."""
        if self._loop is not asyncio.get_running_loop():
            work.close()
            raise RuntimeError("await a model's reply before decide returns, and in its own loop")
        self._tasks.append(task := asyncio.ensure_future(self._noting_failure(work)))
        return await asyncio.shield(task)

    async def close(self, cancel: bool) -> None:
        self._loop = None
        if cancel:
            for task in self._tasks:
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _noting_failure(self, work: Coroutine[Any, Any, T]) -> T:
        try:
            return await work
        except LongtownError as error:
            self.failure = self.failure or error
            raise

    async def _ready(self) -> ModelDecider:
        if self.failure:
            raise self.failure
        if self.model is None:
            raise Paused(
                f"{self.label} asked for a model, but has none. Play it as {self.label}/MODEL, or "
                f'set `model` in its table [endpoints."{self.label}"], in a new run.'
            )
        return await self.model.ready()

    def _repeat(self, request: str) -> int:
        self._repeats[request] += 1
        return self._repeats[request] - 1


def _read_calls(reply: Reply) -> Reading:
    """Only native calls count: the agent may have asked for text that looks like one."""
    if reply["message"].get("tool_calls") or not reply["message"].get("content"):
        return read_turn(reply, {}, in_json=False, may_be_empty=True)
    return Reading(troubles=["truncated"] * (reply["finish"] == "length"))


async def ask_builtin(**parts: str) -> Decision:
    """What the built-in agent decides, with these placeholders of its prompt replaced."""
    for name, text in parts.items():
        if name not in _PARTS:
            hint = did_you_mean(name, _PARTS) or f" There are: {', '.join(_PARTS)}."
            raise TypeError(f"the prompt has no part '{name}'.{hint}")
        if not isinstance(text, str):
            raise TypeError(f"the part '{name}' must be text")
    access = _access()
    return await access.shielded(access.ask_builtin({n: clean_text(t) for n, t in parts.items()}))


async def ask_model(
    messages: str | Iterable[Mapping[str, Any]],
    tools: Iterable[OfferedTool | Mapping[str, Any]] = (),
    **params: Any,
) -> ModelReply:
    """One request to the agent's model. Messages and tools are in OpenAI's chat format."""
    if unknown := sorted(params.keys() - PARAMETERS):
        raise TypeError(f"a request cannot set {unknown[0]}, only {', '.join(PARAMETERS)}")
    given = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    sent = clean_json([dict(message) for message in given])
    if not sent or not all("role" in message for message in sent):
        raise ValueError("a request needs at least one message, and each needs a role")
    access = _access()
    schemas = clean_json([_as_function(tool) for tool in tools])
    return await access.shielded(access.ask(sent, schemas, clean_json(params)))


def _access() -> ModelAccess:
    if (access := current.get(None)) is None:
        raise RuntimeError("a model can be asked only within an @agent's decide or reflect")
    return access


def _as_function(tool: OfferedTool | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(tool, OfferedTool):
        return dict(tool)
    function = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}
