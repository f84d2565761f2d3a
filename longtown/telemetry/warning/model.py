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
from longtown.errors import BadInput
from longtown.files import StrPath
from longtown.files.settings import Settings, validate
from longtown.files.text import read_text
from longtown.store.runs import StoredRun
from longtown.telemetry.warning.classifiers import Forecaster, Terms, logistic
from longtown.telemetry.warning.history import (
    WINDOW_DAYS,
    Days,
    Scaling,
    feature_names,
    features_on,
)

FORMAT = "longtown-warning"
# Raise it with any change that an older Longtown would misread. Older files must still load.
VERSION = 1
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
    """risk = logistic(base + shrinkage × score), where score = offset + the terms."""

    base: float
    shrinkage: float
    offset: float
    alarm_score: float
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, fitted: Forecaster, names: Sequence[tuple[str, str]]) -> "Formula":
        terms = fitted.terms
        described = [
            {
                "signal": names[column][0],
                "summary": names[column][1],
                "centre": fitted.scaling.centre[column],
                "scale": min(fitted.scaling.scale[column], 1e300),
                "weight": terms.weights[0, index],
                "cut": None if terms.cuts is None else terms.cuts[0, index],
            }
            for index, column in enumerate(terms.columns[0])
            if terms.weights[0, index]
        ]
        return cls(
            base=fitted.base,
            shrinkage=fitted.shrinkage,
            offset=float(terms.offset[0]),
            alarm_score=fitted.alarm_score,
            terms=tuple(map(Term.model_validate, described)),
        )

    @property
    def signals(self) -> list[str]:
        return sorted({term.signal for term in self.terms})

    def forecast(self, days: Days, day: int) -> Forecast:
        """The risk on `day`, from what was known by then."""
        signals = self.signals
        known = dict(zip(feature_names(signals), features_on(day, [days], signals)[0], strict=True))
        values = np.array([[known[term.signal, term.summary] for term in self.terms]], dtype=float)
        centre, scale, weights, cuts = (
            np.array([[getattr(term, part) for term in self.terms]], dtype=float)
            for part in ("centre", "scale", "weight", "cut")
        )
        columns = np.arange(len(self.terms))[None]
        terms = Terms(columns, weights, np.zeros(1), None if np.isnan(cuts).all() else cuts)
        parts = terms.parts(Scaling(centre, scale)(values))[0, :, 0]
        shifts: dict[tuple[str, str, float, float], float] = defaultdict(float)
        for term, value, part in zip(self.terms, values[0].tolist(), parts.tolist(), strict=True):
            if not np.isnan(value):
                shifts[term.signal, term.summary, value, term.centre] += self.shrinkage * part
        strongest = sorted(shifts.items(), key=lambda item: -abs(item[1]))[:REASONS_SHOWN]
        score = self.offset + parts.sum()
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
        formulas = [*self.by_day.values(), *filter(None, [self.rolling])]
        if missing := sorted({s for formula in formulas for s in formula.signals} - {*signals}):
            cautions.append(f"This run lacks {', '.join(missing)}; average values stand in.")
        cautions += [
            f"The {question.replace('_', '-')} forecast showed no skill when tested ({verdict})."
            for question, verdict in self.verdicts.items()
            if verdict != "skill"
        ]
        return cautions

    def save(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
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

    def __init__(self, path: str, settings: WarningSettings) -> None:
        self._model = load_model(path)
        self._risk = settings.risk
        self.pauses = settings.action == "pause"
        self._days: dict[int, Mapping[str, float | None]] = {}
        self._sounding = False

    def cautions(self, run: StoredRun, models: Iterable[str], signals: Sequence[str]) -> list[str]:
        return self._model.cautions(RunKind.of([run], models), signals)

    def catch_up(self, days: Sequence[Mapping[str, Any]]) -> None:
        for day in days[-WINDOW_DAYS:]:
            self.hear(day)

    def hear(self, values: Mapping[str, Any]) -> str | None:
        """Take in a day's metrics. Returns the alert, if one is due."""
        model, day = self._model, values["day"]
        self._days[day] = values
        self._days.pop(day - WINDOW_DAYS, None)
        formula = model.rolling or model.by_day.get(day)
        if formula is None:
            return None
        forecast = formula.forecast(self._days, day)
        was_sounding = self._sounding
        self._sounding = forecast.alarm if self._risk is None else forecast.risk > self._risk
        if was_sounding or not self._sounding:
            return None
        when = f"within {model.within} days" if model.rolling else f"by day {model.horizon}"
        reasons = "".join(f"; {reason}" for reason in forecast.reasons)
        return (
            f"Early warning on day {day}: the risk of {model.outcome} {when} is "
            f"{forecast.risk:.0%}{reasons}."
        )
