"""A forecast of risk: ridge logistic regression on the condition and a classifier's fits.

Whatever is fitted sees only the training side of a split, and no split divides a family.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from longtown.telemetry.statistics import Floats
from longtown.telemetry.warning.cases import Booleans, Cases, Integers
from longtown.telemetry.warning.classifiers import Classifier, Design, Regressions

FOLDS = 5
REPEATS = 3
_MANY_CASES = 150  # With more, repeating the folds changes little.
_CELLS_PER_BATCH = 200_000
_CONDITION_SPREADS = (0.05, 0.6, 1.5, 3.5)  # Of their log odds. The evidence picks one.
_LEAST_SHARE = 0.01  # A fit that failed its inner test still breaks ties.
_ODDS_OF_NONE = 3.0  # Before any evidence, that no fit helps.
_FIXED = 1e9  # A penalty that holds a coefficient at its prior.

Split = tuple[Booleans, Booleans]


def logistic(log_odds: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(np.minimum(-log_odds, 700)))
    return chance


def held_out_folds(family: Integers, repeats: int = REPEATS) -> Iterator[Booleans]:
    """Masks of held-out cases. They ignore the labels, so every permutation shares them."""
    families, index = np.unique(family, return_inverse=True)
    repeats = repeats if len(families) > FOLDS and len(family) < _MANY_CASES else 1
    yield from _folds_of(len(families), repeats)[:, index]


@cache
def _folds_of(families: int, repeats: int) -> Booleans:
    folds, random = min(FOLDS, families), np.random.default_rng(0)
    draws = [random.permutation(families) % folds for _ in range(repeats)]
    return np.array([fold_of == fold for fold_of in draws for fold in range(folds)])


def family_splits(cases: Cases, repeats: int = REPEATS) -> list[Split]:
    return [(~held, held) for held in held_out_folds(cases.family, repeats)]


def unseen_condition_splits(cases: Cases) -> list[Split]:
    """Training sides that hold neither the condition nor the family of a held-out case."""
    splits = [
        (~unseen & ~held, unseen & held)
        for unseen in held_out_folds(cases.condition, 1)
        for held in held_out_folds(cases.family, 1)
    ]
    return [(training, held) for training, held in splits if training.any() and held.any()]


def _centred(values: Floats, strata: Integers) -> Floats:
    """Each row less its stratum's mean, so that fits of different folds can be ranked together."""
    sizes = np.bincount(strata)
    sums = np.add.reduceat(values[np.argsort(strata)], sizes.cumsum() - sizes)
    centred: Floats = values - (sums / sizes[:, None])[strata]
    return centred


