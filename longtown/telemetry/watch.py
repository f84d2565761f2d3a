"""Telemetry for a running world: each day's metrics, its alarms, and its label at the end."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtown.engine.config import WarningSettings
from longtown.errors import BadInput, Paused
from longtown.store.database import Database
from longtown.store.inputs import post_shocks, waiting_shocks
from longtown.store.metrics import measured_days
from longtown.store.reads import models_at
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, get_run, parent_of, update_run
from longtown.store.studies import conditions_of
from longtown.telemetry.analysis import analysis_for
from longtown.telemetry.daily import Meter, measure_days, store_analysis
from longtown.telemetry.outcomes import OutcomeRules, outcomes_by_day
from longtown.telemetry.records import Collector, read_day

if TYPE_CHECKING:
    from longtown.telemetry.warning.model import Alarm, WarningModel

_log = logging.getLogger("longtown")


class Alert(Paused):
    """A world paused itself because its early warning sounded."""


def check_watch(config: dict[str, Any]) -> None:
    """Refuse a config whose metrics, outcome rule or warning model would fail later."""
    OutcomeRules.of(analysis_for(config), config, 0).check()
    settings = WarningSettings.model_validate(config.get("warning") or {})
    _warning_of(settings)


def _warning_of(settings: WarningSettings) -> "WarningModel | None":
    if settings.file is None:
        if settings != WarningSettings():
            raise BadInput("warning.file is not set. Name a file saved by `longtown warn fit`.")
        return None
    from longtown.telemetry.warning.model import RunKind, load_model  # Most runs need no numpy.

    model = load_model(settings.file)
    model.condition_for(RunKind(), (), settings.condition)
    return model


class Watch:
    """Make one before advancing a run. It first measures any whole days that a crash left out."""

    def __init__(self, db: Database, run: StoredRun) -> None:
        self._db, self._run = db, run
        analysis = analysis_for(run.config)
        self._metrics = analysis.metrics
        self._rules = OutcomeRules.of(analysis, run.config, run.agents)
        self._rules.check()
        store_analysis(db, run, analysis)
        self._settings = WarningSettings.model_validate(run.config.get("warning") or {})
        shocks = [*run.config["shocks"], *waiting_shocks(db, run).values()]
        self._has_acted = any(shock.get("added_by") == "alarm" for shock in shocks)
        self._alarm = self._load_alarm()
        measure_days(db, run, run.tick - run.tick % run.ticks_per_day, self._metrics)
        days = [day for day in self._days() if day["day"] * run.ticks_per_day <= run.tick]
        self._meter: Meter | None = None
        self._collector: Collector | None = None
        self._collapse_day = self._rules.ending(days).collapse_day
        if self._collapse_day != run.collapse_day:
            update_run(db, run, collapse_day=self._collapse_day)
        if self._alarm:
            self._alarm.catch_up(days)
            for caution in self._alarm.cautions(list(self._metrics)):
                _log.warning("Early warning: %s", caution)
            # The run may have ended, or been killed, between a day's last tick and its alarm.
            if run.tick % run.ticks_per_day == 0 and not (self._collapse_day or run.collapse_day):
                self._act(run.tick)

    def _load_alarm(self) -> "Alarm | None":
        db, run, file = self._db, self._run, self._settings.file
        if file and not Path(file).exists():
            parent = parent_of(db, run)
            if self._has_acted or (parent and parent.config.get("warning", {}).get("file") == file):
                _log.warning("%s is gone, so '%s' goes on with no alarm.", file, run.name)
                return None
        if (model := _warning_of(self._settings)) is None:
            return None
        from longtown.telemetry.warning.model import Alarm, RunKind

        kind = RunKind.of([run], models_at(db, run, run.tick).values())
        return Alarm(model, self._settings, kind, conditions_of(db, run))

    def _act(self, tick: int) -> None:
        """The first time that the alarm sounds, send its shocks, if the run has a tick left."""
        shocks, run = self._settings.shocks, self._run
        is_due = shocks and not self._has_acted and self._alarm and self._alarm.is_sounding
        if is_due and tick < run.planned_ticks:
            post_shocks(self._db, run, [shock | {"added_by": "alarm"} for shock in shocks])
            self._has_acted = True

    def after_tick(self, record: TickRecord) -> None:
        """A day's last tick must be stored by now. An alarm may raise `Alert`."""
        db, run, tick = self._db, self._run, record.tick
        if self._collector:
            self._collector.add(record)
        if tick % run.ticks_per_day:
            return
        records = self._collector.records() if self._collector else read_day(db, run, tick)
        if self._meter is None:
            self._meter = Meter(db, run, self._metrics, records.day)
            # A plugin's metric may look at anything, so it is always shown the stored rows.
            if not self._rules.analysis.own_metrics:
                self._collector = Collector(db, run, records)
        self._judge({"day": records.day} | self._meter.measure(records), record)

    def _judge(self, values: dict[str, Any], record: TickRecord) -> None:
        run, day, tick = self._run, values["day"], record.tick
        unit = self._rules.analysis.unit
        if values["deaths_after_trouble"]:
            _log.warning(
                "%s %d: %d death(s) followed trouble with a model's replies, and may be the "
                "endpoint's doing. See `longtown metrics %s --scope agent`.",
                *(unit.capitalize(), day, values["deaths_after_trouble"], run.name),
            )
        if self._collapse_day is None and self._rules.is_collapsed(values):
            self._collapse_day = day
            update_run(self._db, run, collapse_day=day)
        collapsed = (
            self._collapse_day or self._rules.ending([], [(day, record.outcome)]).collapse_day
        )
        if not self._alarm or collapsed:
            return
        alert = self._alarm.hear(values, unit)
        self._act(tick)
        if alert:
            if (
                self._settings.action == "pause"
                and tick < get_run(self._db, run.name).planned_ticks
            ):
                raise Alert(alert)
            _log.warning("%s: %s", run.name, alert)

    def at_end(self, scenario_outcome: str | None = None) -> str | None:
        """Store and return the label of a run that has reached its end."""
        run = get_run(self._db, self._run.name)
        measure_days(self._db, run, run.tick, self._metrics)
        outcomes = [*outcomes_by_day(self._db, run)[:-1], (run.day_of(run.tick), scenario_outcome)]
        ending = self._rules.ending(self._days(), outcomes)
        update_run(self._db, run, outcome=ending.label, collapse_day=ending.collapse_day)
        kind = None if self._rules.analysis.built_in else self._rules.analysis.scenario
        ended_early = 1 < run.tick < min(run.ticks_per_day, run.planned_ticks)
        if ended_early and kind and not kind.ticks_per_round:
            _log.warning(
                "%s ended within a day, so it has one row of metrics. If it is played in rounds, "
                "give its scenario the line ticks_per_round = 1 for a row each round.",
                run.name,
            )
        return ending.label

    def _days(self) -> list[dict[str, Any]]:
        return [{"day": each.day, **each.values} for each in measured_days(self._db, self._run)]
