"""The fits that a forecast blends, each made for many labellings or many folds at once.

A permutation test refits hundreds of times, and only batching makes that quick. Every fit is a
weighted sum of one-feature columns, so a score splits exactly into reasons.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.history import SUMMARIES, Scaling

BOOSTING_ROUNDS = 40
LEARNING_RATE = 0.2
CUT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
# Two prior beliefs: all features together explain a third of the outcome, and so may the condition.
_RIDGE_PER_FEATURE = 2.0
_CONDITION_VARIANCE = 0.5


@dataclass(frozen=True)
class Design:
    """Turns features into columns: each one standardised or, with `cuts`, as a step at each cut."""

    scaling: Scaling
    cuts: Floats | None

    @classmethod
    def of(cls, features: Floats, steps: bool) -> "Design":
        scaling = Scaling.of(features)
        cuts = np.quantile(scaling(features), CUT_QUANTILES, axis=0).T if steps else None
        return cls(scaling, cuts)

    def __call__(self, features: Floats) -> Floats:
        standard = self.scaling(features)
        if self.cuts is None:
            return standard
        return np.where(standard[:, :, None] > self.cuts, 0.5, -0.5).reshape(len(standard), -1)


@dataclass(frozen=True)
class Regressions:
    """A batch of least-squares problems, which may all share one `x`. A case left out is zero."""

    x: Floats  # (1 or problems) × cases × columns
    y: Floats  # problems × cases
    sizes: Integers  # The cases in each.
    weight: float
    most_features: int

    @classmethod
    def of(cls, columns: Floats, labels: Booleans, kept: Booleans, cases: Cases) -> "Regressions":
        """Centred, less what the day and the condition (as a random effect) explain.

        Either `labels` or `kept`, the training cases, has a row for each problem.
        """
        mask, sizes = kept[:, :, None], kept.sum(axis=1)
        values = np.column_stack([columns, labels.T, cases.day])
        values = (values - (kept @ values / sizes[:, None])[:, None]) * mask
        if cases.condition.any():
            members = 1.0 * (np.arange(cases.condition.max() + 1)[:, None] == cases.condition)
            counts = np.maximum(members @ mask, 1)
            share = 1 - 1 / np.sqrt(1 + _CONDITION_VARIANCE * cases.weight * counts)
            values -= (share / counts * (members @ values))[:, cases.condition] * mask
        if np.ptp(cases.day):
            day = values[:, :, -1:].copy()
            products = day.transpose(0, 2, 1) @ values
            values -= day * (products / np.maximum(products[:, :, -1:], 1e-9))
        x, y = values[:, :, : columns.shape[1]], values[:, :, columns.shape[1] : -1]
        y = y.transpose(0, 2, 1).reshape(-1, len(columns))
        return cls(x, y, np.resize(sizes, len(y)), cases.weight, 3 if cases.are_few else 12)

    def squares(self) -> Floats:
        """Each column's sum of squares: problems × columns."""
        sums: Floats = np.einsum("bnp,bnp->bp", self.x, self.x) + np.zeros((len(self.y), 1))
        return sums

    def cross(self, vectors: Floats) -> Floats:
        """Each problem's columns times its vector."""
        return vectors @ self.x[0] if len(self.x) == 1 else (vectors[:, None] @ self.x)[:, 0]

    def gram_rows(self, columns: Integers, among: Integers) -> Floats:
        """For the problems `among`, the products of one column each with all of theirs."""
        if len(self.x) == 1:
            used, which = np.unique(columns, return_inverse=True)
            rows: Floats = (self.x[0][:, used].T @ self.x[0])[which]
            return rows
        picked = np.zeros(self.y.shape)
        picked[among] = self.x[among, :, columns]
        return self.cross(picked)[among]


Fit = Callable[[Regressions], Floats]  # It gives weights: problems × columns.


@dataclass(frozen=True)
class Classifier:
    fits: tuple[Fit, ...]
    steps: bool = False

    def weights(self, problems: Regressions) -> Floats:
        """Roughly in log odds: fits × problems × columns."""
        x, y = problems.x, problems.y
        weights = np.stack([fit(problems) for fit in self.fits])
        fitted = weights @ x[0].T if len(x) == 1 else (x @ weights[..., None])[..., 0]
        # Least squares over the residual variance is the linear discriminant's log odds.
        residual = np.maximum(((y - fitted) ** 2).sum(axis=2), 0.2 * (y**2).sum(axis=1) + 1e-9)
        scaled: Floats = weights * (problems.sizes / residual)[..., None]
        return scaled

    @property
    def single_signal(self) -> "Classifier":
        """The baseline, which is also the first part of the forecast."""
        return Classifier(self.fits[:1], self.steps)

    @property
    def many_signals(self) -> "Classifier":
        return Classifier(self.fits[1:], self.steps)


