"""A fit's findings as JSON and as text for the terminal."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtown.experiments.played_by import SCRIPTED
from longtown.files.numbers import counted, number
from longtown.reports.toolkit.text import SCRIPTED_CAUTION
from longtown.telemetry.statistics import Estimate

if TYPE_CHECKING:
    from longtown.telemetry.warning.assessment import Assessment
    from longtown.telemetry.warning.baselines import Comparison
    from longtown.telemetry.warning.protocol import Findings, Question
    from longtown.telemetry.warning.scores import Scorecard

MEASURES = {
    "auroc": "AUROC",
    "within_condition_auroc": "AUROC within condition",
    "auprc": "average precision",
    "brier": "Brier score",
}
_PLAIN_BASELINES = ("base_rate", "best_signal", "condition", "day")
_VERDICTS = {
    "skill": "Its signals do better than chance",
    "not shown to beat a baseline": "Its signals do better than chance, which is a lower bar",
    "between conditions only": "Its signals may only be recognising the condition",
    "no evidence": "Its signals are not shown to do better than chance",
}


@dataclass(frozen=True)
class WarningFit:
    """What the protocol found. `file` and `report` are None if there was too little to fit."""

    source: str
    findings: "Findings" = field(repr=False)
    played_by: str | None
    notes: list[str]
    unit: str = "day"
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


def estimate_keys(name: str, estimate: Estimate | None) -> dict[str, Any]:
    value, low, high = (estimate.value, estimate.low, estimate.high) if estimate else [None] * 3
    return {name: value, f"{name}_ci": None if low is None else [low, high]}


def _card(card: "Scorecard | None") -> dict[str, Any]:
    pairs = (estimate_keys(name, getattr(card, name) if card else None) for name in MEASURES)
    return {key: value for pair in pairs for key, value in pair.items()}


def _comparison(comparison: "Comparison | None", measure: str) -> dict[str, Any] | None:
    if comparison is None:
        return None
    return {
        "baseline": comparison.baseline,
        "signal": comparison.signal,
        "measure": measure,
        "forecast_score": comparison.forecast_score,
        "baseline_score": comparison.baseline_score,
        **estimate_keys("gain", comparison.gain),
        "beaten": comparison.is_won,
    }


def _question(question: "Question") -> dict[str, Any]:
    found = question.assessment
    summary = {
        "beats_baseline": found is not None and found.beats_baseline,
        "best_baseline": found
        and {
            "overall": _comparison(found.contest.overall, "brier"),
            "within_condition": _comparison(found.contest.within_condition, "auroc"),
        },
        "n_worlds": question.worlds,
        "n_collapsed": question.collapsed,
        "fitted": found is not None,
        "reason": question.shortfall,
        "skill": found is not None and found.skill.is_shown,
        "verdict": found and found.verdict,
        "p": found and found.skill.overall.p,
        "within_condition_p": found and found.skill.within_condition.p,
        **_card(found.scorecard if found else None),
        "baselines": {},
        "cautions": question.notes,
    }
    if found is None:
        return summary
    unseen = found.unseen
    return summary | {
        "best_signal": dict(zip(("overall", "within_condition"), found.best_signals, strict=True)),
        "unseen_condition": unseen
        and _card(unseen.scorecard) | estimate_keys("base_rate_brier", unseen.base_rate_brier),
        "baselines": {name: card and _card(card) for name, card in found.baselines.items()},
        "held_out_conditions": {
            name: {"n_worlds": area.n, **estimate_keys("auroc", area)}
            for name, area in (unseen.auroc_by_condition if unseen else {}).items()
        },
        **estimate_keys("recall", found.alarms.recall),
        **estimate_keys("false_alarm_rate", found.alarms.false_alarm_rate),
        **estimate_keys("lead_days", found.alarms.lead_days),
        "signals_that_matter": [asdict(signal) for signal in found.signals_that_matter],
        "calibration": [
            {
                "forecast": b.forecast,
                "n_worlds": b.observed.n,
                **estimate_keys("observed", b.observed),
            }
            for b in found.calibration
        ],
        "roc": found.roc,
        "precision_recall": found.precision_recall,
    }


def summarise(fit: WarningFit) -> dict[str, Any]:
    findings, protocol = fit.findings, fit.findings.protocol
    fixed_day = _question(findings.fixed_day)
    return {
        "beats_baseline": fixed_day["beats_baseline"],
        "best_baseline": fixed_day["best_baseline"],
        "source": fit.source,
        "played_by": fit.played_by,
        **protocol.model_dump(),
        "outcome": protocol.outcome or "collapse",
        "horizon": findings.horizon,
        "signals": findings.signals,
        "n_already_collapsed": findings.already_collapsed,
        "n_stopped_early": findings.stopped_early,
        **fixed_day,
        "cautions": [*[SCRIPTED_CAUTION] * fit.scripted, *fit.notes, *findings.fixed_day.notes],
        "skill_by_day": [
            {"day": skill.day, "n_worlds": skill.auroc.n}
            | estimate_keys("auroc", skill.auroc)
            | estimate_keys("within_condition_auroc", skill.within_condition_auroc)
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
    fixed, rolling, unit = findings.fixed_day, findings.rolling, fit.unit
    return [
        (
            f"From {unit} {protocol.day}, will a world {fall} by {unit} {findings.horizon}?",
            f"{fixed.worlds} worlds, of which {fixed.collapsed} did. Left out: "
            f"{findings.already_collapsed} that already had, and {findings.stopped_early} that "
            "stopped early or cannot tell.",
            fixed,
        ),
        (
            f"At any time, will a world {fall} within {counted(protocol.within, unit)}?",
            f"{rolling.worlds} worlds, of which {rolling.collapsed} did.",
            rolling,
        ),
    ]


def baseline_sentences(fit: WarningFit, found: "Assessment") -> list[str]:
    """The answer that matters most, then the two comparisons behind it."""
    overall, within = found.contest.overall, found.contest.within_condition
    gains = [each.gain for each in (overall, within) if each]
    if found.beats_baseline:
        answer = "The forecast beats the best baseline, overall and within condition."
    elif any(gain.high is not None and gain.high < 0 for gain in gains):
        answer = "The forecast does not beat the best baseline: that does better."
    else:
        answer = "The forecast is not shown to beat the best baseline."

    def compared(where: str, each: "Comparison") -> str:
        label = fit.findings.baseline_labels[each.baseline].removeprefix("the ")
        label = f"the {label}" if each.baseline in _PLAIN_BASELINES else label
        signal = f" ({each.signal})" if each.signal else ""
        return (
            f"{where} is {each.forecast_score:.3f}, against {each.baseline_score:.3f} for "
            f"{label}{signal}: a gain of {brief(each.gain, '+.3f')}."
        )

    return [
        answer,
        compared("Overall, its Brier score", overall),
        *([compared("Within condition, its AUROC", within)] if within else []),
    ]


def unseen_sentence(found: "Assessment") -> str:
    if found.unseen is None:
        return ""
    own, base = found.unseen.scorecard.brier, found.unseen.base_rate_brier
    return (
        f"In a condition never seen, its Brier score is {brief(own, '.3f')}, against "
        f"{brief(base, '.3f')} for the base rate."
    )


def verdict_sentence(found: "Assessment") -> str:
    within = found.skill.within_condition.p
    tests = f"p = {number(found.skill.overall.p)} overall"
    tests += "" if within is None else f", {number(within)} within condition"
    return f"{_VERDICTS[found.verdict]} ({tests})."


def alarm_sentence(fit: WarningFit, found: "Assessment") -> str:
    alarms = found.alarms
    return (
        f"Recall {alarms.recall:%}. False alarms {alarms.false_alarm_rate:%}. "
        f"{fit.unit.capitalize()}s of lead {alarms.lead_days:.1f}."
    )


def scorecards(fit: WarningFit, found: "Assessment") -> dict[str, "Scorecard"]:
    labels = fit.findings.baseline_labels
    known = {labels[name]: card for name, card in found.baselines.items() if card}
    unseen = {"forecast, new condition": found.unseen.scorecard} if found.unseen else {}
    return {"forecast": found.scorecard, **known, **unseen}


def brief(estimate: Estimate, spec: str = ".2f") -> str:
    if estimate.value is None:
        return "-"
    interval = "" if estimate.low is None else f" [{estimate.low:{spec}}, {estimate.high:{spec}}]"
    return f"{estimate.value:{spec}}{interval}"


def _lines(fit: WarningFit, found: "Assessment") -> list[str]:
    rows = [["", "AUROC", "within condition", "avg. precision", "Brier"]]
    rows += [
        [label, *(brief(getattr(card, name)) for name in MEASURES)]
        for label, card in scorecards(fit, found).items()
    ]
    width = max(len(row[0]) for row in rows) + 2
    table = [
        f"  {row[0]:<{width}}" + "".join(f"{cell:<19}" for cell in row[1:]).rstrip() for row in rows
    ]
    leading = ", ".join(f"{s.signal} {s.summary}" for s in found.signals_that_matter[:3])
    signals = f"Leading signals: {leading or 'none'}."
    after = [verdict_sentence(found), unseen_sentence(found), alarm_sentence(fit, found), signals]
    return [*baseline_sentences(fit, found), *table, *filter(None, after)]


def describe(fit: WarningFit) -> str:
    lines = [f"Early warning for {fit.source}{f' ({fit.played_by})' if fit.played_by else ''}"]
    for title, worlds, question in questions(fit):
        lines += ["", title, worlds]
        lines += (
            _lines(fit, question.assessment) if question.assessment else [question.shortfall or ""]
        )
        lines += question.notes
    lines += ["", *fit.notes] if fit.notes else []
    lines += ["", f"Saved: {fit.file}"] if fit.file else []
    lines += [f"Report: {fit.report}"] if fit.report else []
    return "\n".join(lines)
