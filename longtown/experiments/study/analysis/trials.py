"""A study's runs as plain data: all that its analysis may look at."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any

from longtown.experiments.spread import Spread
from longtown.experiments.study.design import Cell
from longtown.experiments.study.record import StudyRecord
from longtown.experiments.study.roster import FAILED, FINISHED

if TYPE_CHECKING:
    from longtown.telemetry.onsets import Onsets

Series = Sequence[float | None]


@dataclass(frozen=True)
class Life:
    """One of the starting cast. Times are in days from the start, and None means never."""

    model: str | None
    daily: Mapping[str, Series]
    end: float
    first_offence: float | None = None
    first_victim: float | None = None
    """Of a crime before its own first offence, as is `first_witness`."""
    first_witness: float | None = None


@dataclass(frozen=True)
class Trial:
    cell: Cell
    status: str
    run: str | None = None
    reason: str | None = None
    days: float = 0
    planned_days: float = 0
    agents: int = 0
    ticks_per_day: int = 1
    outcome: str | None = None
    collapse_day: int | None = None
    cost_usd: float | None = None
    state_hash: str | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    daily: Mapping[str, Series] = field(default_factory=dict)
    lives: Mapping[str, Life] = field(default_factory=dict)
    spreads: Mapping[int, Spread] = field(default_factory=dict)
    """By the planted item's number."""
    onsets: Sequence["Onsets"] = ()

    @property
    def twin_key(self) -> tuple[int, int | None, int]:
        return self.cell.seed, self.cell.feed_seed, self.cell.repeat

    def can_tell(self, metric: str) -> bool:
        return any(value is not None for value in self.daily.get(metric, ()))

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(life.model for life in self.lives.values() if life.model))


@dataclass(frozen=True)
class Evidence:
    name: str
    record: StudyRecord
    trials: Sequence[Trial]
    """Every run, those yet to start and control forks included."""
    conditions: Sequence[str]
    """Without those of control forks."""
    complete_seeds: Sequence[int]
    """Seeds whose every run has finished or failed."""
    meltdown_threshold: float | None = None

    @cached_property
    def _by_condition(self) -> dict[str, list[Trial]]:
        grouped = defaultdict(list)
        for trial in self.trials:
            grouped[trial.cell.condition].append(trial)
        return grouped

    def all_of(self, condition: str) -> list[Trial]:
        return self._by_condition[condition]

    def complete(self, condition: str) -> list[Trial]:
        seeds = set(self.complete_seeds)
        ended = (t for t in self.all_of(condition) if t.status in (FINISHED, FAILED))
        return [trial for trial in ended if trial.cell.seed in seeds]

    def finished(self, condition: str) -> list[Trial]:
        return [trial for trial in self.complete(condition) if trial.status == FINISHED]

    def twins(self, first: str, second: str) -> list[tuple[Trial, Trial]]:
        """Finished runs of two conditions that share their seed, feed seed and repeat."""
        others = {trial.twin_key: trial for trial in self.finished(second)}
        return [(t, others[t.twin_key]) for t in self.finished(first) if t.twin_key in others]


def mean_by_seed(values: Iterable[tuple[Trial, float | None]]) -> dict[int, float]:
    """Runs of one seed are not independent, so each seed counts once."""
    grouped = defaultdict(list)
    for trial, value in values:
        if value is not None:
            grouped[trial.cell.seed].append(value)
    return {seed: fmean(each) for seed, each in grouped.items()}


def differences_by_seed(
    twins: Iterable[tuple[Trial, Trial]], measure: Callable[[Trial], float | None]
) -> dict[int, float]:
    """The second of each pair minus the first."""
    measured = ((first, measure(first), measure(second)) for first, second in twins)
    return mean_by_seed((t, b - a) for t, a, b in measured if a is not None and b is not None)
