"""The two forecasting questions, each turned into labelled cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.history import History, feature_names, features_on

Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]

FEWEST_PER_CLASS = 5
FEWEST_FAMILIES = 3
MANY_WORLDS = 60


@dataclass(frozen=True)
class Cases:
    """A row for each world on each day of observation. `positive` is what is to be forecast."""

    names: list[tuple[str, str]]
    features: Floats
    positive: Booleans
    world: Integers
    day: Integers
    days_left: Integers
    condition: Integers
    family: Integers
    condition_names: list[str]

    @cached_property
    def worlds(self) -> int:
        return int(np.count_nonzero(np.bincount(self.world)))

    @property
    def are_few(self) -> bool:
        return self.worlds < MANY_WORLDS

    @property
    def collapsed_worlds(self) -> int:
        return int(np.count_nonzero(np.bincount(self.world[self.positive])))

    @cached_property
    def weight(self) -> float:
        """What a case counts for in a fit: the days before one collapse are one piece of news."""
        return max(1, self.collapsed_worlds) / max(1, int(self.positive.sum()))

    @property
    def strata(self) -> Integers:
        """Cases are compared "within condition" only if they share their condition and day."""
        cells = self.day * (len(self.condition_names) + 1) + self.condition
        return np.unique(cells, return_inverse=True)[1]

    def pooled(self, *, days: bool = False) -> "Cases":
        """The same cases with their conditions hidden and, if asked, their days."""
        hidden = np.zeros_like(self.day)
        return replace(self, condition=hidden, day=hidden if days else self.day)

    def only(self, kept: Booleans) -> "Cases":
        columns = {name: x[kept] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return Cases(names=self.names, condition_names=self.condition_names, **columns)

    def shortfall(self) -> str | None:
        """Why nothing can be fitted, and what would mend that; None if there are enough cases."""
        standing = len(np.unique(self.world[~self.positive]))
        needs = [
            f"{FEWEST_PER_CLASS - have} more that {verb} (it has {have})"
            for have, verb in ((self.collapsed_worlds, "collapse"), (standing, "do not collapse"))
            if have < FEWEST_PER_CLASS
        ]
        if needs:
            return f"Too few worlds to fit. It needs at least {' and '.join(needs)}."
        missing = FEWEST_FAMILIES - len(np.unique(self.family))
        if missing > 0:
            return f"Too few seeds to hold any out. It needs at least {missing} more."
        return None


def _standing_on(history: History, day: int) -> bool:
    return history.collapse_day is None or history.collapse_day > day


def _fate_known_by(history: History, day: int) -> bool:
    followed = history.ended_by_rule or history.last_day >= day
    return history.collapse_day is not None or (history.outcome_known and followed)


def already_collapsed(histories: Sequence[History], day: int) -> int:
    return sum(not _standing_on(history, day) for history in histories)


def fixed_day_cases(
    histories: Sequence[History], signals: Sequence[str], day: int, horizon: int
) -> Cases:
    """From days up to `day` alone: will the world have collapsed by `horizon`?"""
    return _cases(histories, signals, {day: horizon})


def rolling_cases(
    histories: Sequence[History], signals: Sequence[str], within: int, horizon: int
) -> Cases:
    """On each day that a world still stands: will it collapse within so many days?

    Days too near the horizon are left out for every world: only a collapse is known there.
    """
    days = range(1, max(horizon - within, 1) + 1)
    return _cases(histories, signals, {day: day + within for day in days})


def _cases(histories: Sequence[History], signals: Sequence[str], ahead: dict[int, int]) -> Cases:
    blocks, rows = [], []
    for day, horizon in ahead.items():
        open_worlds = {
            index: history
            for index, history in enumerate(histories)
            if _standing_on(history, day)
            and _fate_known_by(history, horizon)
            and not (history.ended_by_rule and history.last_day <= day)
        }
        blocks.append(features_on(day, [h.days for h in open_worlds.values()], signals))
        rows += [
            (index, day, (h.collapse_day or day) - day, not _standing_on(h, horizon))
            for index, h in open_worlds.items()
        ]
    world, days, days_left, positive = np.array(rows, dtype=np.int64).reshape(-1, 4).T
    conditions, condition = np.unique([histories[i].condition for i in world], return_inverse=True)
    _, family = np.unique([histories[i].family for i in world], return_inverse=True)
    return Cases(
        names=feature_names(signals),
        features=np.concatenate(blocks),
        positive=positive.astype(bool),
        world=world,
        day=days,
        days_left=days_left,
        condition=condition,
        family=family,
        condition_names=conditions.tolist(),
    )
