"""The settings that a command's short runs share, and the names that follow from them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from pydantic import Field, field_validator

from longtown.agents.consent import remember_named
from longtown.agents.settings import AgentSettings
from longtown.engine.registry import scenario_type
from longtown.experiments.runs.configs import ConfigSource, ModelChoice, count_models, read_source
from longtown.files.settings import merge, respell, validate
from longtown.files.text import read_text
from longtown.world.luck import Luck
from longtown.world.text import digest

_FOR_EACH_RUN = AgentSettings.model_fields.keys() - {"models", "rotation"} | {"plugins"}


class ShortRunSettings(AgentSettings):
    name: str
    seed: int = Field(0, ge=0, lt=2**63)
    budget: float | None = Field(None, ge=0)
    plugins: tuple[str, ...] = ()
    # Unset, runs are stored unless their seeds alone would make them again.
    record: bool | None = None

    @field_validator("name")
    @classmethod
    def _can_name_a_folder(cls, written: str) -> str:
        name = unicodedata.normalize("NFC", written)
        if not re.fullmatch(r"\w[\w .-]{0,59}", name) or ".." in name:
            raise ValueError("it names a folder, so use up to 60 letters, digits, spaces and . - _")
        return name

    @field_validator("rotation")
    @classmethod
    def _is_left_alone(cls, rotation: int) -> int:
        if rotation:
            raise ValueError("this command deals the seats itself, so remove it")
        return rotation

    def for_each_run(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=_FOR_EACH_RUN, exclude_none=True)

    def run_name(self, label: str, config: dict[str, Any]) -> str:
        """Named after all that shapes the run and nothing else, so that it is paid for once."""
        shaping = [
            label,
            scenario_type({**config, "plugins": self.plugins}, "config").rules_version,
            config,
            [[model, self._requests_of(model)] for model in config["models"]],
            self.prompts.model_dump(exclude_defaults=True),
            self.retries.tries,
            [_source_of(plugin) for plugin in self.plugins],
        ]
        words = "-".join(re.findall(r"\w+", re.sub(r"\b(scripted|mock)/", "", label)))
        return f"{self.name}/{words[:90]}-{digest(shaping)[:12]}"

    def _requests_of(self, model: str) -> dict[str, Any]:
        """Unset values are left out, so that a setting added in a later version renames nothing."""
        return {key: value for key, value in self.of_model(model).shaping().items() if value}


def _source_of(plugin: str) -> str:
    return read_text(plugin) if plugin.endswith(".py") else plugin


S = TypeVar("S", bound=ShortRunSettings)


def load_settings(
    kind: type[S], config: ConfigSource, model: ModelChoice, overrides: Mapping[str, Any]
) -> S:
    """`overrides` replace the config's keys; None leaves a key as it is."""
    data, label = read_source(config)
    given = respell(kind, {k: v for k, v in overrides.items() if v is not None}, label)
    if model:
        given["models"] = _counted(model)
    # A cast is replaced whole: merging two would be a third that nobody asked for.
    cast = {"models": given["models"]} if "models" in given else {}
    settings = validate(kind, merge(respell(kind, data, label), given) | cast, label)
    remember_named(settings)
    return settings


def _counted(model: str | Sequence[str] | Mapping[str, int]) -> dict[str, int]:
    """Each NAME counts once, unless it is written NAME=COUNT."""
    if isinstance(model, Mapping):
        return dict(model)
    counts: Counter[str] = Counter()
    for entry in [model] if isinstance(model, str) else model:
        counts.update({name: count or 1 for name, count in count_models(entry, None).items()})
    return dict(counts)


def derived_seed(seed: int, *key: int | str) -> int:
    return Luck(seed, "trial", *key).below(2**48)


def seated(seats: Sequence[str]) -> dict[str, Any]:
    """The config that seats these models. Each one's seats adjoin, going round in a circle."""
    turn = next((at for at in range(len(seats)) if seats[at] != seats[at - 1]), 0)
    models = dict(Counter([*seats[turn:], *seats[:turn]]))
    return {"agents": len(seats), "models": models, "rotation": turn}
