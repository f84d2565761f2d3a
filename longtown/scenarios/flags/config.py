"""The settings of one Flag Game."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from longtown.engine.config import MAX_DAYS, RunConfig, TurnSettings
from longtown.errors import did_you_mean
from longtown.files.settings import Settings
from longtown.memory.settings import MemorySettings
from longtown.scenarios.flags.catalogue import COUNTRIES, POSITIONS, countries_in

Organisation = Literal["pairwise", "broadcast", "manager", "alone"]
Position = Annotated[int, Field(ge=0, lt=POSITIONS)]
MOST_AGENTS = 1024
MOST_ROUNDS = 1000


def country_called(written: str) -> str:
    named = countries_in(written[:200])
    if len(named) != 1:
        hint = did_you_mean(written, COUNTRIES) or f" Choose from: {', '.join(COUNTRIES)}."
        raise ValueError(f"there is no flag of '{written[:80]}'.{hint}")
    return named[0]


class FlagRules(Settings):
    country: str | None = Field(None, description="The hidden flag. Unset: drawn by the seed.")
    organisation: Organisation = Field("pairwise", description="How beliefs are passed.")
    rounds: int = Field(10, ge=1, le=MOST_ROUNDS, description="The most rounds that are played.")
    awareness: float | None = Field(
        None, ge=0, le=1, description="How far agents are told to trust peers. Unset: not told."
    )
    reasons: bool = Field(True, description="A message holds a reason as well as a country.")
    remembered: int = Field(8, ge=1, le=200, description="Entries in an agent's memory.")
    patience: int = Field(5, ge=1, description="Unanimous polls in a row that end the game.")
    crops: tuple[Position, ...] = Field(
        (), description="Crop positions, dealt to the seats in turn. Unset: drawn by the seed."
    )

    @field_validator("country")
    @classmethod
    def _has_a_flag(cls, written: str | None) -> str | None:
        return None if written is None else country_called(written)


class FlagsConfig(RunConfig):
    sampled_agents = None

    agents: int = Field(8, ge=1, le=MOST_AGENTS + 1, description="Agents, any manager included.")
    days: float = Field(365, gt=0, le=MAX_DAYS, description="The game ends by itself long before.")
    tick_minutes: int = 1
    turn: TurnSettings = TurnSettings(steps=2, calls=2, reaction_steps=0)
    memory: MemorySettings = MemorySettings(episodic=False, reflective=False, relational=False)
    rules: FlagRules = FlagRules()

    @model_validator(mode="after")
    def _has_someone_to_talk_to(self) -> Self:
        if self.agents < 2 and self.rules.organisation != "alone":
            raise ValueError("agents must be at least 2, so that beliefs can be passed")
        return self
