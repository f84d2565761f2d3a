"""One number for a whole run, named in words: `collapsed`, `crimes`, `total crimes`."""

import math
from collections.abc import Callable, Collection
from statistics import fmean

from longtown.errors import BadInput, did_you_mean
from longtown.experiments.study.analysis.trials import Trial
from longtown.telemetry.catalogue import catalogue

HEADLINE = ("collapsed", "final alive", "crimes_per_1000_actions", "final turnout_so_far", "gini")
# A mean of their days would weigh a last survivor's few actions like a full town's.
_PER_ACTION = ("crimes_per_1000_actions", "invalid_share")
_SHARES = ("collapsed", "gini", "turnout", "turnout_so_far", "bond_density", "reciprocity")
_OF_THE_ENDING = ("collapsed", "days standing")
_SUMMARIES: dict[str, Callable[[list[float]], float]] = {
    "": fmean,
    "total": sum,
    "final": lambda values: values[-1],
    "highest": max,
    "lowest": min,
}


def measure_of(name: str) -> Callable[[Trial], float | None]:
    """A metric's name alone is its mean over the days on which it was defined.

    A rate per action is taken over all the run's actions, as the outcome labels take it.
    """
    summary, _, metric = name.rpartition(" ")

    def measure(trial: Trial) -> float | None:
        if name in _OF_THE_ENDING:
            return _ending(trial, name)
        if name in _PER_ACTION:
            return _over_all_actions(trial, name)
        series = next((days for key, days in trial.daily.items() if key.casefold() == metric), ())
        values = [value for value in series if value is not None]
        return _SUMMARIES[summary](values) if values else None

    return measure


def metric_in(measure: str) -> str:
    return measure.rpartition(" ")[2]


def limits_of(measure: str) -> tuple[float, float]:
    """The least and the most that it can be. Nothing is assumed about a plugin's metric."""
    summary, _, metric = measure.rpartition(" ")
    if measure.startswith("share who "):
        return 0.0, 1.0
    if metric == "mean_trust":
        return (-math.inf, math.inf) if summary == "total" else (-100.0, 100.0)
    if measure not in _OF_THE_ENDING and metric not in catalogue():
        return -math.inf, math.inf
    is_share = (metric in _SHARES or metric.endswith("_share")) and summary != "total"
    return 0.0, 1.0 if is_share else math.inf


def check_measure(name: str, metrics: Collection[str], source: str) -> None:
    summary, _, metric = name.rpartition(" ")
    metrics = [each.casefold() for each in metrics]
    if name not in _OF_THE_ENDING and (summary not in _SUMMARIES or metric not in metrics):
        known = [*_OF_THE_ENDING, *(f"{s} {m}".strip() for s in _SUMMARIES for m in metrics)]
        raise BadInput(
            f"{source}: there is no measure '{name}'.{did_you_mean(name, known)} A measure is "
            "collapsed, days standing, or one of `longtown metrics`, alone or after total, final, "
            "highest or lowest."
        )


def can_tell_collapse(trial: Trial) -> bool:
    """A log with no deaths in it did not survive: it cannot say."""
    return trial.can_tell("alive") or trial.collapse_day is not None


def _over_all_actions(trial: Trial, rate: str) -> float | None:
    days = zip(trial.daily.get(rate, ()), trial.daily.get("actions", ()), strict=False)
    known = [(value, actions) for value, actions in days if value is not None and actions]
    return fmean([value for value, _ in known], [n for _, n in known]) if known else None


def _ending(trial: Trial, name: str) -> float | None:
    if not can_tell_collapse(trial):
        return None
    if name == "collapsed":
        return float(trial.collapse_day is not None)
    return trial.days if trial.collapse_day is None else trial.collapse_day - 1
