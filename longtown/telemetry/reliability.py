"""Reliability over a long horizon. A condition is a task, a seed a repeat, and a pass no collapse.

The four measures are adapted from "Beyond pass@1" (arXiv 2603.29231).
"""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.slim_reads import read_records
from longtown.telemetry.day import Action
from longtown.telemetry.records import ACTION_COLUMNS, make_action
from longtown.telemetry.statistics import Estimate, wilson_interval

MOST_CALIBRATION_RUNS = 20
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


@dataclass(frozen=True)
class Onsets:
    """Steps count an agent's own calls from 1. None means that it never happened."""

    agent: str
    calls: int
    meltdown_step: int | None
    meltdown_day: int | None
    loop_step: int | None
    loop_day: int | None


def _calls(db: Database, run: StoredRun) -> dict[str, tuple[list[int], list[Action]]]:
    by_agent: dict[str, tuple[list[int], list[Action]]] = defaultdict(lambda: ([], []))
    columns = ("day", *ACTION_COLUMNS)
    for day, action in read_records(
        db, run, "actions", (0, run.tick), columns, lambda day, *row: (day, make_action(*row))
    ):
        days, actions = by_agent[action.agent]
        days.append(day)
        actions.append(action)
    return by_agent


def meltdown_threshold(db: Database, runs: Iterable[StoredRun]) -> float | None:
    """Calibrated on up to 20 of these healthy runs that have ended; None if there is none."""
    healthy = [r for r in runs if r.status in ("finished", "imported")]
    spread_out = healthy[:: max(1, -(-len(healthy) // MOST_CALIBRATION_RUNS))]
    return calibrate_meltdown(
        [action.tool for action in actions]
        for run in spread_out
        for _, actions in _calls(db, run).values()
    )


def onsets(db: Database, run: StoredRun, threshold: float | None) -> list[Onsets]:
    """Each agent's onsets. Without a `threshold`, only loops are looked for."""
    found = []
    for agent, (days, actions) in sorted(_calls(db, run).items()):
        tools = [action.tool for action in actions]
        melt = None if threshold is None else meltdown_onset(tools, threshold)
        loop = loop_onset([action.failing_call for action in actions])
        melt_day, loop_day = (step and days[step - 1] for step in (melt, loop))
        found.append(Onsets(agent, len(actions), melt, melt_day, loop, loop_day))
    return found
