"""The sections on what became of the worlds, and on how alike a condition's runs are."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median

from longtown.experiments.study import summaries
from longtown.experiments.study.comparisons import crossed, measures_of
from longtown.experiments.study.contrasts import Finding
from longtown.experiments.study.evidence import Evidence, Trial, mean_by_seed
from longtown.experiments.study.summaries import variance_shares
from longtown.files.numbers import number
from longtown.reports.study.findings import add_findings, add_forest, badge, mean_share
from longtown.reports.study.measures import (
    MOST_DOTS,
    band_domain,
    course_points,
    course_rows,
    curves,
    means_chart,
    means_of,
    unit_of,
)
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.figures import Chart
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import VIEWER, Cell, Code, Range, Shown, viewer_link
from longtown.reports.toolkit.theme import MOST_LINES, PANEL_WIDTH
from longtown.telemetry import reliability
from longtown.telemetry.outcomes import OutcomeRules
from longtown.telemetry.statistics import WITHHELD

_MOST_PANELS = 9
_IN_A_ROW = 3


def add_outcomes(report: Report, evidence: Evidence, viewer: str) -> None:
    report.section("Outcomes")
    endings = summaries.endings(evidence)
    shares = [
        (condition, ending, summaries.outcome_share(evidence, condition, ending))
        for condition in evidence.conditions
        for ending in endings
    ]
    if shares:
        commonest = sorted(
            endings, key=lambda e: -sum(s.value or 0 for _, o, s in shares if o == e)
        )
        address = viewer_link("study", viewer, study=evidence.name)
        panels = [
            charts.bars(
                [
                    {"condition": c, "link": address, **charts.point(e, "Share of seeds")}
                    for c, o, e in shares
                    if o == ending
                ],
                "condition",
                "Share of seeds",
                link="link",
                domain=(0, 1),
                title=f"Outcome: {ending.replace('_', ' ')}",
                width=PANEL_WIDTH,
            )
            for ending in endings
            if ending in commonest[:_MOST_PANELS]
        ]
        caption = "How the worlds ended, with 95% Wilson intervals."
        if len(endings) > _MOST_PANELS:
            caption += f" These are the {_MOST_PANELS} commonest outcomes; the table has them all."
        if endings != [summaries.UNLABELLED]:
            report.figure("outcomes", charts.grid(panels), caption)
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
        for step in summaries.survival(evidence, condition)
    ]
    if not steps:
        if evidence.record.spec and any(trial.outcome for trial in evidence.trials):
            said = Code('collapse = "OUTCOME"')
            report.note("For survival curves, the scenario must name its collapse: ", said, ".")
        return
    report.subsection("Survival")
    rows = [
        {
            "condition": c,
            unit_of(evidence): _whole(s.time),
            **charts.point(s.survival, "Share standing"),
        }
        for c, s in steps
    ]
    report.figure(
        "survival",
        curves(rows, "Share standing", evidence, steps=True, y_domain=(0, 1), title="Survival"),
        "Kaplan–Meier curves of worlds that have not collapsed, with 95% bands. A paused or failed "
        "run counts for as long as it ran, and one that its own rules ended standing stays so. "
        f"The last step is drawn a little past its {evidence.analysis.unit}. "
        "Curves may lie on top of each other.",
    )
    report.table(
        "survival",
        [
            {
                "condition": c,
                evidence.analysis.unit: _whole(s.time),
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


def add_differences(
    report: Report, evidence: Evidence, findings: Sequence[Finding], viewer: str = VIEWER
) -> None:
    report.section("Conditions compared" if findings else "Means", badge=badge(findings))
    rows: dict[str, dict[str, Cell]] = {
        name: {"condition": name, "seeds": len({t.cell.seed for t in evidence.finished(name)})}
        for name in evidence.conditions
    }
    panels, fewer = [], []
    for name in measures_of(evidence):
        means, title = means_of(evidence, name), report.title_of(name)
        for each in means:
            rows[each.condition][name] = each.range
            if each.mean.n not in (0, rows[each.condition]["seeds"]):
                fewer.append(f"{title} in {each.condition} ({each.mean.n})")
        if any(each.mean.n for each in means):
            panels.append(means_chart(means, title, viewer))
    crowded = any(len(evidence.finished(name)) > MOST_DOTS for name in evidence.conditions)
    report.figure(
        "means",
        charts.grid(panels),
        "Means over seeds, with 95% intervals. Each small point is a run, and opens it in the "
        "viewer. Points that would hide each other are stacked."
        + f" A condition of over {MOST_DOTS} runs has no points here."
        * crowded,
    )
    unit = evidence.analysis.unit
    caption = (
        "Means over seeds, with 95% intervals. A measure that is not a total, final, highest or "
        f"lowest is a run's mean over the {unit}s on which it was defined, but a rate is over all "
        f"the run's actions or agent-{unit}s. {WITHHELD}"
    )
    if fewer:
        caption += f" Defined in fewer seeds: {'; '.join(fewer)}."
    report.table("means", list(rows.values()), caption, measures=measures_of(evidence))
    add_forest(
        report,
        "differences",
        findings,
        "Paired differences on shared seeds. The 95% intervals are not corrected; verdicts are.",
    )
    add_findings(report, "differences", findings, "Every paired difference between conditions.")


def add_indicators(report: Report, evidence: Evidence) -> None:
    metrics = evidence.analysis.metrics
    finished = [trial for name in evidence.conditions for trial in evidence.finished(name)]
    names = dict.fromkeys(name for trial in finished for name in trial.daily)
    if not names:
        return
    report.section("Indicators", badge="descriptive")
    unit, many = evidence.analysis.unit, len(evidence.conditions) > MOST_LINES
    how = (
        "as shades, with a numbered row for each condition. The table has their intervals"
        if many
        else "with 95% bands, cut off at twice the largest mean and missing where withheld"
    )
    report.text(
        f"Means by {unit} over complete seeds, {how}. A count falls when agents die. A world that "
        "has died out counts as zero in counts, and is left out of rates and means. A run that has "
        f"ended is left out of later {unit}s."
    )
    numbers = {name: number for number, name in enumerate(evidence.conditions, 1)}
    if many:
        key: list[dict[str, Cell]] = [{"number": n, "condition": c} for c, n in numbers.items()]
        report.table("condition numbers", key, "The conditions' numbers in the figures below.")
    panels: defaultdict[str, list[Chart]] = defaultdict(list)
    table: list[dict[str, Cell]] = []
    flat = []
    for name in sorted(names, key=lambda name: name not in evidence.analysis.own_metrics):
        points, title = course_points(evidence, name), report.title_of(name)
        table += course_rows(evidence, name)
        family = metrics[name].family if name in metrics else "custom"
        if not any(point["Mean"] for point in points):
            flat += [title] * bool(points)
        elif many:
            cells = [point | {"Condition": numbers[point["condition"]]} for point in points]
            panels[family].append(
                charts.shades(cells, unit_of(evidence), "Condition", "Mean", title=title, width=230)
            )
        else:
            size = {"width": 230, "height": 120, "y_domain": band_domain(points)}
            panels[family].append(curves(points, "Mean", evidence, title=title, **size))
    for family, each in panels.items():
        report.subsection(family.capitalize())
        report.figure(f"indicators {family}", charts.grid(each), f"Means by {unit}: {family}.")
    if flat:
        report.text(f"Zero throughout, and so not drawn: {'; '.join(flat)}.")
    report.table("indicators", table, f"Every indicator, by condition and {unit}.", folded=True)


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
        title = report.title_of(measure)
        about: dict[str, Cell] = {"condition": condition, "measure": Shown(title, measure)}
        table.append(
            about
            | dict(zip(("seeds", "feeds", "repeats"), cube.shape, strict=True))
            | {source: Range.of(share, percent=True) for source, share in shares.items()}
        )
        bars += [
            {"what": f"{title}: {condition}", "source": source, "Share of variance": share.value}
            for source, share in shares.items()
        ]
    if bars:
        chart = charts.bars(
            bars, "what", "Share of variance", color="source", stacked=True, domain=(0, 1)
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
    y = f"Chance that {_IN_A_ROW} of {_IN_A_ROW} stand"
    rows = [
        {"condition": name, unit_of(evidence): day, **charts.point(chance, y)}
        for name, each in fates.items()
        for day, chance in reliability.decay_curve(each, range(1, last + 1), _IN_A_ROW).items()
        if chance.value is not None
    ]
    if not rows or last < 2:
        return
    chart = curves(rows, y, evidence, y_domain=(0, 1), title="Reliability decay")
    short, unit = last // 2, evidence.analysis.unit
    factor = reliability.variance_amplification(fates, short, last)
    report.figure(
        "reliability decay",
        chart,
        f"The reliability decay curve, with 95% bands. Variance amplification from {unit} {short} "
        f"to {unit} {last}, across {len(fates)} conditions: "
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
        row[f"median {kind} {evidence.analysis.unit}"] = median(begun) if begun else None
    return row


def _goals_met(evidence: Evidence, trial: Trial) -> float | None:
    collapsed = trial.collapse_day is not None if trial.can_tell_collapse else None
    rules = OutcomeRules.of(evidence.analysis, trial.config, trial.agents)
    return rules.goals_met(trial.rows, collapsed)
