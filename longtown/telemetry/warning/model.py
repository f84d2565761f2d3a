"""A fitted warning, and its alarm in a running world. It is saved as JSON, which runs no code."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from longtown.engine.config import WarningSettings
from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.numbers import during, percent
from longtown.files.settings import Settings, validate
from longtown.files.text import read_text
from longtown.store.runs import StoredRun
from longtown.telemetry.warning.cases import Cases
from longtown.telemetry.warning.forecaster import Forecaster, logistic
from longtown.telemetry.warning.history import (
    WINDOW_DAYS,
    Days,
    Scaling,
    feature_names,
    features_on,
)

FORMAT = "longtown-warning"
# Raise it with any change that an older Longtown would misread. Older files must still load.
VERSION = 2
REASONS_SHOWN = 3


class Term(Settings):
    """Adds `weight` times a standardised feature to the score, or ± half of it about a `cut`."""

    signal: str
    summary: Literal["level", "mean", "slope", "variance", "autocorrelation"]
    centre: float
    scale: float = Field(gt=0)
    weight: float
    cut: float | None = None


@dataclass(frozen=True)
class Reason:
    signal: str
    summary: str
    value: float
    usual: float
    log_odds: float

    def __str__(self) -> str:
        effect = "raises" if self.log_odds > 0 else "lowers"
        return f"{self.signal} {self.summary} {self.value:.3g} (usual {self.usual:.3g}) {effect} it"


@dataclass(frozen=True)
class Forecast:
    risk: float
    alarm: bool
    reasons: list[Reason]


class Formula(Settings):
    """risk = logistic(base + shrinkage × score), where score = offset + shifts + the terms.

    The shifts are the day's and the condition's.
    """

    base: float
    shrinkage: float = 1.0
    offset: float
    alarm_score: float
    terms: tuple[Term, ...]
    per_day: float = 0.0
    days: tuple[int, int] = (1, 1)  # The days that it learnt from; `per_day` stops at them.
    conditions: dict[str, float] = Field(default_factory=dict)
    unseen_condition: "Formula | None" = None

    @classmethod
    def of(cls, fitted: Forecaster, cases: Cases) -> "Formula":
        scaling, cuts = fitted.design.scaling, fitted.design.cuts
        weights = fitted.weights.reshape(len(cases.names), -1)
        terms = [
            Term.model_validate(
                {
                    "signal": cases.names[feature][0],
                    "summary": cases.names[feature][1],
                    "centre": scaling.centre[feature],
                    "scale": min(scaling.scale[feature], 1e300),
                    "weight": weights[feature, step],
                    "cut": None if cuts is None else cuts[feature, step],
                }
            )
            for feature, step in np.argwhere(weights)
        ]
        return cls(
            base=fitted.base,
            offset=fitted.offset - fitted.per_day * fitted.usual_day,
            alarm_score=fitted.alarm_score,
            terms=tuple(terms),
            per_day=fitted.per_day,
            days=(int(cases.day.min()), int(cases.day.max())),
            conditions={cases.condition_names[c]: x for c, x in fitted.by_condition.items()},
        )

    @property
    def signals(self) -> list[str]:
        return sorted({term.signal for term in self.terms})

    def forecast(self, days: Days, day: int, condition: str | None = None) -> Forecast:
        """The risk on `day`, from what was known by then."""
        if self.unseen_condition and condition not in self.conditions:
            return self.unseen_condition.forecast(days, day)
        signals = self.signals
        known = dict(zip(feature_names(signals), features_on(day, [days], signals)[0], strict=True))
        values = np.array([known[term.signal, term.summary] for term in self.terms], dtype=float)
        centre, scale, weights, cuts = (
            np.array([getattr(term, part) for term in self.terms], dtype=float)
            for part in ("centre", "scale", "weight", "cut")
        )
        standard = Scaling(centre, scale)(values)
        parts = weights * np.where(np.isnan(cuts), standard, (standard > cuts) - 0.5)
        shifts: dict[tuple[str, str, float, float], float] = defaultdict(float)
        for term, value, part in zip(self.terms, values.tolist(), parts.tolist(), strict=True):
            if not np.isnan(value):
                shifts[term.signal, term.summary, value, term.centre] += self.shrinkage * part
        strongest = sorted(shifts.items(), key=lambda item: -abs(item[1]))[:REASONS_SHOWN]
        score = self.offset + parts.sum() + self.per_day * np.clip(day, *self.days)
        score += self.conditions.get(condition or "", 0.0)
        return Forecast(
            risk=float(logistic(self.base + self.shrinkage * score)),
            alarm=bool(score > self.alarm_score),
            reasons=[Reason(*feature, shift) for feature, shift in strongest if shift],
        )


class RunKind(Settings):
    """What sort of worlds these are. Empty where that is not known."""

    scenarios: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    agents: tuple[int, ...] = ()

    @classmethod
    def of(cls, runs: Sequence[StoredRun], models: Iterable[str]) -> "RunKind":
        return cls(
            scenarios=tuple(sorted({run.scenario for run in runs})),
            models=tuple(sorted(set(models))),
            agents=tuple(sorted({run.agents for run in runs})),
        )

    @property
    def is_scripted(self) -> bool:
        kinds = {model.partition("/")[0] for model in self.models}
        return bool(kinds) and kinds <= {"scripted", "mock"}


class WarningModel(Settings):
    format: str = FORMAT
    version: int = VERSION
    source: str
    trained_on: RunKind
    worlds: int
    outcome: str
    horizon: int
    within: int
    verdicts: dict[Literal["fixed_day", "rolling"], str]
    by_day: dict[int, Formula]
    rolling: Formula | None

    @property
    def formulas(self) -> list[Formula]:
        return [*self.by_day.values(), *filter(None, [self.rolling])]

    def condition_for(
        self, run: RunKind, of_studies: Iterable[str], named: str | None
    ) -> str | None:
        """The training condition that a run is of. With new models, only `named` counts."""
        seen = sorted({name for formula in self.formulas for name in formula.conditions})
        if named is not None and named not in seen:
            fix = did_you_mean(named, seen) or f" It has: {', '.join(seen[:60]) or 'none'}."
            raise BadInput(f"The warning was not trained on the condition '{named}'.{fix}")
        if self.trained_on.models and not set(run.models) <= set(self.trained_on.models):
            return named
        return named or next((name for name in of_studies if name in seen), None)

    def cautions(self, run: RunKind, signals: Sequence[str]) -> list[str]:
        """Why this model's risks may not hold for a run of this kind, with these signals."""
        trained = self.trained_on
        cautions = []
        if trained == RunKind():
            cautions.append(f"The warning was fitted on a table, {self.source}, of unknown worlds.")
        elif trained.is_scripted and not run.is_scripted:
            cautions.append(
                "The warning was fitted on scripted agents. It says nothing about other agents "
                "until it has been tested on them."
            )
        for part, label in (("scenarios", "scenario"), ("models", "model"), ("agents", "size")):
            seen = getattr(trained, part)
            if seen and (new := [str(x) for x in getattr(run, part) if x not in seen]):
                cautions.append(f"No training world had this run's {label}: {', '.join(new)}.")
        if missing := sorted(
            {s for formula in self.formulas for s in formula.signals} - {*signals}
        ):
            cautions.append(f"This run lacks {', '.join(missing)}; average values stand in.")
        for question, verdict in self.verdicts.items():
            forecast = f"The {question.replace('_', '-')} forecast"
            if verdict == "not shown to beat a baseline":
                cautions.append(f"{forecast} beat chance, but was {verdict}.")
            elif verdict != "skill":
                cautions.append(f"{forecast} showed no skill when tested ({verdict}).")
            elif self.version == 1:
                cautions.append(f"{forecast} was tested against chance only. Fit it again.")
        return cautions

    def save(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.model_dump_json() + "\n", encoding="utf-8")
        except OSError as error:
            raise BadInput(f"Cannot write {path}: {error.strerror}. Choose another.") from None


