"""The sections on what became of the worlds: endings, survival, indicators and differences."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from longtown.experiments.study.analysis import outcomes
from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.questions import measures_of
from longtown.experiments.study.analysis.trials import Evidence, mean_by_seed
from longtown.reports.study.findings import add_findings, add_forest, badge
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range
from longtown.reports.toolkit.theme import colors_of
from longtown.telemetry.outcomes import limits_of
from longtown.telemetry.statistics import bounded_mean, wilson_interval

_MOST_PANELS = 9


def add_outcomes(report: Report, evidence: Evidence) -> None:
    report.section("Outcomes")
    endings = outcomes.endings(evidence)
    shares = [
        (condition, ending, outcomes.outcome_share(evidence, condition, ending))
        for condition in evidence.conditions
        for ending in endings
    ]
    if shares:
        commonest = sorted(
            endings, key=lambda e: -sum(s.value or 0 for _, o, s in shares if o == e)
        )
        panels = [
            charts.bars(
                [{"condition": c, **charts.point(e, "share")} for c, o, e in shares if o == ending],
                "condition",
                "share",
                color="condition",
                colors=colors_of(evidence.conditions),
                low="low",
                high="high",
                domain=(0, 1),
                title=ending,
                width=200,
            )
            for ending in endings
            if ending in commonest[:_MOST_PANELS]
        ]
        chart = charts.grid(panels)
        report.figure("outcomes", chart, "How the worlds ended, with 95% Wilson intervals.")
        table: dict[str, dict[str, Cell]] = defaultdict(dict)
        for condition, ending, share in shares:
            table[condition] |= {"condition": condition, "seeds": share.n}
            table[condition][ending] = Range.of(share, percent=True)
        report.table("outcomes", list(table.values()), "Shares from complete seeds only.")
    else:
        report.text("No seed is complete yet, so there are no outcome shares.")
    _add_survival(report, evidence)


def _add_survival(report: Report, evidence: Evidence) -> None:
    steps = [
        (condition, step)
        for condition in evidence.conditions
        for step in outcomes.survival(evidence, condition)
    ]
    if not steps:
        if evidence.record.spec and any(trial.outcome for trial in evidence.trials):
            said = Code('collapse = "OUTCOME"')
            report.note("For survival curves, the scenario must name its collapse: ", said, ".")
        return
    report.subsection("Survival")
    rows = [
        {"condition": c, "day": _whole(s.time), **charts.point(s.survival, "share standing")}
        for c, s in steps
    ]
    report.figure(
        "survival",
        charts.lines(
            rows,
            "day",
            "share standing",
            color="condition",
            colors=colors_of(evidence.conditions),
            low="low",
            high="high",
            steps=True,
            y_domain=(0, 1),
        ),
        "Kaplan–Meier curves of worlds that have not collapsed, with 95% bands. A paused or failed "
        "run counts for as long as it ran, and one that its own rules ended standing stays so. "
        "Curves may lie on top of each other.",
    )
    report.table(
        "survival",
        [
            {
                "condition": c,
                "day": _whole(s.time),
                "at risk": s.at_risk,
                "collapsed": s.events,
                "standing": Range.of(s.survival, percent=True),
            }
            for c, s in steps
        ],
        "The survival curves as numbers.",
        folded=True,
    )


def _whole(day: float) -> float:
    return int(day) if day == int(day) else day


def add_differences(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    report.section("Conditions compared" if findings else "Means", badge=badge(findings))
    rows: list[dict[str, Cell]] = []
    fewer = []
    for condition in evidence.conditions:
        trials = evidence.finished(condition)
        seeds = len({trial.cell.seed for trial in trials})
        row: dict[str, Cell] = {"condition": condition, "seeds": seeds}
        for name in measures_of(evidence):
            values = list(mean_by_seed((t, evidence.measure(name, t)) for t in trials).values())
            if name == "collapsed":
                row[name] = Range.of(wilson_interval(sum(values), len(values)), percent=True)
            else:
                row[name] = Range.of(bounded_mean(values, *limits_of(name, evidence.analysis)))
            if 0 < len(values) < seeds:
                fewer.append(f"{name} in {condition} ({len(values)})")
        rows.append(row)
    caption = (
        "Means over seeds, with 95% intervals. A metric alone is a run's mean over the days on "
        "which it was defined, but a rate is over all the run's actions or agent-days."
    )
    if fewer:
        caption += f" Defined in fewer seeds: {', '.join(fewer)}."
    report.table("means", rows, caption)
    add_forest(
        report,
        "differences",
        findings,
        "Paired differences on shared seeds. The 95% intervals are not corrected; verdicts are.",
    )
    add_findings(report, "differences", findings, "Every paired difference between conditions.")


def add_indicators(report: Report, evidence: Evidence) -> None:
    metrics = evidence.analysis.metrics
    finished = {condition: evidence.finished(condition) for condition in evidence.conditions}
    names = dict.fromkeys(n for trials in finished.values() for t in trials for n in t.daily)
    if not names:
        return
    report.section("Indicators", badge="descriptive")
    report.text(
        "Daily means over complete seeds, with 95% bands, cut off at twice the largest mean. A "
        "count falls when agents die. A world that has died out counts as zero in counts, and is "
        "left out of rates and means. A run that has ended is left out of later days."
    )
    panels: defaultdict[str, list[Any]] = defaultdict(list)
    table: list[dict[str, Cell]] = []
    flat = []
    for name in sorted(names, key=lambda name: name not in evidence.analysis.own_metrics):
        days = [
            (condition, day, mean)
            for condition in finished
            for day, mean in enumerate(outcomes.course(evidence, condition, name), 1)
            if mean.value is not None
        ]
        table += [
            {"indicator": name, "condition": c, "day": day, "seeds": mean.n, "mean": Range.of(mean)}
            for c, day, mean in days
        ]
        if any(mean.value for _, _, mean in days):
            rows = [
                {"condition": c, "day": day, **charts.point(mean, "mean")} for c, day, mean in days
            ]
            family = metrics[name].family if name in metrics else "custom"
            panels[family].append(_panel(name, rows, evidence.conditions))
        elif days:
            flat.append(name)
    for family, each in panels.items():
        report.subsection(family.capitalize())
        report.figure(f"indicators {family}", charts.grid(each))
    if flat:
        report.text(f"Zero throughout, and so not drawn: {', '.join(flat)}.")
    report.table("indicators", table, "Every indicator, by condition and day.", folded=True)


def _panel(name: str, rows: list[dict[str, Any]], conditions: Sequence[str]) -> Any:
    """A band from two or three seeds can be many times the data's range, so it is cut to fit."""
    means = [row["mean"] for row in rows]
    floor = max(min(row["low"] for row in rows), 2 * min(0, *means))
    ceiling = min(max(row["high"] for row in rows), 2 * max(0, *means))
    return charts.lines(
        rows,
        "day",
        "mean",
        color="condition",
        colors=colors_of(conditions),
        low="low",
        high="high",
        dots=all(row["day"] == 1 for row in rows),
        y_domain=(min(0, floor), max(0, ceiling)),
        title=name,
        width=220,
        height=120,
    )
