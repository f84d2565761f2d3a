"""A judge against known labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from longtown.telemetry.statistics import (
    FEWEST_UNITS,
    Estimate,
    area_under_roc,
    cohens_kappa,
    jackknife_interval,
    wilson_interval,
)


class Pair(NamedTuple):
    run: str
    known: str
    judged: str
    probability: float | None
    length: int


@dataclass(frozen=True)
class Agreement:
    """Precision, recall and the AUROCs are for the `positive` label against all others."""

    positive: str
    compared: int
    positives: int
    unlabelled: int  # Known labels for which the judge has none.
    resampled: str  # "runs" or "items"
    agreement: Estimate
    kappa: Estimate
    precision: Estimate
    recall: Estimate
    auroc: Estimate  # Of the items that have a probability.
    length_auroc: Estimate  # The baseline: the length of an utterance, on those same items.


def agreement_of(pairs: Sequence[Pair], labels: Sequence[str], unlabelled: int) -> Agreement:
    """The unit is the run where there are enough, since one run's items are alike."""
    runs = [pair.run for pair in pairs]
    clustered = len(set(runs)) >= FEWEST_UNITS
    known = np.array([labels.index(pair.known) for pair in pairs])
    judged = np.array([labels.index(pair.judged) for pair in pairs])
    chance = np.array([pair.probability for pair in pairs], dtype=float)
    length = np.array([pair.length for pair in pairs], dtype=float)
    everything, scored = np.ones(len(pairs), dtype=bool), ~np.isnan(chance)
    run_of = np.unique(runs, return_inverse=True)[1]

    def estimate(
        among: NDArray[Any], statistic: Callable[[Any], float | None], least: float = 0.0
    ) -> Estimate:
        index = np.flatnonzero(among)
        unit_of = run_of[index] if clustered else index
        found = jackknife_interval(
            np.unique(unit_of), lambda kept: statistic(index[np.isin(unit_of, kept)]), least, 1.0
        )
        return replace(found, n=len(index))

    def share(among: NDArray[Any]) -> Estimate:
        """Never narrower than if the items were independent."""
        right = known == judged
        plain = wilson_interval(int(right[among].sum()), int(among.sum()))
        wide = estimate(among, lambda i: right[i].mean() if len(i) else None) if clustered else None
        if not wide or wide.low is None or plain.low is None or not wide.high or not plain.high:
            return plain
        return replace(plain, low=min(plain.low, wide.low), high=max(plain.high, wide.high))

    return Agreement(
        *(labels[0], len(pairs), int((known == 0).sum()), unlabelled),
        resampled="runs" if clustered else "items",
        agreement=share(everything),
        kappa=estimate(everything, lambda i: cohens_kappa(known[i], judged[i]), -1.0),
        precision=share(judged == 0),
        recall=share(known == 0),
        auroc=estimate(scored, lambda i: area_under_roc(chance[i], known[i] == 0)),
        length_auroc=estimate(
            (scored if scored.any() else everything) & (length > 0),
            lambda i: area_under_roc(length[i], known[i] == 0),
        ),
    )
