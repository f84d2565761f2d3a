"""The settings that every run has. A scenario's config extends them."""

import copy
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from longtown.agents.settings import AgentSettings
from longtown.engine.config_migrations import Migration
from longtown.errors import BadInput
from longtown.files.settings import Settings
from longtown.memory.settings import MemorySettings
from longtown.world.clock import DAY, Clock

MAX_AGENTS = 100_000
MAX_DAYS = 36_500


class OutcomeSettings(Settings):
    """Like the warning's, these never touch the world or its hash."""

    collapsed_below: float = Field(
        0.5, ge=0, le=1, description="Collapsed once less than this share of the start is alive."
    )
    collapsed_when: str | None = Field(
        None, description="A rule over a day's metrics that replaces it, such as 'alive < 8'."
    )


class WarningSettings(Settings):
    file: str | None = Field(None, description="A warning saved by `longtown warn fit`.")
    action: Literal["alert", "pause"] = Field("alert", description="What an alarm does.")
    risk: float | None = Field(
        None, ge=0, le=1, description="Alarm above this risk. Unset: the warning's own threshold."
    )
    condition: str | None = Field(
        None, description="The training condition that this run is of. Unset: its study's."
    )
    shocks: tuple[dict[str, Any], ...] = Field(
        (), description="Applied at the tick after the first alarm. They take no day or tick."
    )


def agents_in(models: object) -> int | None:
    """The number of agents that an unchecked table of models implies. A lone 1 implies none."""
    counts = list(models.values()) if isinstance(models, Mapping) else []
    return sum(counts) if all(type(count) is int for count in counts) and sum(counts) > 1 else None


class TurnSettings(Settings):
    steps: int = Field(4, ge=1, le=50, description="Decisions, and so model calls, in a turn.")
    calls: int = Field(8, ge=1, le=200, description="Tool calls in a turn.")
    reaction_steps: int = Field(
        1, ge=0, le=50, description="Decisions for one who is spoken to or harmed."
    )
    reaction_calls: int = Field(3, ge=1, le=200, description="Tool calls in such a reaction.")


class RunConfig(AgentSettings):
    # A subclass lists the steps for its own settings. Only ever append to such a list.
    migrations: ClassVar[Sequence[Migration]] = ()
    # A dry run of a large world rehearses this many. None: one agent's calls depend on how many
    # others there are, so it rehearses all.
    sampled_agents: ClassVar[int | None] = 50

    scenario: str = Field("town", description="What is simulated.")
    agents: int = Field(10, ge=1, le=MAX_AGENTS, description="Agents at the start.")
    days: float = Field(15, gt=0, le=MAX_DAYS, description="Simulated days to run.")
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes all luck, but not a model's sampling.")
    tick_minutes: int = Field(30, ge=1, le=DAY, description="Simulated minutes in a tick.")
    start_hour: int = Field(7, ge=0, le=23, description="The hour at which each day begins.")
    turn_order: Literal["concurrent", "round_robin"] = Field(
        "concurrent", description="All decide at once, or one takes its whole turn at a time."
    )
    budget: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="Pause once this many US dollars are spent."
    )
    realtime: float | None = Field(
        None, gt=0, le=1e6, description="Simulated minutes per real minute. Unset: flat out."
    )
    timezone: str = Field("UTC", description="The zone of the wall clock, for `realtime`.")
    plugins: tuple[str, ...] = Field(
        (), description="Modules or .py files that add tools, metrics, policies or scenarios."
    )
    turn: TurnSettings = TurnSettings()
    memory: MemorySettings = MemorySettings()
    rules: Settings = Settings()
    outcome: OutcomeSettings = OutcomeSettings()
    warning: WarningSettings = WarningSettings()
    shocks: tuple[dict[str, Any], ...] = Field((), description="Scheduled interventions.")
    config_version: tuple[int, ...] = Field(
        (), description="Set by Longtown: how many of each class's migrations this has had."
    )

    @classmethod
    def migrations_by_class(cls) -> list[Sequence[Migration]]:
        """This class's own come last."""
        classes = (each for each in reversed(cls.__mro__) if issubclass(each, RunConfig))
        return [vars(each).get("migrations", ()) for each in classes]

    @classmethod
    def migrated(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """A stored config's data, in today's settings."""
        data = copy.deepcopy(dict(stored))
        version = data.pop("config_version", ())
        if not isinstance(version, list | tuple) or not all(type(n) is int for n in version):
            raise BadInput("config_version is set by Longtown. Remove it from the config.")
        for done, steps in zip_longest(version, cls.migrations_by_class()):
            if (done or 0) > len(steps or ()):
                raise BadInput(
                    "This config was stored by a newer version of Longtown or of its scenario. "
                    "Upgrade to that version."
                )
            for step in (steps or ())[done:]:
                step(data)
        return data | {"config_version": cls.current_version()}

    @classmethod
    def current_version(cls) -> list[int]:
        return [len(steps) for steps in cls.migrations_by_class()]

    @property
    def clock(self) -> Clock:
        return Clock(self.tick_minutes, self.start_hour)

    @property
    def ticks(self) -> int:
        return max(1, self.clock.ticks_in(self.days))

    @property
    def most_calls_a_day(self) -> int | None:
        """A whole world's, for a dry run. None: every agent may act in every tick."""
        return None

    def _other_models(self) -> list[str]:
        shocks = (*self.shocks, *self.warning.shocks)
        tables = ({key.casefold(): value for key, value in each.items()} for each in shocks)
        named = [self.memory.embedding_model, *(table.get("model") for table in tables)]
        return [model for model in named if isinstance(model, str)]

    @model_validator(mode="before")
    @classmethod
    def _count_agents(cls, data: Any) -> Any:
        models = data.get("models") if isinstance(data, dict) else None
        if isinstance(models, dict) and "agents" not in data and (count := agents_in(models)):
            return {**data, "agents": count}
        return data

    @model_validator(mode="before")
    @classmethod
    def _note_version(cls, data: Any) -> Any:
        return data | {"config_version": cls.current_version()} if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _models_fill_the_cast(self) -> Self:
        cast = sum(self.models.values())
        if not self.models or (len(self.models) > 1 and cast != self.agents):
            raise ValueError(
                f"the counts in models add up to {cast}, but agents is {self.agents}; "
                "make them equal"
            )
        return self

    @field_validator("tick_minutes")
    @classmethod
    def _divides_a_day(cls, minutes: int) -> int:
        if DAY % minutes:
            raise ValueError("it must divide a day evenly, as 15, 30 and 60 do")
        return minutes

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError("use an IANA name, such as Europe/Paris") from None
        return name
