"""The settings of one match between two players."""

from pydantic import Field

from longtown.engine.config import MAX_DAYS, RunConfig, TurnSettings
from longtown.files.settings import Settings
from longtown.memory.settings import MemorySettings
from longtown.scenarios.games.payoffs import GameName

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
