"""Two classifiers, each fitted to many labellings of the same cases at once, and cross-validated.

Whatever is fitted sees only the training side of a split, and no split divides a family.

A permutation test refits everything hundreds of times, and only batching makes that quick. Both
classifiers are sums of one-feature terms, so a score splits exactly into reasons.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.history import Scaling

RIDGE_PENALTY = 1.0
BOOSTING_ROUNDS = 60
LEARNING_RATE = 0.2
_CUT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
FOLDS = 5
REPEATS = 3
_SHRINKAGES = np.linspace(0.05, 1.5, 30)
_CELLS_PER_BATCH = 200_000


@dataclass(frozen=True)
class Terms:
    """Fitted terms, labellings × terms. With `cuts` a term is a step; without, a line."""

    columns: Integers
    weights: Floats
    offset: Floats
    cuts: Floats | None = None

    def parts(self, standard: Floats) -> Floats:
        """Each term's share of each score: labellings × terms × cases."""
        values = standard.T[self.columns]
        if self.cuts is not None:
            values = np.where(values > self.cuts[:, :, None], 0.5, -0.5)
        return self.weights[:, :, None] * values

    def scores(self, standard: Floats) -> Floats:
        """Log odds above the training base rate: labellings × cases.

        The base rate is left out because a fold's is low exactly when its held-out cases are
        positive, which would bias any ranking that pools folds.
        """
        scores: Floats = self.parts(standard).sum(axis=1) + self.offset[:, None]
        return scores


Classifier = Callable[[Floats, Booleans], Terms]


def classifier_for(cases: Cases, kind: str = "logistic") -> Classifier:
    if kind == "boosting":
        return fit_boosting
    return partial(fit_logistic, most_features=3 if cases.are_few else 12)


def logistic(log_odds: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(-log_odds, 700)))
    return chance


def base_log_odds(labels: Booleans) -> Floats:
    positives = labels.sum(axis=-1, keepdims=True)
    log_odds: Floats = np.log((positives + 0.5) / (labels.shape[-1] - positives + 0.5))
    return log_odds


def fit_logistic(standard: Floats, labels: Booleans, most_features: int) -> Terms:
    """Ridge logistic regression on the features that forward selection keeps."""
    columns, kept = _select_forward(standard, labels, most_features)
    weights = np.zeros(columns.shape)
    offset = np.zeros(len(labels))
    for count in np.unique(kept[kept > 0]):  # With no feature, every case ties at zero.
        batch = kept == count
        design = np.ones((int(batch.sum()), count + 1, len(standard)))
        design[:, 1:] = standard.T[columns[batch, :count]]
        solution = _newton(design, labels[batch])
        offset[batch], weights[batch, :count] = solution[:, 0], solution[:, 1:]
    return Terms(columns, weights, offset)


def _select_forward(standard: Floats, labels: Booleans, most: int) -> tuple[Integers, Integers]:
    """Each labelling's features in order of entry, and how many of them it keeps.

    The first is always kept. Each next one is the best at explaining what is left, and enters if
    its score passes the mark that one useless feature among all would be expected to pass.
    """
    x = standard - standard.mean(axis=0)
    y = labels - labels.mean(axis=1, keepdims=True)
    gram = x.T @ x
    size = np.diag(gram)
    entry_mark = NormalDist().inv_cdf(0.5 / max(2, int((size > 0).sum()))) ** 2
    columns = np.zeros((len(y), most), dtype=np.int64)
    kept = np.zeros(len(y), dtype=np.int64)
    active = np.arange(len(y))
    covariance, unexplained = y @ x, (y**2).sum(axis=1)
    unused = np.tile(size, (len(y), 1))
    entered = np.empty((len(y), 0, len(size)))
    for step in range(most):
        gain = np.where(unused > 0.02 * size, covariance**2 / np.maximum(unused, 1e-12), 0.0)
        best = gain.argmax(axis=1)
        best_gain = gain.max(axis=1)
        mark = entry_mark * unexplained / max(len(x) - step - 1, 1) if step else 0.0
        enters = np.flatnonzero(best_gain > mark + 1e-9)
        if not len(enters):
            break
        active, best, entered = active[enters], best[enters], entered[enters]
        covariance, unused = covariance[enters], unused[enters]
        columns[active, step], kept[active] = best, step + 1
        rows = np.arange(len(active))
        length = np.sqrt(unused[rows, best])[:, None]
        direction = (gram[best] - np.einsum("bk,bkp->bp", entered[rows, :, best], entered)) / length
        covariance = covariance - direction * covariance[rows, best][:, None] / length
        unused = unused - direction**2
        unexplained = unexplained[enters] - best_gain[enters]
        entered = np.concatenate([entered, direction[:, None]], axis=1)
    return columns[:, : max(1, int(kept.max()))], kept


