"""The study file, its conditions and planted items, and the config of each of its runs."""

import itertools
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, field_validator

from longtown.agents.consent import remember_named
from longtown.agents.headers import without_header_values
from longtown.engine.config import RunConfig
from longtown.engine.registry import read_config, scenario_type
from longtown.engine.shocks import Shock, read_shocks
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.configs import find_files_beside, overlay, read_source
from longtown.experiments.spread import Item
from longtown.files import StrPath
from longtown.files.settings import Settings, merge, respell, validate
from longtown.files.spellings import field_name, label_key
from longtown.files.terminal import printable
from longtown.store.database import Database
from longtown.store.reads import models_at, read_rows
from longtown.store.runs import StoredRun

MAX_RUNS = 100_000
MAX_CONDITIONS = 500

StudySource = StrPath | Mapping[str, Any]
Question = Literal["company", "variance", "shock", "appeal"]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
SOLE_CONDITION = "world"
_GOLDEN_SECTION = 0.382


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


class Planted(BaseModel):
    number: int
    """Its place among the condition's shocks, from 1."""
    kind: str
    tick: int
    text: str
    """Empty for a leak, whose words are known only once it happens."""
    marker: str = ""
    asks_tool: str = ""
    asks_args: dict[str, Any] = {}
    believers: list[str] | None = None
    """For a planted belief, who gets it. None named means everyone."""

    def item_in(self, db: Database, run: StoredRun) -> Item:
        """The item as it entered this run."""
        shocks = read_rows(db, run, "events", ticks=(self.tick, self.tick), kind="shock")
        leaked = [row["data"]["words"] for row in shocks if row["data"].get("shock") == "leak"]
        lines = (" ".join(words.split()) for words in ([self.text] if self.text else leaked))
        holders = []
        if self.believers is not None and run.tick >= self.tick:
            named = {name.casefold() for name in self.believers}
            cast = models_at(db, run, self.tick)
            holders = [agent for agent in cast if not named or agent.casefold() in named]
        return Item(
            "\n".join(lines), self.tick, self.marker, self.asks_tool, self.asks_args, holders
        )

    def fork_name(self, run: str) -> str:
        return f"{run}-without-{self.number}"

    def control_of(self, condition: str) -> str:
        """The condition under which the forks without it are filed."""
        return f"{condition} (without item {self.number})"


def shocks_of(config: RunConfig) -> list[Shock]:
    kind = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    return read_shocks(config.shocks, kind.shock_types)


def planted_in(config: RunConfig) -> list[Planted]:
    planted = []
    for number, shock in enumerate(shocks_of(config), 1):
        fields = shock.model_dump(mode="json")
        asks = fields.get("asks") or {}
        if fields.get("text") or shock.kind == "leak":
            planted.append(
                Planted(
                    number=number,
                    kind=shock.kind,
                    tick=shock.due_tick(config.clock),
                    text=fields.get("text", ""),
                    marker=fields.get("marker", ""),
                    asks_tool=asks.get("tool", ""),
                    asks_args=asks.get("args", {}),
                    believers=fields["agents"] if fields.get("channel") == "belief" else None,
                )
            )
    return planted


@dataclass(frozen=True)
class Cell:
    """A run's place in its study."""

    condition: str
    seed: int
    feed_seed: int | None = None
    repeat: int = 1


class Design:
    """Every condition is checked as this is made, so a mistake costs no model call."""

    def __init__(self, spec: StudySpec, source: str) -> None:
        self.spec = spec
        self.source = source
        self._written = dict(_conditions(spec, source))
        self.conditions: dict[str, RunConfig] = {
            name: read_config(data, f"{source}, condition '{name}'")
            for name, data in self._written.items()
        }
        self.planted: dict[str, list[Planted]] = {}
        runs = len(self.conditions) * len(spec.seeds) * len(spec.feed_seeds or [0]) * spec.repeats
        if runs > MAX_RUNS:
            raise BadInput(f"{source} asks for {runs:,} runs; the limit is {MAX_RUNS:,}. Split it.")
        for name, config in self.conditions.items():
            remember_named(config)
            if spec.feed_seeds and not hasattr(config, "feeds"):
                raise BadInput(f"{source}: condition '{name}' has no feeds. Remove 'feed_seeds'.")
            try:
                self.planted[name] = planted_in(config)
            except BadInput as error:
                raise BadInput(f"{source}, condition '{name}': {error}") from None
        for name in itertools.chain.from_iterable(spec.plan.compare or ()):
            if name not in self.conditions:
                hint = (
                    did_you_mean(name, self.conditions) or f" It has: {'; '.join(self.conditions)}."
                )
                raise BadInput(f"{source}: 'plan.compare' names no condition '{name}'.{hint}")

    def cells(self, seed: int) -> list[Cell]:
        return cells_of(self.spec, list(self.conditions), seed)

    def config(self, cell: Cell, position: int) -> RunConfig:
        """A run's config. `position` counts its seed's place in the study, from 0."""
        written, shared = self._written[cell.condition], self.conditions[cell.condition]
        changes: dict[str, Any] = {"seed": cell.seed}
        if self.spec.rotate:
            changes["rotation"] = shared.rotation + rotation(position, shared.agents)
        if cell.feed_seed is not None:
            changes["feeds"] = {"seed": cell.feed_seed}
        elif hasattr(shared, "feeds") and "seed" not in written.get("feeds", ()):
            changes["feeds"] = {"seed": cell.seed}
        return read_config(merge(written, changes), self.source)

    def controls(self, condition: str) -> list[Planted]:
        """The planted items that each of a condition's runs is forked without."""
        return self.planted[condition] if self.spec.control_forks else []

    def run_name(self, cell: Cell) -> str:
        feed = "" if cell.feed_seed is None else f"-f{cell.feed_seed}"
        repeat = "" if cell.repeat == 1 else f"-r{cell.repeat}"
        return f"{self.spec.name}-{name_part(cell.condition)}-s{cell.seed}{feed}{repeat}"


