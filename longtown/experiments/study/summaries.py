"""A condition on its own: its endings, survival and daily means, and its sources of variance."""

from collections import Counter
from dataclasses import replace

import numpy as np

from longtown.experiments.study.evidence import Evidence, Trial, mean_by_seed
from longtown.experiments.study.record import FAILED
from longtown.telemetry.outcomes import limits_of
from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    Floats,
    SurvivalStep,
    kaplan_meier,
    mean_interval,
    wilson_interval,
)

UNLABELLED = "no label"
# Apart from "failed", which a scenario may have as an outcome of its own.
RUN_FAILED = "run failed"
INNER = "inner dynamics (world seed)"
OUTSIDE = "outside events (feed seed)"
INTERACTION = "the two together"
SAMPLING = "sampling (repeats)"

_DRAWS = 4000
# Heavy tails make a mean square as unsteady as a normal one with this share of its freedom.
_FREEDOM_KEPT = 0.25


def ending_of(trial: Trial) -> str:
    return RUN_FAILED if trial.status == FAILED else trial.outcome or UNLABELLED


def endings(evidence: Evidence) -> list[str]:
    """Those that occur in complete seeds, in the scenario's order."""
    seen = Counter(ending_of(t) for name in evidence.conditions for t in evidence.complete(name))
    first = (*evidence.analysis.collapse, *evidence.analysis.endings)
    return [ending for ending in dict.fromkeys([*first, *sorted(seen)]) if ending in seen]


def outcome_share(evidence: Evidence, condition: str, ending: str) -> Estimate:
    """From complete seeds only. The interval counts seeds, however many runs each has."""
    shares = mean_by_seed((t, ending_of(t) == ending) for t in evidence.complete(condition))
    return wilson_interval(sum(shares.values()), len(shares))


def survival(evidence: Evidence, condition: str) -> list[SurvivalStep]:
    """A run that was paused while its world stood is censored. A failed run is never a collapse."""
    trials = [trial for trial in evidence.all_of(condition) if trial.can_tell_collapse]
    fell = [t.collapse_day is not None and t.status != FAILED for t in trials]
    times = [
        evidence.days_followed(t)
        if t.collapse_day is None
        else t.collapse_day - (t.status == FAILED)
        for t in trials
    ]
    steps = kaplan_meier(times, fell)
    seeds = list({trial.cell.seed for trial in trials})
    if len(seeds) == len(trials):
        return steps
    return [replace(step, survival=_by_seeds(step, len(seeds) / len(trials))) for step in steps]


def _by_seeds(step: SurvivalStep, seeds_per_run: float) -> Estimate:
    """Repeats of a seed add less than new seeds would, so the band assumes they add nothing."""
    share = step.survival.value or 0.0
    # Earlier collapses were observed too: this is the sample that would leave so many at risk.
    observed = (step.at_risk - step.events) / share if share else step.survival.n
    size = max(1, round(observed * seeds_per_run))
    return wilson_interval(share * size, size)


def value_on(trial: Trial, metric: str, day: int) -> float | None:
    """A run has no value after its end, but a world that has died out still counts 0 alive."""
    series = trial.daily.get(metric, ())
    if day <= len(series):
        return series[day - 1]
    return 0 if metric == "alive" and series and series[-1] == 0 else None


def course(evidence: Evidence, condition: str, metric: str) -> list[Estimate]:
    """A metric's mean over seeds, from day 1."""
    trials = evidence.finished(condition)
    days = max((len(trial.daily.get(metric, ())) for trial in trials), default=0)
    limits = limits_of(metric, evidence.analysis)
    return [
        mean_interval(mean_by_seed((t, value_on(t, metric, day)) for t in trials).values(), *limits)
        for day in range(1, days + 1)
    ]


def variance_shares(values: Floats, feeds_follow_seed: bool = False) -> dict[str, Estimate]:
    """Shares by source, from a full array of world seeds x feed seeds x repeats.

    This is the analysis of variance for two crossed random effects. A source that the design
    cannot tell from another is named with it. Intervals come from redrawing each mean square from
    a chi-squared distribution. With nothing varying, there are no shares.
    """
    if np.ptp(values) == 0:
        return {}
    seeds, feeds, repeats = values.shape
    cells = values.mean(axis=2)
    by_seed, by_feed = cells.mean(axis=1) - cells.mean(), cells.mean(axis=0) - cells.mean()
    crossed = cells - cells.mean() - by_seed[:, None] - by_feed[None, :]
    sums_and_freedom = {
        INNER: (feeds * repeats * np.sum(by_seed**2), seeds - 1),
        OUTSIDE: (seeds * repeats * np.sum(by_feed**2), feeds - 1),
        INTERACTION: (repeats * np.sum(crossed**2), (seeds - 1) * (feeds - 1)),
        SAMPLING: (np.sum((values - cells[:, :, None]) ** 2), seeds * feeds * (repeats - 1)),
    }
    random = np.random.default_rng(0)

    def redraws(freedom: float) -> Floats:
        return random.chisquare(freedom, _DRAWS) / freedom

    # The first entry of each array is the mean square observed, and the rest are its redraws.
    squares = {
        source: total / freedom / np.append(1, redraws(_FREEDOM_KEPT * freedom))
        for source, (total, freedom) in sums_and_freedom.items()
        if freedom
    }
    within = squares.get(SAMPLING, np.zeros(_DRAWS + 1))
    beneath = squares.get(INTERACTION, within)
    below_and_size = {
        INNER: (beneath, feeds * repeats),
        OUTSIDE: (beneath, seeds * repeats),
        INTERACTION: (within, repeats),
        SAMPLING: (np.zeros(_DRAWS + 1), 1),
    }
    components = {
        source: np.maximum(square - below_and_size[source][0], 0) / below_and_size[source][1]
        for source, square in squares.items()
    }
    whole = np.sum(list(components.values()), axis=0)
    shares = {}
    for source, component in components.items():
        share = component / whole
        low, high = np.quantile(share[1:], [ALPHA / 2, 1 - ALPHA / 2])
        name = _name(source, feeds_follow_seed, repeats)
        ends = (float(low), float(high)) if high - low > 1e-9 else ()
        shares[name] = Estimate(float(share[0]), values.size, *ends)
    return shares


def _name(source: str, feeds_follow_seed: bool, repeats: int) -> str:
    if source == INNER and feeds_follow_seed:
        return "inner dynamics and outside events (seed)"
    if source == INTERACTION and repeats == 1:
        return "the two together, and sampling"
    return source
