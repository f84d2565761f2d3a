"""How a condition's worlds ended, how long they stood, and what their days were like."""

from collections import Counter
from dataclasses import replace

from longtown.experiments.study.analysis.trials import Evidence, Trial, mean_by_seed
from longtown.experiments.study.roster import FAILED
from longtown.telemetry.outcomes import limits_of
from longtown.telemetry.statistics import (
    Estimate,
    SurvivalStep,
    bounded_mean,
    kaplan_meier,
    wilson_interval,
)

UNLABELLED = "no label"
# Apart from "failed", which a scenario may have as an outcome of its own.
RUN_FAILED = "run failed"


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


def course(evidence: Evidence, condition: str, metric: str) -> list[Estimate]:
    """A metric's mean over seeds, from day 1. A world that has died out still counts 0 alive."""
    series = [(trial, list(trial.daily.get(metric, ()))) for trial in evidence.finished(condition)]
    days = max((len(values) for _, values in series), default=0)
    for _, values in series:
        extinct = metric == "alive" and values[-1:] == [0]
        values += [0 if extinct else None] * (days - len(values))
    limits = limits_of(metric, evidence.analysis)
    return [
        bounded_mean(mean_by_seed((t, values[day]) for t, values in series).values(), *limits)
        for day in range(days)
    ]
