"""From a study file to its conditions, and to the config of each of its runs."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longtown.agents.consent import remember_named
from longtown.engine.config import RunConfig
from longtown.engine.registry import read_config, scenario_type
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.configs import find_files_beside, overlay
from longtown.experiments.study.planted import Planted, planted_in
from longtown.experiments.study.spec import MAX_CONDITIONS, MAX_RUNS, StudySpec
from longtown.files.settings import merge
from longtown.files.terminal import printable

SOLE_CONDITION = "world"
_GOLDEN_SECTION = 0.382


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
    world = _overlay({}, spec.world, f"{source}, [world]")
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
            data = _overlay(data, override, where)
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
        find_files_beside(Path(source), data := deepcopy(data))
        yield label, data


def _overlay(below: dict[str, Any], override: Mapping[str, Any], source: str) -> dict[str, Any]:
    return overlay(
        scenario_type({**below, **override}, source).config_type, below, override, source
    )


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
