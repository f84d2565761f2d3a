"""The Flag Game, as the engine sees it."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from longtown.engine.scenario import Scenario
from longtown.engine.shocks import Shock
from longtown.scenarios.flags.catalogue import COUNTRIES, POSITIONS, crop
from longtown.scenarios.flags.config import FlagRules, FlagsConfig, Position
from longtown.scenarios.flags.entities import (
    OVER,
    Answer,
    FlagWorld,
    Guesser,
    Progress,
    progress_of,
)
from longtown.scenarios.flags.organisations import MANAGER, agent_at, answering, pass_beliefs
from longtown.scenarios.flags.outcomes import COLLAPSE
from longtown.scenarios.flags.policies import POLICIES
from longtown.scenarios.flags.view import REASON_CHARACTERS, FlagView, awareness_band, briefing
from longtown.telemetry.day import Day
from longtown.telemetry.metric import metric
from longtown.world.arguments import MaxLength
from longtown.world.luck import Luck
from longtown.world.text import one_line
from longtown.world.toolbox import Toolbox
from longtown.world.tools import tool
from longtown.world.turn import Turn
from longtown.world.world import World

if TYPE_CHECKING:
    Country = str
else:
    Country = Literal[COUNTRIES]
FlagTurn = Turn[Guesser, FlagRules]


@tool(category="flags", importance=0)
def answer(turn: FlagTurn, country: Country, reason: Annotated[str, MaxLength(4000)] = "") -> str:
    """Name the country whose flag you believe it is."""
    said = turn.state.all(Answer)[turn.agent.id]
    said.country, said.reason = country, one_line(reason, REASON_CHARACTERS)
    turn.end()
    return f"You answered {country}."


class CropShock(Shock):
    """Patch what these agents see."""

    kind = "crop"
    position: Position

    def apply(self, world: World[Any, Any]) -> None:
        for agent in self.targets(world):
            if agent.crop is not None:
                agent.crop = self.position
                world.emit("shock", f"{agent.name} has a new crop.", target=agent, shock=self.kind)


def deal_crops(seed: int, observers: int) -> list[int]:
    """Positions without replacement, for as long as there are any left."""
    positions = Luck(seed, "crops").shuffled(range(POSITIONS))
    return [positions[seat % POSITIONS] for seat in range(observers)]


@metric("game", finest="world", between=(0, 1))
def accuracy(day: Day) -> float | None:
    """The share who name the true flag in the latest poll, or whether the manager does."""
    polls = [event.data for event in day.whole.events if event.kind == "poll"]
    if not polls:
        return None
    last = polls[-1]
    beliefs: list[str] = last["beliefs"] if last["verdict"] is None else [last["verdict"]]
    return beliefs.count(last["truth"]) / len(beliefs)


class FlagGame(Scenario[FlagsConfig, FlagWorld]):
    name = "flags"
    content_files = ("prompts.toml",)
    config_type = FlagsConfig
    agent_type = Guesser
    shock_types = (CropShock,)
    default_cast = ("civic",)
    metrics = (accuracy,)
    charted = ("accuracy",)
    collapse = COLLAPSE
    labels = {}  # noqa: RUF012

    def __init__(self, config: FlagsConfig) -> None:
        super().__init__(config, Toolbox([answer]), POLICIES)

    def populate(self, world: FlagWorld) -> None:
        rules, seed, state = world.rules, world.origin.seed, world.state
        state.add(Progress("game", rules.country or Luck(seed, "flag").choice(COUNTRIES)))
        observers = self.config.agents - (rules.organisation == "manager")
        crops = rules.crops or deal_crops(seed, observers)
        for seat in range(observers):
            state.add(Guesser(agent_at(seat), agent_at(seat), seat, crop=crops[seat % len(crops)]))
        if rules.organisation == "manager":
            state.add(Guesser(MANAGER, MANAGER, observers))
        for agent in world.agents:
            state.add(Answer(agent))

    def briefing(self, world: FlagWorld) -> str:
        return briefing(world.rules)

    def view(self, turn: FlagTurn) -> FlagView:
        game, agent = progress_of(turn.world), turn.agent
        return FlagView(
            None if agent.crop is None else crop(game.country, agent.crop),
            agent.remembered,
            tuple([report for report in game.reports if report[0] != agent.name]),
            awareness_band(turn.rules.awareness),
        )

    def before_turns(self, world: FlagWorld) -> None:
        answers = world.state.all(Answer)
        for agent in answering(world):
            answers[agent.id].country = ""

    def due(self, world: FlagWorld) -> list[Guesser]:
        return answering(world)

    def after_turns(self, world: FlagWorld) -> None:
        pass_beliefs(world)

    def finished(self, world: FlagWorld) -> bool:
        return progress_of(world).phase == OVER

    def outcome(self, world: FlagWorld) -> str | None:
        return progress_of(world).outcome
