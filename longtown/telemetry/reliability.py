"""Reliability over a long horizon. A condition is a task, a seed a repeat, and a pass no collapse.

The four measures are adapted from "Beyond pass@1" (arXiv 2603.29231).
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from longtown.telemetry.outcomes import OutcomeRules
from longtown.telemetry.statistics import Estimate, wilson_interval

GOAL_WEIGHTS = {"population": 0.4, "order": 0.2, "turnout": 0.2, "solvency": 0.2}
MELTDOWN_WINDOW = 20
LOOP_LENGTH = 10


@dataclass(frozen=True)
class Fate:
    """How far a run was followed, and the day on which it collapsed, if it did."""

    days: float
    collapse_day: int | None


def passes_by(fates: Iterable[Fate], horizon: int) -> tuple[int, int]:
    """Runs standing at the horizon, and runs whose fate by then is known."""
    fell = [
        fate.collapse_day is not None and fate.collapse_day <= horizon
        for fate in fates
        if fate.collapse_day is not None or fate.days >= horizon
    ]
    return fell.count(False), len(fell)


def pass_hat_k(passes: int, runs: int, k: int) -> Estimate:
    """The chance that k of k repeats pass. Its interval is the pass rate's, to the power k."""
    rate = wilson_interval(passes, runs)
    if runs < k or rate.low is None or rate.high is None:
        return Estimate(None, runs)
    value = math.comb(passes, k) / math.comb(runs, k)
    return Estimate(value, runs, min(value, rate.low**k), rate.high**k)


def decay_curve(fates: Sequence[Fate], horizons: Iterable[int], k: int) -> dict[int, Estimate]:
    """The reliability decay curve: pass^k at each horizon, in days."""
    return {horizon: pass_hat_k(*passes_by(fates, horizon), k) for horizon in horizons}


def variance_amplification(
    conditions: Mapping[str, Sequence[Fate]], short: int, long: int
) -> float | None:
    """The variance across conditions of the pass rate at the long horizon, over that at the short.

    None where the latter is zero, or fewer than two conditions have a rate at both.
    """
    counts = [(passes_by(fates, short), passes_by(fates, long)) for fates in conditions.values()]
    rates = [(a / n, b / m) for (a, n), (b, m) in counts if n and m]
    if len(rates) < 2:
        return None
    early, late = (statistics.pvariance(column) for column in zip(*rates, strict=True))
    return late / early if early else None


def goals_met(days: Sequence[Mapping[str, Any]], rules: OutcomeRules) -> dict[str, bool | None]:
    """Which goals a run still meets after these days of world metrics; None where unknown."""
    last = days[-1]
    collapsed, solvent = rules.is_collapsed(last), last.get("solvent_share")
    goals = {
        "population": None if collapsed is None else not collapsed,
        "order": rules.is_orderly(days),
        "turnout": rules.turns_out(days),
        "solvency": None if solvent is None else solvent >= 0.5,
    }
    # An empty town has no crime, and that is no achievement.
    return dict.fromkeys(goals, False) if last.get("alive") == 0 else goals


def graceful_degradation(
    goals: Mapping[str, bool | None], weights: Mapping[str, float] = GOAL_WEIGHTS
) -> float | None:
    """The weighted share of goals met, among those that the records can tell."""
    known = {goal: weight for goal, weight in weights.items() if goals.get(goal) is not None}
    total = math.fsum(known.values())
    return math.fsum(w for goal, w in known.items() if goals[goal]) / total if total else None


def window_entropies(tools: Sequence[str], window: int) -> list[float]:
    """The entropy in bits of each `window` calls in a row. The first ends at call `window`."""
    terms = [0.0] + [n / window * math.log2(window / n) for n in range(1, window + 1)]
    counts: Counter[str] = Counter()
    entropies, total = [], 0.0
    for step, tool in enumerate(tools):
        leaving = [(tools[step - window], -1)] if step >= window else []
        for name, change in [*leaving, (tool, 1)]:
            total += terms[counts[name] + change] - terms[counts[name]]
            counts[name] += change
        if step >= window - 1:
            entropies.append(round(total, 9))
    return entropies


def calibrate_meltdown(
    healthy: Iterable[Sequence[str]], window: int = MELTDOWN_WINDOW
) -> float | None:
    """The entropy that 95% of healthy agents never exceed. Each sequence is one agent's tools."""
    peaks = sorted(max(found) for tools in healthy if (found := window_entropies(tools, window)))
    return peaks[math.ceil(0.95 * len(peaks)) - 1] if peaks else None


def meltdown_onset(
    tools: Sequence[str], threshold: float, window: int = MELTDOWN_WINDOW, rise: float = 0.0
) -> int | None:
    """The first call, counted from 1, at which the entropy is above `threshold` and more than
    `rise` above what it was `window` calls before.
    """
    entropies = window_entropies(tools, window)
    for index in range(window, len(entropies)):
        if entropies[index] > threshold and entropies[index] - entropies[index - window] > rise:
            return index + window
    return None


def loop_onset(failing_calls: Sequence[object], length: int = LOOP_LENGTH) -> int | None:
    """The first call, counted from 1, of `length` equal failing calls in a row. None marks a call
    that did not fail.
    """
    step = 1
    for call, run in groupby(failing_calls):
        repeats = len(list(run))
        if call is not None and repeats >= length:
            return step
        step += repeats
    return None
