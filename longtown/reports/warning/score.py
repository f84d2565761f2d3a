"""`warn score`: a run's risk on each day, with reasons."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from longtown.errors import BadInput
from longtown.experiments.runs.handle import Run, opened
from longtown.files import StrPath
from longtown.files.numbers import counted, during, percent
from longtown.reports.toolkit.text import slug
from longtown.reports.warning.fit import MODEL_SUFFIX, histories_of, models_of, who_played
from longtown.store.database import Database, Location
from longtown.store.runs import StoredRun
from longtown.store.studies import conditions_of, studies_of
from longtown.telemetry.analysis import analysis_of
from longtown.telemetry.participation import cautions_for_run
from longtown.telemetry.warning.history import signals_in, with_outcome
from longtown.telemetry.warning.model import Forecast, RunKind, load_model


@dataclass(frozen=True)
class DayRisk:
    """Either forecast is None where the model has none for that day."""

    day: int
    fixed_day: Forecast | None
    rolling: Forecast | None


@dataclass(frozen=True)
class WarningScore:
    """A run's risks, on each day that it still stood."""

    run: str
    warning: Path
    outcome: str
    horizon: int
    within: int
    played_by: str | None
    condition: str | None  # The training condition that it was scored as, if any.
    collapse_day: int | None
    cautions: list[str]
    by_day: list[DayRisk]
    unit: str = "day"

    def summary(self) -> dict[str, Any]:
        """As plain data. A day's own `risk` is the fixed-day one if there is one."""
        days = [
            {**asdict(main), **asdict(day)}
            for day in self.by_day
            if (main := day.fixed_day or day.rolling)
        ]
        return {**vars(self), "warning": str(self.warning), "by_day": days}

    def __str__(self) -> str:
        agents = f" ({self.played_by})" if self.played_by else ""
        lines = [
            f"Risk of {self.outcome} for {self.run}{agents}, by {self.warning}",
            *[f"It is scored as a run of the condition '{self.condition}'."] * bool(self.condition),
            *self.cautions,
        ]
        unit = self.unit
        by, within = f"by {unit} {self.horizon}   ", f"within {counted(self.within, unit)}   "
        lines += ["", f"{unit}  {by}{within}reasons (! is an alarm)"]
        for day in self.by_day:
            forecasts = [f for f in (day.fixed_day, day.rolling) if f]
            main = next((f for f in forecasts if f.alarm), forecasts[0])
            reasons = "; ".join(map(str, main.reasons[:2]))
            risks = f"{_risk(day.fixed_day):<{len(by) - 1}} {_risk(day.rolling):<{len(within)}}"
            lines.append(f"{day.day:>{len(unit)}}  {risks}{reasons}")
        if self.collapse_day:
            lines.append(f"It happened {during(unit, self.collapse_day)}.")
        return "\n".join(lines)


def _risk(forecast: Forecast | None) -> str:
    return f"{percent(forecast.risk):>4}{' !' * forecast.alarm}" if forecast else "   -"


def score_warning(
    run: str | Run,
    warning: StrPath | None = None,
    *,
    condition: str | None = None,
    db: Location = None,
) -> WarningScore:
    """Score a run with a saved warning: by default its own, its study's, or the only one here.

    `condition` names the training condition that the run is of, by default its study's.

    Each entry of `by_day` has a `fixed_day` and a `rolling` forecast, or None. The fixed-day one is
    fitted for each day, with its own threshold. A forecast has `risk`, `alarm` and `reasons`.
    """
    with opened(run, db) as (database, stored):
        return score_run(database, stored, warning, condition=condition)


def score_run(
    db: Database,
    stored: StoredRun,
    file: StrPath | None,
    *,
    condition: str | None = None,
    measure: bool = True,
) -> WarningScore:
    """Without `measure`, only stored metrics are used and nothing is written."""
    studies = studies_of(db, stored)
    path = Path(file) if file else _default_file(stored, studies)
    fitted = load_model(path)
    (history,) = histories_of(db, [stored], measure=measure)
    kind = RunKind.of([stored], models_of(db, stored))
    cautions = cautions_for_run(db, stored) + fitted.cautions(kind, signals_in([history]))
    if fitted.source in studies:
        cautions.append("This run is in the training study, so its risks are not a test.")
    if fitted.outcome != "collapse":
        (history,) = with_outcome([history], fitted.outcome)
    own = stored.config.get("warning") or {}
    if condition is None and own.get("file") == str(path.resolve()):
        condition = own.get("condition")
    condition = fitted.condition_for(kind, conditions_of(db, stored), condition)
    days = []
    for day in range(1, history.collapse_day or history.last_day + 1):
        formulas = (fitted.by_day.get(day), fitted.rolling)
        if any(formulas):
            fixed_day, rolling = (
                f.forecast(history.days, day, condition) if f else None for f in formulas
            )
            days.append(DayRisk(day, fixed_day, rolling))
    return WarningScore(
        *(stored.name, path, fitted.outcome, fitted.horizon, fitted.within),
        *(who_played(db, [stored]), condition, history.collapse_day, cautions, days),
        analysis_of(stored).unit,
    )


def _default_file(run: StoredRun, studies: list[str]) -> Path:
    own = (run.config.get("warning") or {}).get("file")
    preferred = [*([own] if own else []), *(f"{slug(study)}{MODEL_SUFFIX}" for study in studies)]
    nearby = sorted(Path().glob(f"*{MODEL_SUFFIX}"))
    for path in [*map(Path, preferred), *(nearby if len(nearby) == 1 else [])]:
        if path.is_file():
            return path
    if nearby:
        raise BadInput(f"Choose one with --warning: {', '.join(map(str, nearby))}.")
    raise BadInput(
        "There is no saved warning here. Make one with `longtown warn fit`, or pass --warning."
    )
