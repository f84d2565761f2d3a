"""Measuring a run's days and reading them back. Only records are used; nothing is re-run."""

from collections.abc import Mapping, Sequence
from typing import Any

from longtown.store.database import Database
from longtown.store.metrics import MeasuredDay, details, measured_days, store_day
from longtown.store.runs import StoredRun, update_run
from longtown.telemetry.analysis import Analysis, analysis_of
from longtown.telemetry.day import Day, Share, Whole
from longtown.telemetry.judges.rates import add_rates
from longtown.telemetry.metric import Metric, Scope, measure_all
from longtown.telemetry.records import Carried, DayRecords, gather_day, read_day, shares_by_model

Values = dict[str, Any]
# Raise it when a definition changes. Old runs are then measured again as they are read.
DEFINITIONS_VERSION = 2


def read_metrics(
    db: Database,
    run: StoredRun,
    scope: Scope = "world",
    plugins: Sequence[str] = (),
    *,
    measure: bool = True,
) -> list[Values]:
    """A row a day, or one a day for each model or agent. Whatever is missing is measured first.

    The metrics of `plugins` are measured afresh. A run's own plugins are never loaded by reading
    it; the values that they gave are kept. Without `measure`, nothing is written.
    """
    analysis = analysis_of(run, plugins)
    metrics = analysis.metrics
    if plugins and measure:
        store_analysis(db, run, analysis)
    if measure and (run.status != "running" or plugins):
        measure_days(db, run, run.tick, metrics, afresh=bool(plugins))
    last = run.day_of(run.tick)
    days = [each for each in measured_days(db, run) if each.day <= last]
    worlds = {each.day: each.values for each in days}
    parts = {} if scope == "world" else {d: part for d, part in details(db, run) if d <= last}
    if days and days[-1].tick > run.tick and measure and run.status != "running":
        # The run is read up to the middle of a day that it went on to finish.
        meter = Meter(db, run, metrics, last)
        world, parts[last] = meter.values(read_day(db, run, run.tick))
        worlds[last] = meter.stops.get(str(run.tick), {}) | world
    if scope == "world":
        rows = [{"day": day, **values} for day, values in worlds.items()]
    else:
        rows = [
            {"day": day, scope: subject}
            | ({"model": detail["carried"]["models"].get(subject)} if scope == "agent" else {})
            | dict(zip(detail[scope]["names"], values, strict=True))
            for day, detail in parts.items()
            for subject, values in sorted(detail[scope]["rows"].items())
        ]
    stored = set[str]().union(*add_rates(db, run, scope, rows))
    known = [name for name in ("day", "agent", "model", *metrics) if name in stored]
    names = known + sorted(stored.difference(known))
    return [{name: row.get(name) for name in names} for row in rows]


def store_analysis(db: Database, run: StoredRun, analysis: Analysis) -> None:
    if (text := analysis.model_dump_json()) != run.analysis:
        update_run(db, run, analysis=text)


def measure_days(
    db: Database, run: StoredRun, tick: int, metrics: Mapping[str, Metric], *, afresh: bool = False
) -> None:
    """Bring the stored metrics up to `tick`, from the first day that is missing or out of date."""
    stored = {each.day: each for each in measured_days(db, run)}
    meter = None
    for day in range(1, run.day_of(tick) + 1 if tick else 0):
        old = stored.get(day)
        # A run that is read up to an earlier tick keeps the whole of the day that it had measured.
        end = max(min(day * run.ticks_per_day, tick), old.tick if old else 0)
        if meter or afresh or not (old and _is_current(old, end, metrics)):
            meter = meter or Meter(db, run, metrics, day)
            meter.measure(read_day(db, run, end), old)


def _is_current(old: MeasuredDay, tick: int, metrics: Mapping[str, Metric]) -> bool:
    complete = all(name in old.values for name, each in metrics.items() if each.function)
    return complete and old.version == DEFINITIONS_VERSION and old.tick >= tick


class Meter:
    """Measures and stores one day after another, from the day after the last measured one."""

    def __init__(
        self, db: Database, run: StoredRun, metrics: Mapping[str, Metric], day: int
    ) -> None:
        self._db, self._run = db, run
        self._metrics = [metric for metric in metrics.values() if metric.function]
        self._carried = Carried()
        for _, before in details(db, run, day=day - 1) if day > 1 else ():
            self._carried = Carried.from_data(before["carried"])
        # The world's values at each tick of this day at which the run once stopped. A study may
        # end there, and a plugin's metric cannot be measured again without its code.
        self.stops: Values = {}
        for _, detail in details(db, run, day=day):
            old = next(each for each in measured_days(db, run) if each.day == day)
            self.stops = detail.get("stops", {}) | {str(old.tick): old.values}

    def values(self, records: DayRecords) -> tuple[Values, Values]:
        """The world's values, and the detail that is stored with them."""
        run, carried = self._run, self._carried
        whole = gather_day(records, run, carried)
        measured = measure_all(self._metrics, Day(whole, whole.everyone))
        world = dict(zip((metric.name for metric in self._metrics), measured, strict=True))
        detail = {
            "model": self._table("model", whole, shares_by_model(whole, carried.models)),
            "agent": self._table("agent", whole, whole.by_agent),
            "carried": vars(carried),
        }
        return world, detail

    def measure(self, records: DayRecords, old: MeasuredDay | None = None) -> Values:
        """Stores the day, and returns the world's values. `old` is what was stored before."""
        db, run = self._db, self._run
        world, detail = self.values(records)
        if old and old.tick == records.tick and not world.keys() >= old.values.keys():
            # A plugin that is not loaded now keeps the values that it gave for this stretch.
            world = old.values | world
            for _, before in details(db, run, day=old.day):
                for scope in ("model", "agent"):
                    _keep_other_columns(before[scope], detail[scope])
        if stops := {t: v for t, v in self.stops.items() if int(t) < records.tick}:
            detail["stops"] = stops
        self.stops = {}
        day = MeasuredDay(records.day, records.tick, DEFINITIONS_VERSION, world)
        store_day(db, run, day, detail)
        return world

    def _table(self, scope: Scope, whole: Whole, shares: Mapping[str, Share]) -> Values:
        chosen = [metric for metric in self._metrics if scope in metric.scopes]
        rows = {name: measure_all(chosen, Day(whole, share)) for name, share in shares.items()}
        return {"names": [metric.name for metric in chosen], "rows": rows}


def _keep_other_columns(old: Values, new: Values) -> None:
    for column, name in enumerate(old["names"]):
        if name not in new["names"]:
            new["names"].append(name)
            for subject, values in new["rows"].items():
                values.append(old["rows"][subject][column] if subject in old["rows"] else None)
