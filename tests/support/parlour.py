"""A scenario of four tools, for tests of the model path that should not depend on the town."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

from longtown.agents.consent import remember_named
from longtown.agents.deciders import check_models
from longtown.agents.decision import Decision, Observation
from longtown.engine.config import RunConfig
from longtown.engine.recorder import InputRecorder
from longtown.engine.sample import sample_observation
from longtown.engine.scenario import Scenario
from longtown.engine.simulation import Simulation
from longtown.files.settings import validate
from longtown.store.records import InputRecord, TickRecord
from longtown.world.entities import Agent
from longtown.world.inputs import Answer, Call, InputKey, ModelCall
from longtown.world.toolbox import Toolbox
from longtown.world.tools import tool
from longtown.world.turn import Turn
from longtown.world.world import World

NAMES = ("Ann", "Bo", "Cy", "Di", "Ed", "Flo")
PNG = b"\x89PNG\r\n\x1a\n"


@tool(category="talk")
def say(turn: Turn[Any, Any], text: str) -> str:
    """Speak. Everyone in the room hears it."""
    others = [agent for agent in turn.world.living if agent is not turn.agent]
    turn.emit("speech", f"{turn.agent.name} said: {text}", seen_by=others)
    return f"You said: {text}"


@tool(category="talk")
def invite(turn: Turn[Any, Any], guests: list[str], hour: int = 18) -> str:
    """Invite people."""
    return f"You invited {' and '.join(guests)} for {hour}."


@tool(category="talk")
def vote(turn: Turn[Any, Any], choice: Literal["yes", "no"]) -> str:
    """Vote."""
    return f"You voted {choice}."


@tool(category="time")
def rest(turn: Turn[Any, Any]) -> str:
    """End your turn."""
    turn.end()
    return "You rested."


TOOLS = {each.name: each for each in (say, invite, vote, rest)}


@dataclass
class Room:
    tick: int

    def describe(self) -> str:
        return f"It is round {self.tick}."

    def image(self) -> bytes:
        return PNG

    def read_words(self, words: str) -> Call | None:
        return Call("vote", {"choice": "yes"}) if words == "Aye" else None


def chatty(seen: Observation) -> Decision:
    return Decision([Call("say", {"text": f"Number {seen.luck.below(1000)}."}), Call("rest")])


class Parlour(Scenario[RunConfig, World[Any, Any]]):
    name = "parlour"
    default_cast = ("chatty",)

    def __init__(self, config: RunConfig) -> None:
        super().__init__(config, Toolbox(TOOLS.values()), {"chatty": chatty})

    def populate(self, world: World[Any, Any]) -> None:
        for seat, name in enumerate(NAMES[: self.config.agents]):
            world.state.add(Agent(name, name, seat))

    def briefing(self, world: World[Any, Any]) -> str:
        return "You sit in a parlour. " * 100

    def view(self, turn: Any) -> Room:
        return Room(turn.world.tick)


class Sitting:
    """Checks its models and plays, keeping every input so that a later sitting can reuse them."""

    def __init__(self, model: str = "openai/loop", **config: Any) -> None:
        retries = {"backoff_seconds": 0.001, "outage_seconds": 20} | config.pop("retries", {})
        data = {"models": {model: 1}, "agents": 1, "retries": retries} | config
        self.config = validate(RunConfig, data, "test")
        remember_named(self.config)
        self.inputs: list[InputRecord] = []
        self.waits: list[str] = []
        self.ticks: list[TickRecord] = []

    def play(self, ticks: int = 1, after: "Sitting | None" = None) -> "Sitting":
        asyncio.run(self._play(ticks, after.inputs if after else []))
        return self

    @property
    def hash(self) -> str:
        return self.ticks[-1].state_hash

    @property
    def actions(self) -> list[tuple[str, dict[str, Any]]]:
        return [(a.tool, a.args) for tick in self.ticks for a in tick.actions if a.ok]

    @property
    def troubles(self) -> list[str]:
        return [each for tick in self.ticks for d in tick.decisions for each in d.troubles]

    @property
    def tokens_counted(self) -> int:
        calls = filter(None, [record.answer.call for record in self.inputs])
        return sum(call.prompt_tokens + call.completion_tokens for call in calls)

    @property
    def calls(self) -> list[ModelCall]:
        played = [record.answer.call for record in self.inputs if record.key.tick and record.digest]
        return [call for call in played if call]

    async def _play(self, ticks: int, earlier: list[InputRecord]) -> None:
        answers = {(record.key, record.digest): record.answer for record in earlier}

        def recorded(key: InputKey, digest: str) -> Answer | None:
            return answers.get((key, digest))

        config = self.config
        recorder = InputRecorder(
            recorded, store=self.inputs.append, budget=config.budget, on_wait=self.waits.append
        )
        unchecked = Simulation(Parlour(config))
        self.config = await check_models(
            config,
            unchecked.seating.models(),
            unchecked.scenario.policies,
            lambda: sample_observation(unchecked.scenario),
            recorder,
            config.budget is not None,
            config.memory.embedding_model,
        )
        self.simulation = Simulation(Parlour(self.config), recorder)
        try:
            for _ in range(ticks):
                self.ticks.append(await self.simulation.tick())
                self.inputs += recorder.take_pending()
        finally:
            await self.simulation.deciders.close()
