"""The early-warning report."""

from pathlib import Path

from longtown.files.numbers import percent
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import SCRIPTED_CAUTION, Cell, Range
from longtown.reports.warning.summary import (
    MEASURES,
    WarningFit,
    alarm_sentence,
    baseline_sentences,
    questions,
    scorecards,
    unseen_sentence,
    verdict_sentence,
)
from longtown.telemetry.warning.assessment import Assessment
from longtown.telemetry.warning.protocol import DaySkill

_SIDE = 220


def write_page(fit: WarningFit, folder: Path) -> Path:
    protocol = fit.findings.protocol
    method = (
        f"{protocol.classifier.capitalize()} classifier, {len(fit.findings.signals)} signals, "
        f"{protocol.permutations} permutations, 95% intervals"
    )
    report = Report(
        f"Early warning: {fit.source}", ", ".join(filter(None, [method, fit.played_by]))
    )
    if fit.scripted:
        report.caution(SCRIPTED_CAUTION)
    for note in fit.notes:
        report.note(note)
    for name, (asked, worlds, question) in zip(
        ("Fixed day", "Rolling"), questions(fit), strict=True
    ):
        report.section(name)
        report.text(f"{asked} {worlds}")
        if question.assessment is None:
            report.caution(question.shortfall or "")
            continue
        answer, *comparisons = baseline_sentences(fit, question.assessment)
        (report.text if question.assessment.beats_baseline else report.caution)(answer)
        report.text(" ".join(comparisons))
        report.text(
            f"{verdict_sentence(question.assessment)} {unseen_sentence(question.assessment)}"
        )
        for note in question.notes:
            report.note(note)
        _beside_baselines(report, fit, name, question.assessment)
        _curves(report, name, question.assessment)
        report.subsection("Alarms")
        report.text(
            f"The threshold aims at {percent(protocol.false_alarms)} false alarms in the training "
            f"folds. On held-out worlds: {alarm_sentence(fit, question.assessment)}"
        )
        _signals(report, name, question.assessment)
    if fit.findings.skill_by_day:
        _by_day(report, fit.findings.skill_by_day, fit.findings.horizon, fit.unit)
    return report.write(folder)


def _beside_baselines(report: Report, fit: WarningFit, name: str, found: Assessment) -> None:
    cards = scorecards(fit, found)
    points = [
        {"forecast": label, "pairs": pairs, **charts.point(area, "AUROC")}
        for label, card in cards.items()
        for pairs, area in (("all", card.auroc), ("same condition", card.within_condition_auroc))
        if area.value is not None and (pairs == "all" or found.unseen)
    ]
    report.figure(
        f"{name} AUROC",
        charts.intervals(points, "forecast", "AUROC", color="pairs", reference=0.5, domain=(0, 1)),
        "The chance of ranking a world that falls above one that stands. Chance is 0.5.",
    )
    report.table(
        f"{name} scores",
        [
            {"forecast": label} | {h: Range.of(getattr(card, m)) for m, h in MEASURES.items()}
            for label, card in cards.items()
        ],
        "The forecast beside each baseline. A lower Brier score is better.",
    )
    report.table(
        f"{name} held-out conditions",
        [
            {"condition": condition, "worlds": area.n, "AUROC": Range.of(area)}
            for condition, area in (found.unseen.auroc_by_condition if found.unseen else {}).items()
        ],
        "Each condition scored by a classifier that never saw it. A dash: it had only one fate.",
        folded=True,
    )


def _curves(report: Report, name: str, found: Assessment) -> None:
    roc = [{"false-alarm rate": x, "recall": y} for x, y in found.roc]
    precision = [{"recall": x, "precision": y} for x, y in found.precision_recall]
    bins = [
        {"forecast risk": each.forecast, **charts.point(each.observed, "share that fell")}
        for each in found.calibration
    ]
    panels = [
        charts.lines(
            rows,
            x,
            y,
            title=title,
            diagonal=rows is not precision,
            dots=rows is bins,
            y_domain=(0, 1),
            width=_SIDE,
            height=_SIDE,
        )
        for title, rows, x, y in (
            ("ROC", roc, "false-alarm rate", "recall"),
            ("Precision and recall", precision, "recall", "precision"),
            ("Calibration", bins, "forecast risk", "share that fell"),
        )
    ]
    report.figure(f"{name} curves", charts.grid(panels), "All from held-out worlds.")


def _signals(report: Report, name: str, found: Assessment) -> None:
    report.subsection("Signals that matter")
    report.table(
        f"{name} signals",
        [
            {
                "signal": each.signal,
                "summary": each.summary,
                "more of it means": "more risk" if each.effect > 0 else "less risk",
                "typical shift in log odds": round(abs(each.effect), 2),
                "folds with it among their 12 strongest": Range(each.share_of_folds, percent=True),
            }
            for each in found.signals_that_matter
        ],
        "Signals that move together stand in for each other. None is shown to be a cause.",
    )


def _by_day(report: Report, skills: list[DaySkill], horizon: int, unit: str) -> None:
    report.section(f"AUROC by {unit} of observation")
    points = [
        {unit: skill.day, "pairs": pairs, **charts.point(area, "AUROC")}
        for skill in skills
        for pairs, area in (("all", skill.auroc), ("same condition", skill.within_condition_auroc))
        if area.value is not None
    ]
    report.figure(
        "skill by day",
        charts.lines(points, unit, "AUROC", color="pairs", dots=True, y_domain=(0, 1)),
        f"Forecasts of the outcome by {unit} {horizon}, among the worlds still standing. "
        "Exploratory: these were not tested, and the best one flatters.",
    )
    rows: list[dict[str, Cell]] = [
        {
            unit: skill.day,
            "worlds": skill.auroc.n,
            "AUROC": Range.of(skill.auroc),
            "within condition": Range.of(skill.within_condition_auroc),
        }
        for skill in skills
    ]
    report.table("skill by day", rows, "The same figures.", folded=True)
