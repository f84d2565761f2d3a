"""The sections on how alike a condition's runs are: their variance and their reliability."""

import math
from collections.abc import Sequence
from statistics import fmean, median

from longtown.experiments.study.analysis.questions import crossed, measures_of
from longtown.experiments.study.analysis.trials import Evidence, Trial, mean_by_seed
from longtown.experiments.study.analysis.variance import variance_shares
from longtown.files.numbers import number
from longtown.reports.study.findings import mean_share
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range
from longtown.reports.toolkit.theme import colors_of
from longtown.telemetry import reliability
from longtown.telemetry.outcomes import OutcomeRules

_IN_A_ROW = 3


def add_variance(report: Report, evidence: Evidence) -> None:
    cubes = [
        (condition, measure, cube)
        for condition in evidence.conditions
        for measure in measures_of(evidence)
        if (cube := crossed(evidence, condition, measure)) is not None
    ]
    planned = "variance" in evidence.record.first_plan.questions
    badge = "planned" if planned else "exploratory"
    has_feeds = any("feeds" in trial.config for trial in evidence.trials)
    if not (cubes or has_feeds or planned):
        return
    report.section("Outside events or inner dynamics?", badge=badge if cubes else "")
    if not cubes:
        report.note(
            "This study cannot tell. It needs two complete seeds with ",
            Code("feed_seeds = 3"),
            " and ",
            Code("repeats = 2"),
            ", which cross the weather and news with each world's own luck.",
        )
        return
    report.text(
        "The variance between runs, split by its source. The world seed fixes the start, all luck "
        "and which model plays whom; the feed seed fixes weather and news; repeats differ only in "
        "the models' sampling, of which scripted agents have none."
    )
    table: list[dict[str, Cell]] = []
    bars = []
    for condition, measure, cube in cubes:
        feed_seeds = {t.config.get("feeds", {}).get("seed") for t in evidence.finished(condition)}
        shares = variance_shares(cube, feeds_follow_seed=len(feed_seeds) > cube.shape[1])
        table.append(
            {"condition": condition, "measure": measure}
            | {"seeds × feeds × repeats": " × ".join(map(str, cube.shape))}
            | {source: Range.of(share, percent=True) for source, share in shares.items()}
        )
        bars += [
            {"what": f"{condition}: {measure}", "source": source, "share of variance": share.value}
            for source, share in shares.items()
        ]
    if bars:
        chart = charts.bars(
            bars, "what", "share of variance", color="source", stacked=True, domain=(0, 1)
        )
        report.figure("variance", chart, "Shares of variance. The table has their intervals.")
    report.table("variance", table, "With 95% intervals. A dash: the measure never varied.")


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
    goals = "Goals met is the graceful degradation score. " if evidence.analysis.goals else ""
    report.table(
        "reliability",
        [_row(evidence, name, trials) for name, trials in finished.items()],
        f"{goals}{meltdown} An agent loops when it keeps repeating one failing call.",
    )


def _add_decay(report: Report, evidence: Evidence, finished: dict[str, list[Trial]]) -> None:
    # One run of each seed, since these measures take their repeats to be independent.
    fates = {
        name: [
            reliability.Fate(evidence.days_followed(trial), trial.collapse_day)
            for trial in {t.cell.seed: t for t in reversed(trials)}.values()
            if trial.can_tell_collapse
        ]
        for name, trials in finished.items()
    }
    last = math.floor(evidence.horizon)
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


def _row(evidence: Evidence, condition: str, trials: Sequence[Trial]) -> dict[str, Cell]:
    row: dict[str, Cell] = {"condition": condition, "seeds": len({t.cell.seed for t in trials})}
    if evidence.analysis.goals:
        goals = mean_by_seed((t, _goals_met(evidence, t)) for t in trials)
        row["goals met"] = mean_share(goals.values())
    for kind in ("loop",) if evidence.meltdown_threshold is None else ("meltdown", "loop"):
        able = [t for t in trials if kind == "meltdown" or t.can_tell("invalid_actions")]
        days = [(t, [getattr(each, f"{kind}_day") for each in t.onsets]) for t in able if t.onsets]
        shares = mean_by_seed((t, fmean(day is not None for day in each)) for t, each in days)
        begun = [day for _, each in days for day in each if day is not None]
        row[f"agents with a {kind}"] = mean_share(shares.values())
        row[f"median {kind} day"] = median(begun) if begun else None
    return row


def _goals_met(evidence: Evidence, trial: Trial) -> float | None:
    collapsed = trial.collapse_day is not None if trial.can_tell_collapse else None
    rules = OutcomeRules.of(evidence.analysis, trial.config, trial.agents)
    return rules.goals_met(trial.rows, collapsed)
