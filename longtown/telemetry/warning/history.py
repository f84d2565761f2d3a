"""What early warning learns from: each world's daily signals, and their summaries up to a day."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from longtown.errors import BadInput, did_you_mean
from longtown.files.expressions import Expression
from longtown.files.spellings import field_name
from longtown.telemetry.statistics import Floats

Days = Mapping[int, Mapping[str, float | None]]
SUMMARIES = ("level", "mean", "slope", "variance", "autocorrelation")
WINDOW_DAYS = 30
LARGEST_DEVIATION = 4.0


@dataclass(frozen=True)
class History:
    """One world. Worlds that share a `family` (a seed, or a parent) are never split by a fold."""

    name: str
    days: Days
    collapse_day: int | None
    condition: str
    family: str
    outcome_known: bool = True
    ended_by_rule: bool = False  # Its scenario ended it early, so nothing more can befall it.

    @property
    def last_day(self) -> int:
        return max(self.days, default=0)


def signals_in(histories: Sequence[History]) -> list[str]:
    """Every signal that any world has a value for, in alphabetical order."""
    rows = (row for history in histories for row in history.days.values())
    return sorted({name for row in rows for name, value in row.items() if value is not None})


def require_signals(wanted: Sequence[str], known: Sequence[str], where: str) -> list[str]:
    """The `wanted` signals as the data spell them."""
    spellings = {field_name(name): name for name in known}
    for name in wanted:
        if field_name(name) not in spellings:
            fix = did_you_mean(name, known) or f" There are: {', '.join(known[:60])}."
            raise BadInput(f"{where}: no world has a value for '{name}'.{fix}")
    return sorted({spellings[field_name(name)] for name in wanted})


def usual_horizon(histories: Sequence[History]) -> int:
    """The commonest last day among worlds that never fell; failing that, the latest day seen."""
    standing = (h for h in histories if h.collapse_day is None and not h.ended_by_rule)
    lengths = Counter(history.last_day for history in standing)
    if not lengths:
        return max((history.last_day for history in histories), default=0)
    return max(lengths, key=lambda length: (lengths[length], length))


def with_outcome(histories: Sequence[History], rule: str) -> list[History]:
    """The same worlds, each falling on the first day on which `rule` holds for its metrics."""
    expression = Expression(rule, where="--outcome")
    require_signals(sorted(expression.names - {"day"}), signals_in(histories), "--outcome")

    def holds(day: int, row: Mapping[str, float | None]) -> float | None:
        known = {field_name(name): value for name, value in row.items()} | {"day": day}
        return expression.evaluate({name: known.get(field_name(name)) for name in expression.names})

    def judged(history: History) -> History:
        verdicts = {day: holds(day, row) for day, row in history.days.items()}
        return replace(
            history,
            collapse_day=min((day for day, held in verdicts.items() if held), default=None),
            outcome_known=any(verdict is not None for verdict in verdicts.values()),
        )

    return [judged(history) for history in histories]


def feature_names(signals: Sequence[str]) -> list[tuple[str, str]]:
    """The (signal, summary) of each column that `features_on` returns."""
    return [(signal, summary) for signal in signals for summary in SUMMARIES]


def features_on(day: int, worlds: Sequence[Days], signals: Sequence[str]) -> Floats:
    """A row of features for each world, from its last 30 days up to `day`. NaN is unknown."""
    seen = range(max(0, day - WINDOW_DAYS + 1), day + 1)
    rows = [world.get(past, {}) for world in worlds for past in seen]
    values = np.array([list(map(row.get, signals)) for row in rows], dtype=float)
    return summarise(values.reshape(len(worlds), len(seen), len(signals)))


def summarise(values: Floats) -> Floats:
    """From worlds × days × signals to worlds × features."""
    known = ~np.isnan(values)
    count = known.sum(axis=1)
    time = np.arange(values.shape[1])[None, :, None]
    latest = np.where(known, time, 0).max(axis=1, keepdims=True)
    level = np.take_along_axis(values, latest, axis=1)
    # Measured from the level, a constant signal is exactly zero and has no rounding error to fit.
    shifted = np.where(known, values - level, 0.0)
    with np.errstate(all="ignore"):
        mean_shift = shifted.sum(axis=1) / count
        deviation = np.where(known, shifted - mean_shift[:, None], 0.0)
        elapsed = np.where(known, time - ((known * time).sum(axis=1) / count)[:, None], 0.0)
        squares = (deviation**2).sum(axis=1)
        lagged = (deviation[:, 1:] * deviation[:, :-1]).sum(axis=1)
        summaries = [
            level[:, 0],
            level[:, 0] + mean_shift,
            (elapsed * deviation).sum(axis=1) / (elapsed**2).sum(axis=1),
            np.where(count > 1, squares / (count - 1), np.nan),
            np.where(count > 2, lagged / squares, np.nan),
        ]
    features = np.stack(summaries, axis=2).reshape(len(values), values.shape[2] * len(SUMMARIES))
    return np.where(np.abs(features) < 1e150, features, np.nan)


@dataclass(frozen=True)
class Scaling:
    """Standardises features as the training cases were. An unknown value becomes their mean."""

    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, features: Floats) -> "Scaling":
        known = ~np.isnan(features)
        count = np.maximum(known.sum(axis=0), 1)
        centre = np.where(known, features, 0.0).sum(axis=0) / count
        spread = np.sqrt((np.where(known, features - centre, 0.0) ** 2).sum(axis=0) / count)
        return cls(centre, np.where(spread > 1e-9 * np.abs(centre), spread, np.inf))

    def __call__(self, features: Floats) -> Floats:
        standard = (features - self.centre) / self.scale
        standard[np.isnan(standard)] = 0.0
        return standard.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION)
