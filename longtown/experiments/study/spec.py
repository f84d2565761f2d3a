"""The study file."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from longtown.agents.headers import without_header_values
from longtown.engine.config import RunConfig
from longtown.errors import BadInput
from longtown.experiments.runs.configs import read_source
from longtown.files import StrPath
from longtown.files.settings import Settings, respell, validate
from longtown.files.spellings import field_name, label_key

MAX_RUNS = 100_000
MAX_CONDITIONS = 500

StudySource = StrPath | Mapping[str, Any]
Question = Literal["company", "variance", "shock", "appeal"]
Seed = Annotated[int, Field(ge=0, lt=2**63)]


class Plan(Settings):
    """What the study sets out to test. Its report marks all else as exploratory."""

    measures: tuple[str, ...] = ()
    compare: tuple[tuple[str, str], ...] | None = None
    """Pairs of conditions. Unset: every pair."""
    questions: tuple[Question, ...] = ()

    @field_validator("measures")
    @classmethod
    def _plainly_spelt(cls, measures: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(" ".join(label_key(name).split()) for name in measures))


class StudySpec(Settings):
    name: str
    seeds: tuple[Seed, ...] = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    feed_seeds: tuple[Seed, ...] | None = None
    """Crossed with `seeds`. Unset: each seed is also its own feed seed."""
    repeats: int = Field(1, ge=1, le=1000)
    days: float | None = Field(None, gt=0)
    budget: float | None = Field(None, ge=0)
    rotate: bool = True
    control_forks: bool = True
    """Fork each run just before each planted item, and play on without it."""
    world: dict[str, Any] = Field(default_factory=dict)
    conditions: dict[str, dict[str, Any]] = Field(default_factory=dict, max_length=MAX_CONDITIONS)
    sweep: dict[str, Any] = Field(default_factory=dict)
    plan: Plan = Plan()

    _hide_headers = field_validator("world", "conditions", "sweep")(without_header_values)

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if not _can_name_runs(name):
            raise ValueError(
                "start with a letter or digit; use up to 60 of them, spaces and . _ - +"
            )
        return unicodedata.normalize("NFC", name)

    @field_validator("seeds", "feed_seeds", mode="before")
    @classmethod
    def _counted_or_listed(cls, seeds: object) -> object:
        if isinstance(seeds, str) and re.fullmatch(r"\s*[0-9]{1,9}\s*", seeds):
            seeds = int(seeds)
        if isinstance(seeds, range):
            seeds = list(seeds[: MAX_RUNS + 1])
        if type(seeds) is int and 1 <= seeds <= MAX_RUNS:
            return range(1, seeds + 1)
        listed = isinstance(seeds, list | tuple) and seeds and bool not in map(type, seeds)
        if seeds is not None and not listed:
            raise ValueError(f"give a number from 1 to {MAX_RUNS:,}, or a list such as [3, 7, 12]")
        return seeds

    @field_validator("seeds", "feed_seeds")
    @classmethod
    def _distinct(cls, seeds: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if seeds and len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice; to rerun seeds, set repeats")
        return seeds


def _can_name_runs(name: str) -> bool:
    composed = unicodedata.normalize("NFC", name)
    return bool(re.fullmatch(r"\w[\w .+-]{0,59}", composed)) and ".." not in name


def read_study(config: StudySource) -> tuple[StudySpec, str]:
    """A study, checked, and what to call it in an error. A file lends it its own name."""
    written, source = read_source(config, "study")
    if config is None or isinstance(config, Mapping):
        return validate(StudySpec, written, source), source
    path = Path(config)
    if not written:
        raise BadInput(f"{path} is empty. The smallest study is one line, such as: seeds = 10")
    data = respell(StudySpec, written, source)
    of_a_world = RunConfig.model_fields.keys() - {"seed", *StudySpec.model_fields}
    if stray := sorted(of_a_world.intersection(map(field_name, data))):
        raise BadInput(f"{path}: '{stray[0]}' is a world's setting. Put it under [world].")
    if "name" not in data and not _can_name_runs(path.stem):
        raise BadInput(f'{path}: its file name cannot name runs. Add a line such as name = "mine".')
    return validate(StudySpec, {"name": path.stem} | data, source), source


def overridden(spec: StudySpec, **options: object) -> StudySpec:
    """None leaves a key as it is. A number of seeds takes the study's own first, then goes on."""
    given = {key: value for key, value in options.items() if value is not None}
    count = given.get("seeds")
    if type(count) is int and 1 <= count <= MAX_RUNS:
        after = max(spec.seeds) + 1
        given["seeds"] = [*spec.seeds, *range(after, after + count)][:count]
    return validate(StudySpec, spec.model_dump() | given, "options")