def fit_ridge(problems: Regressions) -> Floats:
    """A little of every feature."""
    x, turned = problems.x, problems.x.transpose(0, 2, 1)
    y = problems.y.reshape(len(x), -1, x.shape[1]).transpose(0, 2, 1)
    varying = np.maximum(x.any(axis=1).sum(axis=1), 1)[:, None, None]
    penalty = _RIDGE_PER_FEATURE * varying / problems.weight * np.eye(min(x.shape[1:]))
    if x.shape[1] < x.shape[2]:
        weights = turned @ np.linalg.solve(x @ turned + penalty, y)
    else:
        weights = np.linalg.solve(turned @ x + penalty, turned @ y)
    return weights.transpose(0, 2, 1).reshape(-1, x.shape[2])


def fit_selected(problems: Regressions) -> Floats:
    """A few features, by forward selection.

    The first is always kept. Each next one is the best at explaining what is left, and enters if
    its score passes the mark that one useless feature among all would be expected to pass.
    """
    size = problems.squares() + 1.0  # A light ridge keeps near copies apart.
    varying = int((size > 1 + 1e-9).sum(axis=1).max())
    entry_mark = NormalDist().inv_cdf(0.5 / max(2, varying)) ** 2
    weights, active = np.zeros(size.shape), np.arange(len(size))
    covariance, unexplained, unused = problems.cross(problems.y), (problems.y**2).sum(axis=1), size
    # For each orthogonal direction so far: its product with each column, and its own weights.
    products, recipes = np.empty((2, len(size), 0, size.shape[1]))
    for step in range(problems.most_features):
        gain = (unused > 0.02 * size[active]) * covariance**2 / np.maximum(unused, 1e-12)
        freedom = np.maximum(problems.weight * problems.sizes[active] - step - 1, 1)
        mark = entry_mark * unexplained / freedom if step else 0.0
        enters = np.flatnonzero(gain.max(axis=1) > mark + 1e-9)
        if not len(enters):
            break
        active, products, recipes = active[enters], products[enters], recipes[enters]
        covariance, unused, best = covariance[enters], unused[enters], _best(gain[enters])
        rows, itself = np.arange(len(active)), best[:, None] == np.arange(size.shape[1])
        length, overlap = np.sqrt(unused[rows, best])[:, None], products[rows, :, best][:, None]
        product = (problems.gram_rows(best, active) + itself - (overlap @ products)[:, 0]) / length
        recipe = (itself - (overlap @ recipes)[:, 0]) / length
        along = covariance[rows, best][:, None] / length
        weights[active] += along * recipe
        covariance, unused = covariance - along * product, unused - product**2
        unexplained = unexplained[enters] - along[:, 0] ** 2
        products = np.concatenate([products, product[:, None]], axis=1)
        recipes = np.concatenate([recipes, recipe[:, None]], axis=1)
    return weights


def _best(gains: Floats) -> Integers:
    """Of equal columns the first, whatever the rounding errors."""
    best: Integers = gains.round(9).argmax(axis=1)
    return best


def fit_boosting(problems: Regressions) -> Floats:
    """Boosting of one-split trees, each chosen to fit the residuals best."""
    size = problems.squares() + 1 / problems.weight
    weights, rows = np.zeros(size.shape), np.arange(len(size))
    covariance = problems.cross(problems.y)
    for _ in range(BOOSTING_ROUNDS):
        best = _best(covariance**2 / size)
        step = LEARNING_RATE * covariance[rows, best] / size[rows, best]
        weights[rows, best] += step
        covariance -= step[:, None] * problems.gram_rows(best, rows)
    return weights


def _on_best_signal(fit: Fit, columns_per_feature: int) -> Fit:
    """`fit`, given only the summaries of the signal that holds the best column."""

    def restricted(problems: Regressions) -> Floats:
        gains = problems.cross(problems.y) ** 2 / (problems.squares() + 1)
        width = min(gains.shape[1], columns_per_feature * len(SUMMARIES))
        own = (_best(gains) // width * width)[:, None] + np.arange(width)
        weights, x = np.zeros(gains.shape), np.take_along_axis(problems.x, own[:, None], axis=2)
        np.put_along_axis(weights, own, fit(replace(problems, x=x)), axis=1)
        return weights

    return restricted


CLASSIFIERS = {
    "logistic": Classifier((_on_best_signal(fit_selected, 1), fit_selected, fit_ridge)),
    "boosting": Classifier((_on_best_signal(fit_boosting, len(CUT_QUANTILES)), fit_boosting), True),
}
