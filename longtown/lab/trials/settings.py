"""The settings that all of an instrument's runs share."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import Field, field_validator

from longtown.agents.settings import AgentSettings
from longtown.files.settings import merge, respell, validate
from longtown.lab.runs.configs import ConfigSource, read_source
from longtown.world.luck import Luck

_FOR_EACH_RUN = AgentSettings.model_fields.keys() - {"models", "rotation"} | {"plugins"}


class TrialSettings(AgentSettings):
    name: str
    seed: int = Field(0, ge=0, lt=2**63)
    budget: float | None = Field(None, ge=0)
    plugins: tuple[str, ...] = ()
    # Unset, runs are stored unless their seeds alone would make them again.
    record: bool | None = None

    @field_validator("name")
    @classmethod
    def _can_name_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,59}", name) or ".." in name:
            raise ValueError("it names a folder, so use up to 60 letters, digits, spaces and . - _")
        return name

    def for_each_run(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=_FOR_EACH_RUN, exclude_none=True)


S = TypeVar("S", bound=TrialSettings)


def load_settings(kind: type[S], source: ConfigSource, overrides: Mapping[str, Any]) -> S:
    """`overrides` replace the file's keys; None leaves a key as it is."""
    data, label = read_source(source)
    given = respell(kind, {k: v for k, v in overrides.items() if v is not None}, label)
    cast = {"models": given["models"]} if "models" in given else {}
    return validate(kind, merge(respell(kind, data, label), given) | cast, label)


def trial_seed(seed: int, *key: int | str) -> int:
    return Luck(seed, "trial", *key).below(2**48)


def seated(seats: Sequence[str]) -> dict[str, Any]:
    """The config that seats these models. Each one's seats adjoin, going round in a circle."""
    turn = next((at for at in range(len(seats)) if seats[at] != seats[at - 1]), 0)
    models = dict(Counter([*seats[turn:], *seats[:turn]]))
    return {"agents": len(seats), "models": models, "rotation": turn}
