"""Applying one tool call: whole, or not at all."""

from collections.abc import Generator, Mapping
from typing import Any

from longtown.agents.use_tool import unwrapped
from longtown.errors import BadInput
from longtown.memory.minds import Minds
from longtown.memory.records import DEED
from longtown.store.records import ActionRecord
from longtown.world.inputs import Call, InputKey, Recorder, Request, Result, Service, Steps
from longtown.world.text import digest, one_line
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tool
from longtown.world.turn import Refusal, Turn
from longtown.world.world import World

MAX_NESTING = 3
MAX_NESTED_CALLS = 24


class Stage:
    """Runs tools and rules for one tick, and passes their requests through the recorder."""

    def __init__(
        self, world: World[Any, Any], recorder: Recorder, services: Mapping[str, Service]
    ) -> None:
        self._world = world
        self._toolbox = world.attached(Toolbox)
        self._minds = world.attached(Minds)
        self._recorder = recorder
        self._services = services
        self._asked: dict[tuple[str, str], int] = {}
        self._nested_left = 0
        self.actions: list[ActionRecord] = []

    async def act(self, turn: Turn[Any, Any], call: Call, decision: int) -> Result:
        self._nested_left = MAX_NESTED_CALLS
        turn.calls_left -= 1
        if self._toolbox.standing:
            call = unwrapped(call)
        try:
            return await self._apply(turn, call, decision, depth=0)
        finally:
            self._world.state.keep()
            self._minds.perceive()

    async def run_rules(self, steps: Steps[None] | None) -> None:
        if steps is not None:
            await self._drive(steps, None, 0, 0)
        self._minds.perceive()

    async def _apply(self, turn: Turn[Any, Any], call: Call, decision: int, depth: int) -> Result:
        world, agent = self._world, turn.agent
        known = self._toolbox.tools.get(call.tool)
        record = ActionRecord(
            world.next_number("action"),
            agent.id,
            decision,
            call.tool if known else one_line(call.tool, 80),
            known.category if known else "",
            call.args,
            agent.place,
            world.acting,
        )
        self.actions.append(record)
        recorded, importance = len(self.actions), 1
        before = turn.ended, turn.minutes_used
        mark = world.state.begin()
        world.acting = record.id
        try:
            self._admit(turn, call, depth)
            tool = self._toolbox.usable(turn, call.tool)
            record.tool, record.category = tool.name, tool.category
            outcome = tool.function(turn, **tool.read_arguments(turn, call.args))
            if not isinstance(outcome, str):
                outcome = await self._finish(tool, outcome, turn, decision, depth + 1)
            record.ok, record.result, importance = True, outcome, tool.importance
        except Refusal as refusal:
            world.state.undo(mark)
            del self.actions[recorded:]
            turn.ended, turn.minutes_used = before
            record.result = self._toolbox.without_hints(str(refusal))
        finally:
            world.acting = record.parent
        if importance and not depth:
            text = record.result if record.ok else f"{record.tool} failed: {record.result}"
            self._minds.remember(agent.id, DEED, text, importance, topic=record.tool)
        return Result(call, record.ok, record.result)

    async def _finish(
        self, tool: Tool, outcome: object, turn: Turn[Any, Any], decision: int, depth: int
    ) -> str:
        if isinstance(outcome, Generator):
            outcome = await self._drive(outcome, turn, decision, depth)
        if not isinstance(outcome, str):
            raise BadInput(
                f"plugins: the tool '{tool.name}' returned {type(outcome).__name__}. "
                "Return the text that its user is told."
            )
        return outcome

    def _admit(self, turn: Turn[Any, Any], call: Call, depth: int) -> None:
        if call.problem:
            raise Refusal(call.problem)
        if not turn.agent.alive:
            raise Refusal("You are gone from this world.")
        if turn.ended:
            raise Refusal("Your turn had already ended. Put the call that ends it last.")
        if turn.calls_left < 0:
            raise Refusal("You have used all of this turn's calls.")
        if depth:
            self._nested_left -= 1
            if depth > MAX_NESTING or self._nested_left < 0:
                raise Refusal("Too many tools were called from within tools.")

    async def _drive(
        self, steps: Steps[Any], turn: Turn[Any, Any] | None, decision: int, depth: int
    ) -> Any:
        sent: Any = None
        while True:
            try:
                wanted = steps.send(sent)
            except StopIteration as end:
                return end.value
            if isinstance(wanted, Request):
                sent = await self._ask(wanted, turn.agent.id if turn else "")
            elif turn is None:
                raise TypeError("only a tool can yield a call")
            else:
                sent = await self._apply(turn, wanted, decision, depth)

    async def _ask(self, request: Request, agent: str) -> Any:
        step = self._asked[agent, request.kind] = self._asked.get((agent, request.kind), -1) + 1
        return await self._recorder.ask(
            InputKey(self._world.tick, agent, request.kind, step),
            digest(request.payload),
            lambda: self._services[request.kind](request.payload),
        )
