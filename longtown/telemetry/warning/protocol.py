"""The early-warning protocol, from histories to a tested model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from longtown.errors import BadInput
from longtown.files.settings import Settings
from longtown.telemetry.statistics import ALPHA, Estimate
from longtown.telemetry.warning.assessment import FEWEST_FOR_INTERVALS, Assessment, assess, trusted
from longtown.telemetry.warning.baselines import BASELINE_LABELS
from longtown.telemetry.warning.cases import (
    MANY_WORLDS,
    Cases,
    already_collapsed,
    fixed_day_cases,
    rolling_cases,
)
from longtown.telemetry.warning.classifiers import CLASSIFIERS
from longtown.telemetry.warning.forecaster import family_splits, fit_forecaster, held_out_forecasts
from longtown.telemetry.warning.history import History, usual_horizon
from longtown.telemetry.warning.model import Formula, RunKind, WarningModel
from longtown.telemetry.warning.scores import scorecard
from longtown.telemetry.warning.skill import least_inflation

MOST_DAYS_COMPARED = 30
MOST_SIGNALS = 500
_WELL_BELOW_CHANCE = 0.4


class FitSettings(Settings):
    day: int = Field(7, ge=1, le=36_500)
    horizon: int | None = Field(None, ge=2, le=36_500)
    within: int = Field(3, ge=1, le=36_500)
    classifier: Literal["logistic", "boosting"] = "logistic"
    false_alarms: float = Field(0.1, gt=0, lt=1)
    permutations: int = Field(199, ge=19, le=9_999)
    outcome: str | None = None


@dataclass(frozen=True)
class Question:
    """One question's worlds, and either its assessment or the reason that there is none."""

    worlds: int
    collapsed: int
    assessment: Assessment | None
    shortfall: str | None
    notes: list[str]


@dataclass(frozen=True)
class DaySkill:
    day: int
    auroc: Estimate
    within_condition_auroc: Estimate


@dataclass(frozen=True)
class Findings:
    protocol: FitSettings
    horizon: int
    signals: list[str]
    baseline_labels: dict[str, str]
    already_collapsed: int
    stopped_early: int
    fixed_day: Question
    rolling: Question
    skill_by_day: list[DaySkill]
    model: WarningModel | None


def run_protocol(
    histories: Sequence[History],
    signals: list[str],
    baselines: Mapping[str, str],
    protocol: FitSettings,
    source: str,
    kind: RunKind,
) -> Findings:
    """`baselines` are signals to compare the forecast with, each with its label."""
    labels = BASELINE_LABELS | dict(baselines)
    day, within = protocol.day, protocol.within
    horizon = protocol.horizon or usual_horizon(histories)
    anyone_stood = any(history.collapse_day is None for history in histories)
    if day >= horizon and (protocol.horizon or anyone_stood):
        raise BadInput(
            f"{source}: from day {day} there is nothing to forecast, as the horizon is day "
            f"{horizon}. Choose an earlier --day, or a later --horizon if the runs reach it."
        )
    horizon = max(horizon, day + 1)  # Every world may have ended before the day of observation.
    if len(signals) > MOST_SIGNALS:
        raise BadInput(
            f"{source} has {len(signals):,} signals, and the limit is {MOST_SIGNALS}. "
            "Choose some with --signal."
        )
    end = min(horizon, usual_horizon(histories))
    fixed = fixed_day_cases(histories, signals, day, horizon)
    rolling = rolling_cases(histories, signals, within, end)
    questions: dict[Literal["fixed_day", "rolling"], Question] = {
        "fixed_day": _ask(fixed, fixed_day_cases(histories, [*baselines], day, horizon), protocol),
        "rolling": _ask(rolling, rolling_cases(histories, [*baselines], within, end), protocol),
    }
    each_day = {
        seen: cases
        for seen in _days_compared(day, horizon)
        if not (cases := fixed_day_cases(histories, signals, seen, horizon)).shortfall()
    }
    verdicts = {name: q.assessment.verdict for name, q in questions.items() if q.assessment}
    model = None
    if verdicts:
        model = WarningModel(
            source=source,
            trained_on=kind,
            worlds=len(histories),
            outcome=protocol.outcome or "collapse",
            horizon=horizon,
            within=within,
            verdicts=dict(verdicts),
            by_day={
                seen: _formula(cases, protocol)
                for seen, cases in each_day.items()
                if "fixed_day" in verdicts
            },
            rolling=_formula(rolling, protocol) if "rolling" in verdicts else None,
        )
    collapsed_before = already_collapsed(histories, day)
    return Findings(
        protocol=protocol,
        horizon=horizon,
        signals=signals,
        baseline_labels=labels,
        already_collapsed=collapsed_before,
        stopped_early=len(histories) - collapsed_before - fixed.worlds,
        fixed_day=questions["fixed_day"],
        rolling=questions["rolling"],
        skill_by_day=[
            _day_skill(seen, cases, protocol, questions["fixed_day"])
            for seen, cases in each_day.items()
        ],
        model=model,
    )


