"""Deciding by a player outside the world's process, who is shown what a model would be."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import orjson

from longtown.agents.chat import Message, Reply
from longtown.agents.decision import Decision, Observation, Reflection, ReflectionInput
from longtown.agents.open_turn import REFLECT, Move, OpenTurn, reflect_tool
from longtown.agents.prompts.prompter import Prompt, Prompter
from longtown.agents.prompts.tokens import tokens_in_messages
from longtown.agents.replies.echo import echo_native
from longtown.agents.replies.reading import Reading
from longtown.errors import BadInput
from longtown.world.inputs import Answer, Call, ModelCall, Recorder, Result
from longtown.world.text import digest


class Players(Protocol):
    """The way to whoever plays the outside seats."""

    async def move(self, turn: OpenTurn) -> Move:
        """Wait for the answer, which `OpenTurn.check` has passed."""

    def report(self, agent: str, turn: str, results: list[dict[str, Any]]) -> None:
        """Pass on what the calls of a move led to."""

    def close(self) -> None: ...


class OutsideDecider:
    instant = False

    def __init__(
        self, model: str, prompter: Prompter, recorder: Recorder, players: Players | None
    ) -> None:
        self._model = model
        self._prompter = prompter
        self._recorder = recorder
        self._players = players

    async def decide(self, observation: Observation) -> Decision:
        if observation.previous and observation.previous.carried:
            prompt = self._prompter.next_step(observation, *observation.previous.carried)
        else:
            prompt = self._prompter.turn(observation, 0, None)
        turn = _open_turn(observation, prompt, prompt.form.tools)
        turn.calls_left = observation.calls_left
        turn.view = orjson.loads(orjson.dumps(observation.view))
        turn.news = [memory.text for memory in observation.news]
        said = await self._ask(observation, prompt, turn)
        functions = [call["function"] for call in said.get("tool_calls", ())]
        calls = [Call(each["name"], orjson.loads(each["arguments"])) for each in functions]
        report = partial(self._report, turn)
        return Decision(
            calls,
            said["content"] or "",
            carried=(prompt, said),
            on_results=report,
            prompted=prompt.prompted(),
        )

    async def reflect(self, day: ReflectionInput) -> Reflection:
        prompt = self._prompter.reflection(day, 0)
        turn = _open_turn(day, prompt, [reflect_tool(sorted(prompt.shown))])
        said = orjson.loads((await self._ask(day, prompt, turn))["content"])
        cited = tuple(dict.fromkeys(said["episodes"]))
        return Reflection(said["reflection"], cited, prompted=prompt.prompted(day))

    async def _ask(
        self, about: Observation | ReflectionInput, prompt: Prompt, turn: OpenTurn
    ) -> Message:
        async def fetch() -> Answer:
            if self._players is None:
                raise BadInput(
                    f"{turn.name} is played from outside, and a player can join only a stored "
                    "run. Record the runs, or choose another model."
                )
            call = ModelCall(self._model, prompt.messages, prompt.form.tools, cost_usd=0.0)
            call.sent_ms = time.time_ns() // 1_000_000
            message = _as_message(turn, await self._players.move(turn))
            call.latency_ms = time.time_ns() // 1_000_000 - call.sent_ms
            call.prompt_tokens = prompt.form.tokens + tokens_in_messages(prompt.messages)
            call.completion_tokens = tokens_in_messages([message])
            return Answer(Reply(message=message, finish="stop"), call)

        request = digest([self._model, turn.id])
        reply: Reply = await self._recorder.ask(about.key, request, fetch)
        return reply["message"]

    def _report(self, turn: OpenTurn, results: Sequence[Result]) -> None:
        if self._players:
            plain = [{"tool": r.call.tool, "ok": r.ok, "text": r.text} for r in results]
            self._players.report(turn.agent, turn.id, plain)


def _open_turn(
    about: Observation | ReflectionInput, prompt: Prompt, tools: list[dict[str, Any]]
) -> OpenTurn:
    key, clock = about.key, about.clock
    return OpenTurn(
        id=digest([list(key), prompt.form.digest, prompt.messages]),
        agent=key.agent,
        name=about.identity.name,
        tick=key.tick,
        time=clock.label(clock.minute_of(key.tick)),
        purpose=key.purpose,
        step=key.step,
        messages=prompt.messages,
        tools=tools,
    )


def _as_message(turn: OpenTurn, move: Move) -> Message:
    """The move as a model would have replied."""
    if turn.purpose == "reflection":
        given = [call.args for call in move.calls if call.tool == REFLECT]
        said = given[0] if given else {"reflection": "", "episodes": []}
        return {"role": "assistant", "content": orjson.dumps(said).decode()}
    if not move.calls:
        return {"role": "assistant", "content": move.reason}
    return echo_native({}, Reading(move.calls, move.reason), turn.step)
