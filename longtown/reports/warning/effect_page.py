"""The report on what interventions prevented and cost."""

from pathlib import Path

from longtown.experiments.played_by import SCRIPTED
from longtown.files.numbers import dollars
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import SCRIPTED_CAUTION, Range
from longtown.reports.warning.effect_summary import (
    BY_CHANCE,
    InterventionEffect,
    prevented_in,
)


def write_effect_page(effect: InterventionEffect, folder: Path) -> Path:
    method = ["Against forks without them", "95% intervals", effect.played_by]
    report = Report(f"Interventions: {effect.source}", ", ".join(filter(None, method)))
    answer, *counts = effect.findings()
    (report.text if effect.verdict == "prevents" else report.caution)(answer)
    report.bullets(counts)
    for caution in [*[SCRIPTED_CAUTION] * (effect.played_by == SCRIPTED), *effect.cautions]:
        report.note(caution)
    _collapses(report, effect)
    _costs(report, effect)
    report.section("Each pair")
    unit = effect.analysis.unit
    report.table(
        "pairs",
        [
            {
                "with": pair.treated.run,
                "without": pair.control.run,
                f"{unit} of the shock": pair.day,
                f"{unit} of collapse, with": pair.treated.collapse_day,
                f"{unit} of collapse, without": pair.control.collapse_day,
                "result": pair.result,
            }
            for pair in effect.pairs
        ],
        f"The forks are stored runs, and cost {dollars(effect.cost_usd)}.",
        folded=True,
    )
    return report.write(folder)


def _collapses(report: Report, effect: InterventionEffect) -> None:
    report.section("Collapses prevented")
    unit, pairs = effect.analysis.unit, effect.pairs
    arms = {
        "with interventions": [pair.treated for pair in pairs],
        "without": [pair.control for pair in pairs],
    }
    falls = {arm.collapse_day for own in arms.values() for arm in own if arm.collapse_day}
    last = max(int(arm.measures["days standing"] or 0) for own in arms.values() for arm in own)
    standing = [
        {unit: day, "worlds": name}
        | {"share standing": sum((arm.collapse_day or day + 1) > day for arm in own) / len(own)}
        for name, own in arms.items()
        for day in sorted({0, last, *falls})
    ]
    report.figure(
        "standing",
        charts.lines(standing, unit, "share standing", color="worlds", steps=True, y_domain=(0, 1)),
        "The worlds that had an intervention, and the same worlds without it.",
    )
    conditions = effect.by_condition()
    groups = [("all", pairs), *(conditions.items() if len(conditions) > 1 else ())]
    report.table(
        "prevented",
        [
            {
                "condition": name,
                "pairs": len(own),
                "collapsed without": sum(pair.control.collapsed for pair in own),
                "collapsed with": sum(pair.treated.collapsed for pair in own),
                "prevented on balance": Range.of(prevented_in(own)),
            }
            for name, own in groups
        ],
        "An interval is for the number to expect among as many worlds of this kind. Runs that "
        "share a seed count as one in it.",
    )


def _costs(report: Report, effect: InterventionEffect) -> None:
    report.section("What false alarms cost")
    wasted, overall = effect.changes(effect.false_alarms), effect.changes(effect.pairs)
    report.text(BY_CHANCE if effect.false_alarms else "There was no false alarm.")
    report.table(
        "costs",
        [
            {
                "measure": report.title_of(effect.label_of(name)),
                "after a false alarm": Range.of(wasted[name]),
                "over all pairs": Range.of(overall[name]),
            }
            for name in overall
        ],
        "The mean change for each world: with the interventions, less without. A reply that a "
        "fork reused counts at the price first paid.",
    )
