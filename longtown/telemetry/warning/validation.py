"""Grouped cross-validation. Whatever is fitted sees only the training side of a split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.cases import Booleans, Integers
from longtown.telemetry.warning.classifiers import Classifier, Terms, base_log_odds, logistic
from longtown.telemetry.warning.history import Scaling

FOLDS = 5
REPEATS = 3
_SHRINKAGES = np.linspace(0.05, 1.5, 30)
_CELLS_PER_BATCH = 200_000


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
    features: Floats, fell: Booleans, family: Integers, classifier: Classifier, false_alarms: float
) -> Forecaster:
    """Fit on all that is given. An inner cross-validation tunes the shrinkage and the alarm."""
    inner = held_out_scores(features, fell[None], family, classifier, repeats=1)[0]
    base = float(base_log_odds(fell)[0])
    log_odds = base + _SHRINKAGES[:, None] * inner
    loss = np.logaddexp(0, np.where(fell, -log_odds, log_odds)).sum(axis=1)
    calm = inner[~fell] if (~fell).any() else inner
    scaling = Scaling.of(features)
    return Forecaster(
        scaling=scaling,
        terms=classifier(scaling(features), fell[None]),
        base=base,
        shrinkage=float(_SHRINKAGES[loss.argmin()]),
        alarm_score=float(np.quantile(calm, 1 - false_alarms, method="higher")),
    )


def held_out_forecasts(
    features: Floats, fell: Booleans, family: Integers, classifier: Classifier, false_alarms: float
) -> tuple[Floats, Booleans]:
    """Each case's risk and alarm from a forecaster that never saw its family."""
    risks, alarms = np.zeros(len(fell)), np.zeros(len(fell), dtype=bool)
    for held in held_out_folds(family, repeats=1):
        fitted = fit_forecaster(
            features[~held], fell[~held], family[~held], classifier, false_alarms
        )
        risks[held] = fitted.risks(features[held])
        alarms[held] = fitted.scores(features[held]) > fitted.alarm_score
    return risks, alarms


def scores_in_unseen_condition(
    features: Floats, fell: Booleans, family: Integers, unseen: Booleans, classifier: Classifier
) -> Floats:
    """Scores for the `unseen` cases, from fits that saw neither their condition nor family."""
    scores = np.zeros(len(fell))
    for held in held_out_folds(family):
        training, testing = ~held & ~unseen, held & unseen
        if training.any() and testing.any():
            scaling = Scaling.of(features[training])
            terms = classifier(scaling(features[training]), fell[None, training])
            scores[testing] += terms.scores(scaling(features[testing]))[0]
    return scores[unseen]