def _days_compared(day: int, horizon: int) -> list[int]:
    return sorted({day, *range(1, horizon, max(1, math.ceil(horizon / MOST_DAYS_COMPARED)))})


def _formula(cases: Cases, protocol: FitSettings) -> Formula:
    """With several conditions it holds a second formula, for a run of any other."""

    def fitted(seen: Cases) -> Formula:
        classifier = CLASSIFIERS[protocol.classifier]
        return Formula.of(fit_forecaster(seen, classifier, protocol.false_alarms), seen)

    if not np.ptp(cases.condition):
        return fitted(cases)
    return fitted(cases).model_copy(update={"unseen_condition": fitted(cases.pooled())})


def _day_skill(day: int, cases: Cases, protocol: FitSettings, asked: Question) -> DaySkill:
    if day == protocol.day and asked.assessment:
        card = asked.assessment.scorecard
    else:
        classifier, inflation = CLASSIFIERS[protocol.classifier], least_inflation(cases)
        forecasts = held_out_forecasts(cases, classifier, family_splits(cases, 1))
        card = scorecard(forecasts, cases, inflation, inflation)
    return DaySkill(day, trusted(card.auroc), trusted(card.within_condition_auroc))


def _ask(cases: Cases, baseline_cases: Cases, protocol: FitSettings) -> Question:
    if shortfall := cases.shortfall():
        return Question(cases.worlds, cases.collapsed_worlds, None, shortfall, [])
    if protocol.classifier == "boosting" and cases.are_few and len(dict(cases.names)) > 3:
        raise BadInput(
            f"Below {MANY_WORLDS} worlds (there are {cases.worlds}), boosting may use three "
            "signals at most. Name them with --signal."
        )
    classifier = CLASSIFIERS[protocol.classifier]
    assessment = assess(
        cases, baseline_cases, classifier, protocol.permutations, protocol.false_alarms
    )
    return Question(
        cases.worlds, cases.collapsed_worlds, assessment, None, _notes(cases, assessment)
    )


def _notes(cases: Cases, assessment: Assessment) -> list[str]:
    notes = []
    if cases.are_few and len(dict(cases.names)) > 3:
        notes.append(
            f"With fewer than {MANY_WORLDS} worlds, three signals named beforehand with --signal "
            "give a stronger test."
        )
    if cases.worlds < FEWEST_FOR_INTERVALS:
        notes.append(
            f"The scores' intervals are withheld: below {FEWEST_FOR_INTERVALS} worlds they miss "
            "the truth too often in simulation."
        )
    families = int(cases.family.max()) + 1
    if assessment.skill.within_condition.p is None:
        notes.append(
            "No condition has both fates, so a forecast cannot be told from knowing the condition."
        )
    elif len(cases.condition_names) > 1 and 1 / math.factorial(families) > ALPHA:
        notes.append(f"With {families} seeds the test within condition cannot pass. Add seeds.")
    area = assessment.scorecard.auroc.value or 0.0
    if area < _WELL_BELOW_CHANCE:
        notes.append(
            "An AUROC below 0.5 is no sign of a reversed signal: with little to learn, "
            "cross-validation ranks worse than chance."
        )
    if np.ptp(cases.day) and (alarmed := assessment.alarms.spared_but_alarmed).n:
        notes.append(
            "Recall counts worlds, but false alarms count days. Of the worlds that survived, "
            f"the share with an alarm on some day is {alarmed:%}. Lead is counted only "
            "within the days asked about."
        )
    return notes