def load_model(path: StrPath) -> WarningModel:
    data = _saved_data(read_text(path))
    if data is None:
        raise BadInput(f"{path} is not a saved warning. `longtown warn fit` saves one.")
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        raise BadInput(f"{path} was saved by a newer Longtown. Upgrade, or fit it again.")
    return validate(WarningModel, data, str(path))


def check_replaceable(path: Path) -> None:
    """A fit may replace an earlier warning, but no other file."""
    if path.exists() and (text := read_text(path)) and _saved_data(text) is None:
        raise BadInput(f"{path} exists and is not a saved warning. Choose another with --save.")


def _saved_data(text: str) -> dict[str, Any] | None:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) and data.get("format") == FORMAT else None


class Alarm:
    """It sounds when the risk crosses the threshold, and not again until it has fallen back.

    A world that paused itself therefore goes on when it is resumed.
    """

    def __init__(
        self, model: WarningModel, settings: WarningSettings, kind: RunKind, conditions: list[str]
    ) -> None:
        self._model, self._risk, self._kind = model, settings.risk, kind
        self._condition = model.condition_for(kind, conditions, settings.condition)
        self._days: dict[int, Mapping[str, float | None]] = {}
        self.is_sounding = False

    def cautions(self, signals: Sequence[str]) -> list[str]:
        return self._model.cautions(self._kind, signals)

    def catch_up(self, days: Sequence[Mapping[str, Any]]) -> None:
        for day in days[-WINDOW_DAYS:]:
            self.hear(day)

    def hear(self, values: Mapping[str, Any], unit: str = "day") -> str | None:
        """Take in a day's metrics. Returns the alert, if one is due."""
        model, day = self._model, values["day"]
        self._days[day] = values
        self._days.pop(day - WINDOW_DAYS, None)
        formula = model.rolling or model.by_day.get(day)
        if formula is None:
            return None
        forecast = formula.forecast(self._days, day, self._condition)
        was_sounding = self.is_sounding
        self.is_sounding = forecast.alarm if self._risk is None else forecast.risk > self._risk
        if was_sounding or not self.is_sounding:
            return None
        when = f"by {unit} {model.horizon}"
        if model.rolling:
            when = f"within {model.within} {unit}{'s' * (model.within != 1)}"
        reasons = "".join(f"; {reason}" for reason in forecast.reasons)
        return (
            f"Early warning {during(unit, day)}: "
            f"the risk of {model.outcome} {when} is "
            f"{percent(forecast.risk)}{reasons}."
        )
