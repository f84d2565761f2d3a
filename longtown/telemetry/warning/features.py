"""A world's past, summarised. Nothing here is shown a day later than the day of observation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.history import Days

SUMMARIES = ("level", "mean", "slope", "variance", "autocorrelation")
WINDOW_DAYS = 30
LARGEST_DEVIATION = 4.0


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
