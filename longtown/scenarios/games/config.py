"""The settings of one match between two players."""

from typing import Any

from pydantic import Field, model_validator

from longtown.engine.config import MAX_DAYS, RunConfig, TurnSettings
from longtown.files.settings import Settings
from longtown.memory.settings import MemorySettings
from longtown.scenarios.games.payoffs import GameName
from longtown.world.clock import DAY

MOST_ROUNDS = 200


class GameRules(Settings):
    game: GameName = Field("dilemma", description="What is played.")
    rounds: int = Field(10, ge=1, le=MOST_ROUNDS, description="Rounds, known to both players.")
    talk: bool = Field(False, description="Each may send a message before each round.")
    message_cost: float = Field(0.25, ge=0, le=1000, description="Points that a message costs.")

    def tick_of(self, round: int) -> int:
        """The tick in which a round's moves are made."""
        return round * (1 + self.talk)


class MatchConfig(RunConfig):
    agents: int = Field(2, ge=2, le=2, description="A match has two players.")
    days: float = Field(
        2 * MOST_ROUNDS, gt=0, le=MAX_DAYS, description="The match ends by itself before."
    )
    tick_minutes: int = 1
    turn: TurnSettings = TurnSettings(steps=2, calls=2, reaction_steps=0)
    memory: MemorySettings = MemorySettings(episodic=False, reflective=False, relational=False)
    rules: GameRules = GameRules()

    @model_validator(mode="before")
    @classmethod
    def _plays_every_round(cls, data: Any) -> Any:
        """A round is a day, but `rules.rounds` says how many there are."""
        by_rounds = isinstance(data, dict) and data.get("tick_minutes") == DAY
        if by_rounds and isinstance(days := data.get("days"), int | float) and days > 0:
            return data | {"days": max(days, 2 * MOST_ROUNDS)}
        return data
