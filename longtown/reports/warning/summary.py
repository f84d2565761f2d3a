"""A fit's findings as JSON and as text for the terminal."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtown.experiments.played_by import SCRIPTED
from longtown.reports.toolkit.text import SCRIPTED_CAUTION
from longtown.telemetry.statistics import Estimate

if TYPE_CHECKING:
    from longtown.telemetry.warning.assessment import Assessment
    from longtown.telemetry.warning.protocol import Findings, Question
    from longtown.telemetry.warning.skill import Scorecard

MEASURES = {
    "auroc": "AUROC",
    "within_condition_auroc": "AUROC within condition",
    "auprc": "average precision",
    "brier": "Brier score",
}
_VERDICTS = {
    "skill": "The forecast has skill",
    "between conditions only": "No skill is claimed: it may only be recognising the condition",
    "no evidence": "There is no evidence of skill",
}


@dataclass(frozen=True)
class WarningFit:
    """What the protocol found. `file` and `report` are None if there was too little to fit."""

    source: str
    findings: "Findings" = field(repr=False)
    played_by: str | None
    notes: list[str]
    file: Path | None = None
    report: Path | None = None

    @property
    def scripted(self) -> bool:
        return self.played_by == SCRIPTED

    def summary(self) -> dict[str, Any]:
        """The figures as plain data, as `--json` prints them."""
        return summarise(self)

    def __str__(self) -> str:
        return describe(self)


def _estimate(name: str, estimate: Estimate | None) -> dict[str, Any]:
    value, low, high = (estimate.value, estimate.low, estimate.high) if estimate else [None] * 3
    return {name: value, f"{name}_ci": None if low is None else [low, high]}


def _card(card: "Scorecard | None") -> dict[str, Any]:
    pairs = (_estimate(name, getattr(card, name) if card else None) for name in MEASURES)
    return {key: value for pair in pairs for key, value in pair.items()}


def _question(question: "Question") -> dict[str, Any]:
    found = question.assessment
    summary = {
        "n_worlds": question.worlds,
        "n_collapsed": question.collapsed,
        "fitted": found is not None,
        "reason": question.shortfall,
        "skill": found is not None and found.verdict == "skill",
        "verdict": found and found.verdict,
        "p": found and found.p_value,
        "within_condition_p": found and found.within_condition_p_value,
        **_card(found.scorecard if found else None),
        "baselines": {},
        "cautions": question.notes,
    }
    if found is None:
        return summary
    return summary | {
        "baselines": {name: card and _card(card) for name, card in found.baselines.items()},
        "held_out_conditions": {
            name: {"n_worlds": area.n, **_estimate("auroc", area)}
            for name, area in found.held_out_conditions.items()
        },
        **_estimate("recall", found.alarms.recall),
        **_estimate("false_alarm_rate", found.alarms.false_alarm_rate),
        **_estimate("lead_days", found.alarms.lead_days),
        "signals_that_matter": [asdict(signal) for signal in found.signals_that_matter],
        "calibration": [
            {"forecast": b.forecast, "n_worlds": b.observed.n, **_estimate("observed", b.observed)}
            for b in found.calibration
        ],
        "roc": found.roc,
        "precision_recall": found.precision_recall,
    }


def summarise(fit: WarningFit) -> dict[str, Any]:
    findings, protocol = fit.findings, fit.findings.protocol
    return {
        "source": fit.source,
        "played_by": fit.played_by,
        **protocol.model_dump(),
        "outcome": protocol.outcome or "collapse",
        "horizon": findings.horizon,
        "signals": findings.signals,
        "n_already_collapsed": findings.already_collapsed,
        "n_stopped_early": findings.stopped_early,
        **_question(findings.fixed_day),
        "cautions": [*[SCRIPTED_CAUTION] * fit.scripted, *fit.notes, *findings.fixed_day.notes],
        "skill_by_day": [
            {"day": skill.day, "n_worlds": skill.auroc.n}
            | _estimate("auroc", skill.auroc)
            | _estimate("within_condition_auroc", skill.within_condition_auroc)
            for skill in findings.skill_by_day
        ],
        "rolling": _question(findings.rolling),
        "file": fit.file and str(fit.file),
        "report": fit.report and str(fit.report),
    }


def questions(fit: WarningFit) -> list[tuple[str, str, "Question"]]:
    """Each question in words, an account of its worlds, and what was found."""
    findings, protocol = fit.findings, fit.findings.protocol
    fall = f"meet '{protocol.outcome}'" if protocol.outcome else "collapse"
    fixed, rolling = findings.fixed_day, findings.rolling
    return [
        (
            f"From day {protocol.day}, will a world {fall} by day {findings.horizon}?",
            f"{fixed.worlds} worlds, of which {fixed.collapsed} did. Left out: "
            f"{findings.already_collapsed} that already had, and {findings.stopped_early} that "
            "stopped early or cannot tell.",
            fixed,
        ),
        (
            f"On any day, will a world {fall} within {protocol.within} days?",
            f"{rolling.worlds} worlds, of which {rolling.collapsed} did.",
            rolling,
        ),
    ]


def verdict_sentence(found: "Assessment") -> str:
    within = found.within_condition_p_value
    tests = f"p = {found.p_value:.3f} overall"
    tests += "" if within is None else f", {within:.3f} within condition"
    return f"{_VERDICTS[found.verdict]} ({tests})."


def alarm_sentence(found: "Assessment") -> str:
    alarms = found.alarms
    return (
        f"Recall {alarms.recall:.0%}. False alarms {alarms.false_alarm_rate:.0%}. "
        f"Days of lead {alarms.lead_days:.1f}."
    )


def scorecards(fit: WarningFit, found: "Assessment") -> dict[str, "Scorecard"]:
    labels = fit.findings.baseline_labels
    known = {labels[name]: card for name, card in found.baselines.items() if card}
    return {"classifier": found.scorecard, **known}


def brief(estimate: Estimate) -> str:
    if estimate.value is None:
        return "-"
    interval = "" if estimate.low is None else f" [{estimate.low:.2f}, {estimate.high:.2f}]"
    return f"{estimate.value:.2f}{interval}"


def _lines(fit: WarningFit, found: "Assessment") -> list[str]:
    rows = [["", "AUROC", "within condition", "avg. precision", "Brier"]]
    rows += [
        [label, *(brief(getattr(card, name)) for name in MEASURES)]
        for label, card in scorecards(fit, found).items()
    ]
    table = [
        f"  {row[0]:<22}" + "".join(f"{cell:<19}" for cell in row[1:]).rstrip() for row in rows
    ]
    leading = ", ".join(f"{s.signal} {s.summary}" for s in found.signals_that_matter[:3])
    signals = f"Leading signals: {leading or 'none'}."
    return [verdict_sentence(found), *table, alarm_sentence(found), signals]


def describe(fit: WarningFit) -> str:
    lines = [f"Early warning for {fit.source}{f' ({fit.played_by})' if fit.played_by else ''}"]
    lines += fit.notes
    for title, worlds, question in questions(fit):
        lines += ["", title, worlds]
        lines += (
            _lines(fit, question.assessment) if question.assessment else [question.shortfall or ""]
        )
        lines += question.notes
    lines += ["", f"Saved: {fit.file}"] if fit.file else []
    lines += [f"Report: {fit.report}"] if fit.report else []
    return "\n".join(lines)
