"""A saved model listening to a running world, one day at a time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from longtown.engine.watch_settings import WarningSettings
from longtown.store.runs import StoredRun
from longtown.telemetry.warning.features import WINDOW_DAYS
from longtown.telemetry.warning.model import RunKind, load_model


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