def held_out_scores(cases: Cases, labellings: Booleans, classifier: Classifier) -> Floats:
    """Under each labelling, what the signals say of each case, with the fits counted equally."""
    total, strata = np.zeros(labellings.shape), cases.strata
    batch = max(1, _CELLS_PER_BATCH // len(strata))
    for training, held in family_splits(cases):
        known = cases.only(training)
        columns = Design.of(known.features, classifier.steps)(cases.features)
        testing = _centred(columns, strata)[held]
        for start in range(0, len(labellings), batch):
            part = slice(start, start + batch)
            labels, everyone = labellings[part, training], training[None, training]
            weights = classifier.weights(Regressions.of(columns[training], labels, everyone, known))
            total[part, held] += weights.mean(axis=0) @ testing.T
    return total


@dataclass(frozen=True)
class Forecaster:
    """Log odds = base + offset + the weighted columns + the day's and the condition's shifts."""

    design: Design
    weights: Floats
    base: float
    offset: float
    usual_day: float
    per_day: float
    by_condition: dict[int, float]
    alarm_score: float

    def signal_scores(self, features: Floats) -> Floats:
        return self.design(features) @ self.weights + self.offset

    def context_scores(self, cases: Cases) -> Floats:
        shifts = np.array([self.by_condition.get(each, 0.0) for each in cases.condition.tolist()])
        scores: Floats = shifts + self.per_day * (cases.day - self.usual_day)
        return scores

    def risks(self, cases: Cases) -> Floats:
        return logistic(self.base + self.signal_scores(cases.features) + self.context_scores(cases))


def fit_forecaster(
    cases: Cases, classifier: Classifier, false_alarms: float | None = None
) -> Forecaster:
    """An inner cross-validation sets each fit's share, and the alarm if a rate is given.

    A fit that forecasts nothing there gets next to no share, which leaves the baselines: the
    condition, the day and the best single signal.
    """
    design = Design.of(cases.features, classifier.steps)
    columns, positive, fits = design(cases.features), cases.positive, len(classifier.fits)
    means = columns.mean(axis=0)
    columns -= means
    # The inner training sides, and last all the cases.
    kept = np.array([*(side for side, _ in family_splits(cases, 1) if side.any()), positive | True])
    batches = np.array_split(kept, min(len(kept), 1 + kept.size * len(means) // _CELLS_PER_BATCH))
    tried = np.hstack(
        [classifier.weights(Regressions.of(columns, positive[None], b, cases)) for b in batches]
    )
    inner = ((tried @ columns.T) * ~kept).sum(axis=1).T
    usual_day, days = float(cases.day.mean()), float(cases.day.std()) or 1.0
    conditions = np.unique(cases.condition) if np.ptp(cases.condition) else cases.condition[:0]
    context = [np.ones(len(positive)), (cases.day - usual_day) / days]
    inputs = np.column_stack([inner, *context, cases.condition[:, None] == conditions])
    blend = _Blend(inputs, fits, positive, cases.weight)
    shares, precision = blend.averaged()
    alarm_score = np.inf
    if false_alarms is not None:
        scores = blend.held_out(shares, precision, kept[:-1]) - shares[fits]
        calm = scores[~positive] if (~positive).any() else scores
        alarm_score = float(np.quantile(calm, 1 - false_alarms, method="higher"))
    weights = shares[:fits] @ tried[:, -1]
    return Forecaster(
        design=design,
        weights=weights,
        base=blend.base + float(shares[fits]),
        offset=float(-means @ weights),
        usual_day=usual_day,
        per_day=float(shares[fits + 1]) / days,
        by_condition=dict(zip(conditions.tolist(), shares[fits + 2 :].tolist(), strict=True)),
        alarm_score=alarm_score,
    )


@dataclass(frozen=True)
class _Blend:
    """Ridge logistic regression on `inputs`: the fits' scores, 1, the day, and each condition."""

    inputs: Floats
    fits: int
    positive: Booleans
    weight: float

    @property
    def base(self) -> float:
        return float(np.log((self.positive.sum() + 0.5) / ((~self.positive).sum() + 0.5)))

    def averaged(self) -> tuple[Floats, Floats]:
        """The coefficients, averaged over models by their evidence; and the best's penalties.

        A model has one spread of the conditions, and uses no fit, the first, or all of them.
        """
        place, fits = np.arange(self.inputs.shape[1]), self.fits
        spreads = _CONDITION_SPREADS if len(place) > fits + 2 else (1.0,)
        models = [(count, spread) for count in sorted({0, 1, fits}) for spread in spreads]
        count, spread = np.array(models).T[:, :, None]
        context = np.where(place < fits, _FIXED, spread**-2)
        context[:, fits : fits + 2] = 0.1, 1.0
        free, shares = place < count, np.zeros(context.shape)
        while True:
            prior = np.where(free, 0.7 / np.maximum(count, 1), _LEAST_SHARE * (place < fits))
            precision = np.where(free, 2.0 * count, context)
            start = np.where(free | (place >= fits), shares, prior)
            shares, evidence = self._solve(start, prior, precision, np.array(self.weight))
            # No fit may count against its own forecast: that would be fitting the folds' noise.
            if not (low := free & (shares < _LEAST_SHARE)).any():
                odds = np.exp(evidence - evidence.max()) * np.where(count[:, 0], 1, _ODDS_OF_NONE)
                return odds @ shares / odds.sum(), context[evidence.argmax()]
            free &= ~low

    def held_out(self, shares: Floats, precision: Floats, kept: Booleans) -> Floats:
        """Each case's score under conditions' shifts that it had no part in."""
        if not len(kept):
            return self.inputs @ shares
        start = np.tile(shares, (len(kept), 1))
        prior = start * (precision == _FIXED)
        refits, _ = self._solve(
            start, prior, precision + 0 * start, self.weight * kept.astype(float)
        )
        scores: Floats = (refits @ self.inputs.T * ~kept).sum(axis=0)
        return scores

    def _solve(
        self, shares: Floats, prior: Floats, precision: Floats, weight: Floats
    ) -> tuple[Floats, Floats]:
        """For each model, the most probable coefficients and Laplace's log evidence."""
        inputs, base, dense = self.inputs, self.base, self.fits + 2
        place = np.arange(inputs.shape[1])
        for _ in range(50):
            risk = logistic(base + shares @ inputs.T)
            gradient = weight * (self.positive - risk) @ inputs - precision * (shares - prior)
            variance = weight * risk * (1 - risk)
            # A case has one condition, so among the conditions the curvature is diagonal.
            curvature = np.zeros((*shares.shape, len(place)))
            curvature[:, :dense] = (inputs.T[:dense] * variance[:, None]) @ inputs
            curvature[:, dense:, :dense] = curvature[:, :dense, dense:].transpose(0, 2, 1)
            curvature[:, place, place] += precision + (place >= dense) * (variance @ inputs)
            step = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
            longest = np.abs(step).max(axis=1, keepdims=True)
            shares = shares + step / np.maximum(longest, 1.0)  # A full step may overshoot.
            if longest.max() < 0.05:  # Convergence is quadratic: about 0.05 squared remains.
                break
        log_odds = base + shares @ inputs.T
        loss = (weight * np.logaddexp(0, np.where(self.positive, -log_odds, log_odds))).sum(axis=1)
        complexity = np.linalg.slogdet(curvature)[1] - np.log(precision).sum(axis=1)
        return shares, -loss - ((precision * (shares - prior) ** 2).sum(axis=1) + complexity) / 2


@dataclass(frozen=True)
class Forecasts:
    """For each case: its risk, and the scores that rank it among all and inside its stratum."""

    risks: Floats
    overall: Floats
    within: Floats
    uses_strata: bool = False  # Whether `overall` holds a fitted shift for the condition or day.


@dataclass(frozen=True, kw_only=True)
class HeldOut(Forecasts):
    alarms: Booleans
    forecasters: list[Forecaster]


def held_out_forecasts(
    cases: Cases,
    classifier: Classifier,
    splits: Iterable[Split],
    false_alarms: float | None = None,
    strata: Integers | None = None,
) -> HeldOut:
    """Each case's forecasts, averaged over the splits that hold it out. Its alarm is the first's.

    The scores leave out the base rate, and `within` the condition's shift too. Either is low in
    a fold exactly when its held-out cases are positive, which would bias a ranking across folds.
    """
    totals, times = np.zeros((3, len(cases.day))), np.zeros(len(cases.day))
    alarms, forecasters = np.zeros(len(times), dtype=bool), []
    strata = cases.strata if strata is None else strata
    for training, held in splits:
        first = held & (times == 0)
        rate = false_alarms if first.any() else None
        fitted = fit_forecaster(cases.only(training), classifier, rate)
        signals = fitted.signal_scores(cases.features)
        scores = signals + fitted.context_scores(cases)
        within = _centred(signals[:, None], strata)[:, 0]
        within /= max(float(within.std()), 1e-6)  # A fold's shrinkage changes none of its ranks.
        totals += held * np.stack([logistic(fitted.base + scores), scores, within])
        alarms[first] = scores[first] > fitted.alarm_score
        times += held
        forecasters.append(fitted)
    risks, overall, within = totals / np.maximum(times, 1)
    risks, shifted = np.where(times, risks, 0.5), bool(np.ptp(cases.strata))
    return HeldOut(risks, overall, within, shifted, alarms=alarms, forecasters=forecasters)
