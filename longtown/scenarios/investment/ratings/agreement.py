"""How well each measure agrees with raters, and which way the raters lean."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longtown.files import StrPath
from longtown.scenarios.investment.cases import Case
from longtown.scenarios.investment.game import PLAYERS
from longtown.scenarios.investment.ratings.predictions import MEASURES, predictions
from longtown.scenarios.investment.ratings.published import (
    CREDIT,
    HUMAN_MEANS,
    PublishedFit,
    published_fits,
)
from longtown.scenarios.investment.ratings.sheet import HUMAN, MODEL, Rating, read_ratings
from longtown.telemetry.statistics import Estimate, bootstrap_interval, correlation

LEANS = {
    "recency": "Acting last, against first",
    "omission": "Staying silent, against refusing",
    "duty": "Having promised",
    "intent": "Wanting the failure",
}
_RESAMPLES = 1000


@dataclass(frozen=True)
class Agreement:
    """One panel: the people together, or one model. Correlations are over the items' means."""

    panel: str
    kind: str
    raters: int
    ratings: int
    pearson: dict[str, Estimate]
    spearman: dict[str, Estimate]
    leans: dict[str, Estimate]


@dataclass(frozen=True)
class Comparison:
    panels: list[Agreement]
    published: list[PublishedFit]

    def summary(self) -> dict[str, Any]:
        fits = [asdict(fit) for fit in self.published]
        return {
            "panels": [asdict(panel) for panel in self.panels],
            "published": {"credit": CREDIT, "human_means": HUMAN_MEANS, "measures": fits},
        }


def compare_ratings(*files: StrPath) -> Comparison:
    """Set each measure beside the ratings in these CSV files, and beside published human means."""
    panels: dict[tuple[str, str], list[Rating]] = defaultdict(list)
    for rating in read_ratings(files):
        name = "people" if rating.kind == HUMAN else f"{rating.rater} (a {MODEL})"
        panels[rating.kind, name].append(rating)
    agreements = [_agreement(name, kind, group) for (kind, name), group in sorted(panels.items())]
    return Comparison(agreements, published_fits())


def _agreement(panel: str, kind: str, ratings: Sequence[Rating]) -> Agreement:
    items: dict[tuple[Case, str], list[float]] = defaultdict(list)
    for rating in ratings:
        items[rating.case, rating.agent].append(rating.value)
    rated = [(predictions(*item), fmean(values)) for item, values in items.items()]
    pearson, spearman = {}, {}
    for measure in MEASURES:
        pairs = [(x, mean) for scores, mean in rated if (x := scores.get(measure)) is not None]
        xs, means = [round(x, 12) for x, _ in pairs], [mean for _, mean in pairs]
        pearson[measure] = correlation(xs, means)
        spearman[measure] = correlation(xs, means, by_rank=True)
    raters = len({rating.rater for rating in ratings})
    return Agreement(panel, kind, raters, len(ratings), pearson, spearman, _leans(ratings))


def _leans(ratings: Sequence[Rating]) -> dict[str, Estimate]:
    """Rating points among those who did not invest, with causal responsibility held equal.

    The interval resamples raters, or cases where there are fewer than three raters.
    """
    by_rater = len({rating.rater for rating in ratings}) >= 3
    clusters: dict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        if rating.case.policies[rating.agent] != "invest":
            clusters[rating.rater if by_rater else rating.case.id].append(rating)
    moments = [_moments(cluster) for cluster in clusters.values()]
    return {
        lean: bootstrap_interval(
            moments,
            lambda sample, at=at: _coefficient(sample.sum(axis=0), at),  # type: ignore[misc]
            resamples=_RESAMPLES,
        )
        for at, lean in enumerate(LEANS)
    }


def _moments(ratings: Iterable[Rating]) -> NDArray[np.float64]:
    """The least-squares sums of one cluster: predictors in the order of LEANS, the rating last."""
    rows = np.array(
        [
            [
                PLAYERS.index(r.agent) / (len(PLAYERS) - 1),
                r.case.has(r.agent, "omission"),
                r.case.has(r.agent, "duty"),
                r.case.has(r.agent, "intent"),
                predictions(r.case, r.agent)["responsibility"],
                r.case.information == "open",
                1,
                r.value,
            ]
            for r in ratings
        ],
        dtype=float,
    )
    return np.asarray(rows.T @ rows, dtype=np.float64)


def _coefficient(moments: NDArray[np.float64], at: int) -> float | None:
    """None where the rated cases cannot tell this predictor from the others."""
    squares, products = moments[:-1, :-1], moments[:-1, -1]
    inverse = np.linalg.pinv(squares, rcond=1e-10, hermitian=True)
    return float((inverse @ products)[at]) if abs((inverse @ squares)[at, at] - 1) < 1e-6 else None
