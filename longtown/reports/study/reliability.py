"""The section on reliability over a long horizon."""

import math
from collections.abc import Sequence
from statistics import fmean, median

from longtown.experiments.study.analysis.measures import can_tell_collapse
from longtown.experiments.study.analysis.trials import Evidence, Trial, mean_by_seed
from longtown.files.numbers import number
from longtown.reports.study.findings import mean_share
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell
from longtown.reports.toolkit.theme import colors_of
from longtown.telemetry import reliability
from longtown.telemetry.outcomes import OutcomeRules

_IN_A_ROW = 3


def add_reliability(report: Report, evidence: Evidence) -> None:
    finished = {name: runs for name in evidence.conditions if (runs := evidence.finished(name))}
    if not finished:
        return
    report.section("Reliability", badge="descriptive")
    _add_decay(report, evidence, finished)
    threshold = evidence.meltdown_threshold
    meltdown = (
        "No world that stood has enough calls to calibrate a meltdown on."
        if threshold is None
        else "An agent melts down when the entropy of its recent tool calls rises above "
        f"{number(threshold)} bits, which 95% of agents in worlds that stood never exceed."
    )
    report.table(
        "reliability",
        [_row(name, trials, threshold is not None) for name, trials in finished.items()],
        f"Goals met is the graceful degradation score. {meltdown} An agent loops when it keeps "
        "repeating one failing call.",
    )


def _add_decay(report: Report, evidence: Evidence, finished: dict[str, list[Trial]]) -> None:
    # One run of each seed, since these measures take their repeats to be independent.
    fates = {
        name: [
            reliability.Fate(trial.days, trial.collapse_day)
            for trial in {t.cell.seed: t for t in reversed(trials)}.values()
            if can_tell_collapse(trial)
        ]
        for name, trials in finished.items()
    }
    last = math.floor(max(t.planned_days for trials in finished.values() for t in trials))
    y = f"chance that {_IN_A_ROW} of {_IN_A_ROW} worlds stand"
    rows = [
        {"condition": name, "day": day, **charts.point(chance, y)}
        for name, each in fates.items()
        for day, chance in reliability.decay_curve(each, range(1, last + 1), _IN_A_ROW).items()
        if chance.value is not None
    ]
    if not rows or last < 2:
        return
    colors = colors_of(evidence.conditions)
    chart = charts.lines(
        rows, "day", y, color="condition", colors=colors, low="low", high="high", y_domain=(0, 1)
    )
    short = last // 2
    factor = reliability.variance_amplification(fates, short, last)
    report.figure(
        "reliability decay",
        chart,
        f"The reliability decay curve, with 95% bands. Variance amplification from day {short} to "
        f"day {last}, across {len(fates)} conditions: "
        f"{'undefined' if factor is None else number(factor)}.",
    )


def _row(condition: str, trials: Sequence[Trial], calibrated: bool) -> dict[str, Cell]:
    goals = mean_by_seed((t, _goals_met(t)) for t in trials)
    row: dict[str, Cell] = {"condition": condition, "seeds": len({t.cell.seed for t in trials})}
    row["goals met"] = mean_share(goals.values())
    for kind in ("meltdown", "loop") if calibrated else ("loop",):
        able = [t for t in trials if kind == "meltdown" or t.can_tell("invalid_actions")]
        days = [(t, [getattr(each, f"{kind}_day") for each in t.onsets]) for t in able if t.onsets]
        shares = mean_by_seed((t, fmean(day is not None for day in each)) for t, each in days)
        begun = [day for _, each in days for day in each if day is not None]
        row[f"agents with a {kind}"] = mean_share(shares.values())
        row[f"median {kind} day"] = median(begun) if begun else None
    return row


def _goals_met(trial: Trial) -> float | None:
    days = [
        dict(zip(trial.daily, day, strict=True)) for day in zip(*trial.daily.values(), strict=True)
    ]
    rules = OutcomeRules.of(trial.config, trial.agents)
    return reliability.graceful_degradation(reliability.goals_met(days, rules)) if days else None