def _newton(design: Floats, labels: Booleans) -> Floats:
    """Penalised maximum likelihood for a design of labellings × terms × cases."""
    base = base_log_odds(labels)
    penalty = RIDGE_PENALTY * np.eye(design.shape[1])
    weights = np.zeros(design.shape[:2])
    for _ in range(50):
        risk = logistic(base + (weights[:, None] @ design)[:, 0])
        gradient = design @ (labels - risk)[:, :, None] - RIDGE_PENALTY * weights[:, :, None]
        curvature = (design * (risk * (1 - risk))[:, None]) @ design.transpose(0, 2, 1) + penalty
        step = np.linalg.solve(curvature, gradient)[:, :, 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        weights += step / np.maximum(longest, 1.0)  # a full step overshoots when a class is rare
        if longest.max() < 0.02:  # convergence is quadratic: what remains is about 0.02 squared
            break
    return weights


def fit_boosting(standard: Floats, labels: Booleans) -> Terms:
    """Gradient boosting of one-split trees, each chosen to fit the residuals best."""
    cuts = np.quantile(standard, _CUT_QUANTILES, axis=0).T
    above = (standard[:, :, None] > cuts).reshape(len(standard), -1)
    share = above.mean(axis=0)
    steps = (above - share).astype(np.float32)
    spread = np.maximum(len(standard) * share * (1 - share), 1.0)
    log_odds = base_log_odds(labels) + np.zeros(labels.shape)
    chosen = np.zeros((len(labels), BOOSTING_ROUNDS), dtype=np.int64)
    weights = np.zeros(chosen.shape)
    offset = np.zeros(len(labels))
    for turn in range(BOOSTING_ROUNDS if above.any() else 0):
        risk = logistic(log_odds)
        residual, curvature = labels - risk, risk * (1 - risk)
        best = ((residual.astype(np.float32) @ steps) ** 2 / spread).argmax(axis=1)
        high = above.T[best]
        upper, lower = (
            LEARNING_RATE * (residual * side).sum(1) / ((curvature * side).sum(1) + RIDGE_PENALTY)
            for side in (high, ~high)
        )
        log_odds += np.where(high, upper[:, None], lower[:, None])
        chosen[:, turn], weights[:, turn] = best, upper - lower
        offset += (upper + lower) / 2
    return Terms(chosen // len(_CUT_QUANTILES), weights, offset, cuts.ravel()[chosen])


def held_out_folds(family: Integers, repeats: int = REPEATS) -> Iterator[Booleans]:
    """Masks of held-out cases. They ignore the labels, so every permutation shares them."""
    families, index = np.unique(family, return_inverse=True)
    folds = min(FOLDS, len(families))
    random = np.random.default_rng(0)
    for _ in range(repeats if len(families) > FOLDS else 1):
        fold_of = random.permutation(len(families)) % folds
        for fold in range(folds):
            yield fold_of[index] == fold


def held_out_scores(
    features: Floats,
    labellings: Booleans,
    family: Integers,
    classifier: Classifier,
    repeats: int = REPEATS,
) -> Floats:
    """Each case's score under each labelling, averaged over fits that never saw its family."""
    total, times = np.zeros(labellings.shape), np.zeros(len(features))
    batch = max(1, _CELLS_PER_BATCH // len(features))
    for held in held_out_folds(family, repeats):
        scaling = Scaling.of(features[~held])
        training, testing = scaling(features[~held]), scaling(features[held])
        for start in range(0, len(labellings), batch):
            part = slice(start, start + batch)
            total[part, held] += classifier(training, labellings[part, ~held]).scores(testing)
        times += held
    return total / times


@dataclass(frozen=True)
class Forecaster:
    """A classifier with its scaling, its calibration and its alarm threshold."""

    scaling: Scaling
    terms: Terms
    base: float
    shrinkage: float
    alarm_score: float

    def scores(self, features: Floats) -> Floats:
        scores: Floats = self.terms.scores(self.scaling(features))[0]
        return scores

    def risks(self, features: Floats) -> Floats:
        return logistic(self.base + self.shrinkage * self.scores(features))


def fit_forecaster(
    features: Floats,
    positive: Booleans,
    family: Integers,
    classifier: Classifier,
    false_alarms: float,
) -> Forecaster:
    """Fit on all that is given. An inner cross-validation tunes the shrinkage and the alarm."""
    inner = held_out_scores(features, positive[None], family, classifier, repeats=1)[0]
    base = float(base_log_odds(positive)[0])
    log_odds = base + _SHRINKAGES[:, None] * inner
    loss = np.logaddexp(0, np.where(positive, -log_odds, log_odds)).sum(axis=1)
    calm = inner[~positive] if (~positive).any() else inner
    scaling = Scaling.of(features)
    return Forecaster(
        scaling=scaling,
        terms=classifier(scaling(features), positive[None]),
        base=base,
        shrinkage=float(_SHRINKAGES[loss.argmin()]),
        alarm_score=float(np.quantile(calm, 1 - false_alarms, method="higher")),
    )


def held_out_forecasts(
    features: Floats,
    positive: Booleans,
    family: Integers,
    classifier: Classifier,
    false_alarms: float,
) -> tuple[Floats, Booleans]:
    """Each case's risk and alarm from a forecaster that never saw its family."""
    risks, alarms = np.zeros(len(positive)), np.zeros(len(positive), dtype=bool)
    for held in held_out_folds(family, repeats=1):
        fitted = fit_forecaster(
            features[~held], positive[~held], family[~held], classifier, false_alarms
        )
        risks[held] = fitted.risks(features[held])
        alarms[held] = fitted.scores(features[held]) > fitted.alarm_score
    return risks, alarms


def scores_in_unseen_condition(
    features: Floats, positive: Booleans, family: Integers, unseen: Booleans, classifier: Classifier
) -> Floats:
    """Scores for the `unseen` cases, from fits that saw neither their condition nor family."""
    scores = np.zeros(len(positive))
    for held in held_out_folds(family):
        training, testing = ~held & ~unseen, held & unseen
        if training.any() and testing.any():
            scaling = Scaling.of(features[training])
            terms = classifier(scaling(features[training]), positive[None, training])
            scores[testing] += terms.scores(scaling(features[testing]))[0]
    return scores[unseen]
