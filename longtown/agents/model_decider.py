"""Deciding by asking a model, real or mock."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from longtown.agents.asker import Asker, Exchange
from longtown.agents.chat import Message, Provider, Reply
from longtown.agents.decision import Decision, Observation, Reflection, ReflectionInput
from longtown.agents.probe import Abilities
from longtown.agents.prompts.prompter import NO_PARTS, Parts, Prompter, TurnPrompt
from longtown.agents.prompts.settings import PromptSettings
from longtown.agents.replies.echo import echo_native, json_message
from longtown.agents.replies.reading import Reading, read_reflection, read_turn
from longtown.agents.settings import ModelSettings
from longtown.agents.use_tool import unwrapped
from longtown.world.inputs import Call, Recorder
from longtown.world.names import fold
from longtown.world.tools import Tool
from longtown.world.turn import Refusal


class ModelDecider:
    def __init__(
        self,
        model: ModelSettings,
        abilities: Abilities,
        prompts: PromptSettings,
        provider: Provider,
        recorder: Recorder,
    ) -> None:
        self.instant = provider.instant
        self.model, self.abilities, self.provider = model, abilities, provider
        self._native = abilities.mode == "native"
        self._prompter = Prompter(prompts, abilities.mode, model.vision)
        self._asker = Asker(model, provider, recorder, self._prompter, abilities.max_tokens)

    async def ready(self) -> "ModelDecider":
        return self

    async def decide(
        self, observation: Observation, parts: Parts = NO_PARTS, earlier: TurnPrompt | None = None
    ) -> Decision:
        """A custom agent passes `parts`, and the `earlier` steps that it took by itself."""
        previous = observation.previous
        last: Exchange[TurnPrompt] | None = previous.carried if previous else None
        write = partial(
            self._prompter.turn, observation, earlier=last.prompt if last else earlier, parts=parts
        )
        if last:
            said = self._echo(last, observation.key.step)
            prompt = self._prompter.next_step(observation, last.prompt, said, parts)
        else:
            prompt = write(0)
        read = partial(self._read, observation)
        exchange = await self._asker.ask(observation, prompt, write, read)
        reading, prompted = exchange.reading, exchange.prompt.prompted()
        return Decision(
            reading.calls, reading.words, exchange.troubles, exchange, prompted=prompted
        )

    async def reflect(self, day: ReflectionInput) -> Reflection:
        write = partial(self._prompter.reflection, day)
        exchange = await self._asker.ask(
            day, write(0), write, lambda reply, prompt: read_reflection(reply, prompt.shown)
        )
        reading, prompted = exchange.reading, exchange.prompt.prompted(day)
        return Reflection(reading.words, reading.cited, exchange.troubles, prompted)

    def _read(self, seen: Observation, reply: Reply, prompt: TurnPrompt) -> Reading:
        # Once they have seen their results, some models say that they are done by saying nothing.
        reading = read_turn(
            reply, prompt.offer.by_name, in_json=not self._native, may_be_empty=seen.key.step > 0
        )
        if seen.identity.standing_tools and reading.calls:
            problems = [unwrapped(call).problem for call in reading.calls]
            if all(problems):
                return Reading(problem=problems[0])
        only_words = reading.words and not reading.calls
        if only_words and hasattr(seen.view, "read_words"):
            call = seen.view.read_words(reading.words)
            if call:
                reading.calls.append(call)
                reading.note("repaired")
        needs_call = getattr(seen.view, "needs_call", False) and not reading.problem
        if needs_call and (problem := _problem_with_first(reading.calls, seen.tools)):
            return Reading(problem=problem)
        return reading

    def _echo(self, last: Exchange[TurnPrompt], step: int) -> Message:
        if self._native:
            return echo_native(last.reply["message"], last.reading, step)
        return json_message(last.reading.words, last.reading.calls)


def _problem_with_first(calls: list[Call], tools: tuple[Tool, ...]) -> str:
    call = unwrapped(calls[0]) if calls else Call("")
    tool = next((each for each in tools if fold(each.name) == fold(call.tool)), None)
    if tool is None:
        return f"it must call {' or '.join(each.name for each in tools)}"
    try:
        tool.read_arguments(None, call.args)
    except Refusal as refusal:
        return call.problem or str(refusal).removesuffix(".")
    return call.problem


class UnprobedDecider:
    """For a simulation whose models were not checked first: it probes when it is first asked."""

    instant = False

    def __init__(self, make: Callable[[], Awaitable[ModelDecider]]) -> None:
        self._make = make
        self._making: asyncio.Future[ModelDecider] | None = None

    async def decide(self, observation: Observation) -> Decision:
        return await (await self.ready()).decide(observation)

    async def reflect(self, day: ReflectionInput) -> Reflection:
        return await (await self.ready()).reflect(day)

    def ready(self) -> asyncio.Future[ModelDecider]:
        self._making = self._making or asyncio.ensure_future(self._make())
        return self._making
