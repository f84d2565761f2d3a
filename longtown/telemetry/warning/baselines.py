"""The forecasts that anyone could make without a classifier."""

from dataclasses import dataclass

import numpy as np

from longtown.telemetry.statistics import Estimate, Floats
from longtown.telemetry.warning.cases import Cases, Integers
from longtown.telemetry.warning.classifiers import classifier_for
from longtown.telemetry.warning.measures import (
    auroc,
    auroc_estimate,
    average_precision,
    brier_score,
    ordered_pairs,
)
from longtown.telemetry.warning.validation import held_out_folds, held_out_forecasts

BASELINE_LABELS = {"base_rate": "base rate", "condition": "condition alone", "day": "the day alone"}


@dataclass(frozen=True)
class Scorecard:
    auroc: Estimate
    within_condition_auroc: Estimate
    auprc: Estimate
    brier: Estimate


def baselines(cases: Cases, baseline_cases: Cases) -> dict[str, Scorecard | None]:
    """Each baseline's scorecard, or None where the data lack what it needs.

    `baseline_cases` holds the same cases, with the features of the signals that are baselines.
    """
    everyone = np.zeros_like(cases.condition)
    cards: dict[str, Scorecard | None] = {
        "base_rate": _scorecard(cases, np.zeros(len(everyone)), _held_out_rates(cases, everyone))
    }
    for signal in dict(baseline_cases.names):
        values = baseline_cases.features[:, baseline_cases.names.index((signal, "level"))]
        cards[signal] = None if np.isnan(values).all() else _one_number(cases, values)
    cards["condition"] = _condition_only(cases) if len(cases.condition_names) > 1 else None
    if np.ptp(cases.day):
        cards["day"] = _one_number(cases, cases.day.astype(float))
    return cards


def _scorecard(cases: Cases, scores: Floats, risks: Floats) -> Scorecard:
    def ranked(strata: Integers) -> Estimate:
        area = float(auroc(scores, cases.positive, strata))
        # A number may point one way between conditions, and the other way within them.
        return auroc_estimate(max(area, 1 - area), cases, strata)

    return Scorecard(
        auroc=ranked(np.zeros_like(cases.condition)),
        within_condition_auroc=ranked(cases.condition),
        auprc=average_precision(scores, cases),
        brier=brier_score(risks, cases),
    )


def _one_number(cases: Cases, values: Floats) -> Scorecard:
    """Ranks by the number itself, in whichever direction suits it, so as never to flatter us."""
    scores = np.where(np.isnan(values), np.nanmean(values), values)
    if auroc(scores, cases.positive) < 0.5:
        scores = -scores
    risks, _ = held_out_forecasts(
        values[:, None], cases.positive, cases.family, classifier_for(cases), false_alarms=0.1
    )
    return _scorecard(cases, scores, risks)


def _held_out_rates(cases: Cases, kind: Integers) -> Floats:
    """How often cases of the same kind collapsed in the training folds, over all repeats."""
    total, times = np.zeros(len(kind)), np.zeros(len(kind))
    for held in held_out_folds(cases.family):
        seen = np.bincount(kind[~held], minlength=kind.max() + 1)
        positive = np.bincount(kind[~held], cases.positive[~held], minlength=kind.max() + 1)
        total[held] += ((positive + cases.positive[~held].mean()) / (seen + 1))[kind[held]]
        times += held
    return total / times


def _condition_only(cases: Cases) -> Scorecard:
    rates = _held_out_rates(cases, cases.condition)
    everyone = np.zeros_like(cases.condition)
    right, pairs = ordered_pairs(rates, cases.positive, everyone)
    # Two worlds of one condition are a tie. Their held-out rates differ only by their folds.
    right_within, pairs_within = ordered_pairs(rates, cases.positive, cases.condition)
    area = float((right - right_within + pairs_within / 2) / pairs)
    by_condition = np.bincount(cases.condition, rates) / np.bincount(cases.condition)
    return Scorecard(
        auroc=auroc_estimate(area, cases, everyone, inflation=2.0),
        within_condition_auroc=Estimate(0.5 if pairs_within else None, cases.worlds),
        auprc=average_precision(by_condition[cases.condition], cases),
        brier=brier_score(rates, cases),
    )
