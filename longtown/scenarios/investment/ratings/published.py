"""The measures beside published human judgements of credit for a joint success."""

from dataclasses import dataclass

from longtown.responsibility.causal_scores import blame_causal_model
from longtown.responsibility.measures import replaceability
from longtown.scenarios.investment.ratings.predictions import AVAILABILITY, MEASURES
from longtown.telemetry.statistics import Estimate, correlation

CREDIT = (
    'Wu and Gerstenberg (2024), "If not me, then who? Responsibility and replacement", Cognition '
    "242, 105646. Means recomputed from the data of their first experiment (50 participants in "
    "each condition; MIT licence, © 2022 Causality in Cognition Lab)."
)
# Responsibility for a success, from 0 to 100, with 0, 1, 2 and 3 possible replacements.
HUMAN_MEANS = {"people": (88.0, 76.2, 70.3, 65.3), "gears": (83.6, 73.0, 65.7, 59.6)}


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
