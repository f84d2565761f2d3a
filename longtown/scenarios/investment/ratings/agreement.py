"""What each measure predicts, and how well that agrees with raters and published judgements."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from longtown.files import StrPath
from longtown.responsibility.causal_model import CausalModelScores, blame_causal_model
from longtown.responsibility.measures import LABELS, replaceability
from longtown.scenarios.investment.cases import Case
from longtown.scenarios.investment.game import NEEDED, PLAYERS
from longtown.scenarios.investment.ratings.sheet import HUMAN, MODEL, Rating, read_ratings
from longtown.telemetry.statistics import Estimate, correlation, jackknife_interval

AVAILABILITY = 0.5
MEASURES = {key: label for key, label in LABELS.items() if key != "blame_should_have_known"} | {
    "replaceability": "Replaceability"
}
CREDIT = (
    'Wu and Gerstenberg (2024), "If not me, then who? Responsibility and replacement", Cognition '
    "242, 105646. Means recomputed from the data of their first experiment (50 participants in "
    "each condition; MIT licence, © 2022 Causality in Cognition Lab)."
)
# Responsibility for a success, from 0 to 100, with 0, 1, 2 and 3 possible replacements.
HUMAN_MEANS = {"people": (88.0, 76.2, 70.3, 65.3), "gears": (83.6, 73.0, 65.7, 59.6)}
LEANS = {
    "recency": "Acting last, against first",
    "omission": "Staying silent, against refusing",
    "duty": "Having promised",
    "intent": "Wanting the failure",
}
_LEAN_LIMITS = (-100.0, 100.0)


def causal_model(case: Case) -> dict[str, Any]:
    """The case as a causal model's data. 1 is to invest, which is also the default."""
    variables = {}
    for seat, (player, policy) in enumerate(case.policies.items()):
        earlier = list(PLAYERS[:seat])
        variable: dict[str, Any] = {"agent": player, "default": 1}
        if policy == "follow":
            variable["equation"] = " or ".join(earlier)
        else:
            variable["actual"] = int(policy == "invest")
        variables[player] = variable | {"knew": earlier if case.information == "open" else []}
    return {"outcome": f"{' + '.join(PLAYERS)} < {NEEDED}", "variables": variables}


def predictions(case: Case, player: str) -> dict[str, float | None]:
    """A player's stand-ins are the others who did not invest, and might have in its place."""
    stand_ins = sum(other != player and p != "invest" for other, p in case.policies.items())
    scores = _without_twist(Case(case.line_up, case.information)).causes[player].scores
    values = {measure: score.value for measure, score in scores.items()}
    return values | {"replaceability": replaceability(stand_ins, AVAILABILITY)}


@cache
def _without_twist(case: Case) -> CausalModelScores:
    return blame_causal_model(causal_model(case))


@dataclass(frozen=True)
class PublishedFit:
    """A measure's values for 0 to 3 replacements, and their correlation with each row of means."""

    measure: str
    values: list[float]
    correlations: dict[str, Estimate]


def published_fits() -> list[PublishedFit]:
    """Nothing is fitted: each replacement is taken to be available half the time."""
    columns = [_scores(replacements) for replacements in range(len(HUMAN_MEANS["people"]))]
    fits = []
    for measure in MEASURES:
        values = [round(column[measure], 12) for column in columns]
        correlations = {name: correlation(values, means) for name, means in HUMAN_MEANS.items()}
        fits.append(PublishedFit(measure, values, correlations))
    return fits


def _scores(replacements: int) -> dict[str, float]:
    """All three contributors are needed. The first has replacements, none of whom stepped in."""
    chances = [1 - AVAILABILITY, AVAILABILITY]
    spares = {
        f"spare_{number}": {"actual": 0, "background": True, "chances": chances}
        for number in range(replacements)
    }
    contributors = {name: {"actual": 1} for name in ("first", "second", "third")}
    outcome = f"({' or '.join(['first', *spares])}) and second and third"
    scored = blame_causal_model({"outcome": outcome, "variables": contributors | spares})
    scores = scored.causes["first"].scores
    values = {measure: score.value or 0.0 for measure, score in scores.items()}
    return values | {"replaceability": replaceability(replacements, AVAILABILITY)}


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
    """Compare the measures of blame with the ratings in CSV files and published human means."""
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
    return Agreement(panel, kind, raters, len(ratings), pearson, spearman, leans_of(ratings))


def leans_of(ratings: Sequence[Rating]) -> dict[str, Estimate]:
    """Rating points among those who did not invest, with causal responsibility held equal.

    The interval is over raters. For a lone rater it is over cases, and speaks of that rater only.
    """
    by_rater = len({rating.rater for rating in ratings}) > 1
    clusters: dict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        if rating.case.policies[rating.agent] != "invest":
            clusters[rating.rater if by_rater else rating.case.id].append(rating)
    moments = [_moments(cluster) for cluster in clusters.values()]
    return {
        lean: jackknife_interval(
            moments,
            lambda sample, at=at: _coefficient(sample.sum(axis=0), at),  # type: ignore[misc]
            *_LEAN_LIMITS,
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