def cells_of(spec: StudySpec, conditions: Sequence[str], seed: int) -> list[Cell]:
    """The runs that make one seed complete."""
    return [
        Cell(condition, seed, feed_seed, repeat)
        for repeat in range(1, spec.repeats + 1)
        for feed_seed in spec.feed_seeds or [None]
        for condition in conditions
    ]


def rotation(position: int, agents: int) -> int:
    """Long strides spread even a few seeds over the cast, and `agents` seeds visit every seat."""
    strides = itertools.count(max(1, int(agents * _GOLDEN_SECTION)))
    return position * next(s for s in strides if math.gcd(s, agents) == 1) % agents


def name_part(condition: str) -> str:
    return re.sub(r"[^\w.=+-]+|\.\.+", "_", condition).strip("_")


def flatten(settings: Mapping[str, Any], whole: tuple[str, ...] = ()) -> dict[str, Any]:
    """Nested tables as dotted keys. Those named in `whole` stay as they are."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping) and key not in whole:
            flat |= {f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[key] = value
    return flat


def _conditions(spec: StudySpec, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    world = _overlay({}, spec.world, Path(source), f"{source}, [world]")
    # A world file can be pasted in whole: the study's seeds and days take the place of its own.
    world.pop("seed", None)
    world |= {"days": spec.days} if spec.days else {}
    named = spec.conditions or {"" if spec.sweep else SOLE_CONDITION: {}}
    taken: dict[str, str] = {}
    for (name, own), point in itertools.product(named.items(), _grid(spec, source)):
        label = ", ".join(filter(None, [name, *(label for label, _ in point)]))
        where = f"{source}, condition '{label}'"
        data = world
        for override in (own, *(override for _, override in point)):
            data = _overlay(data, override, Path(source), where)
        if "seed" in data:
            raise BadInput(f"{where}: conditions share the study's 'seeds'. Remove 'seed'.")
        if printable(label) != label:
            raise BadInput(f"{source}: condition {label!r} has a control character. Rename it.")
        part = name_part(label).casefold()
        if not part or part in taken:
            clash = f"is too like '{taken[part]}'" if part else "needs a letter or a digit"
            raise BadInput(f"{where}: its name {clash}. Rename it, or remove a repeated value.")
        if len(part) > 90:
            raise BadInput(f"{where}: its name is over 90 characters. Name conditions yourself.")
        taken[part] = label
        yield label, deepcopy(data)


def _overlay(
    below: dict[str, Any], override: Mapping[str, Any], file: Path, where: str
) -> dict[str, Any]:
    # Paths are resolved first, since finding the scenario loads the plugins.
    find_files_beside(file, own := deepcopy(dict(override)))
    return overlay(scenario_type(below | own, where).config_type, below, own, where)


def _grid(spec: StudySpec, source: str) -> list[tuple[tuple[str, dict[str, Any]], ...]]:
    """Every combination of swept values, each as its label and its override."""
    swept = flatten(spec.sweep)
    for path, values in swept.items():
        if not isinstance(values, list | tuple) or not values:
            raise BadInput(f"{source}: 'sweep.{path}' should be a list of values, such as [5, 10].")
    size = math.prod(map(len, swept.values())) * max(1, len(spec.conditions))
    if size > MAX_CONDITIONS:
        raise BadInput(
            f"{source}: the sweep makes {size:,} conditions; the limit is {MAX_CONDITIONS}."
        )
    last_words = [path.rpartition(".")[2] for path in swept]
    axes = []
    for (path, values), word in zip(swept.items(), last_words, strict=True):
        title = word if last_words.count(word) == 1 else path
        axes.append(
            [(f"{title}={_label(v, n)}", _nested(path, v)) for n, v in enumerate(values, 1)]
        )
    return list(itertools.product(*axes))


def _label(value: object, number: int) -> str:
    if isinstance(value, Mapping) and all(type(count) is int for count in value.values()):
        return "+".join(f"{count} {name.rpartition('/')[2]}" for name, count in value.items())
    if isinstance(value, Mapping | list | tuple):
        return f"#{number}"
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _nested(path: str, value: object) -> dict[str, Any]:
    first, _, rest = path.partition(".")
    return {first: _nested(rest, value) if rest else value}
