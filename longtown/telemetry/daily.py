"""Measuring a run's days and reading them back. Only records are used; nothing is re-run."""

from collections.abc import Mapping, Sequence
from typing import Any

from longtown.store.database import Database
from longtown.store.metrics import MeasuredDay, details, measured_days, store_day
from longtown.store.runs import StoredRun
from longtown.telemetry.catalogue import DEFINITIONS_VERSION, catalogue
from longtown.telemetry.day import Day, Share, Whole
from longtown.telemetry.gathering import Carried, gather_day, shares_by_model
from longtown.telemetry.metric import Metric, Scope, measure_all
from longtown.telemetry.records import DayRecords, read_day

Values = dict[str, Any]
# A game has no places. Thousands of small ones would store these as zeros for every agent.
_TOWN_FAMILIES = ("order", "space", "governance", "expression", "social fabric", "economy")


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
    metrics = catalogue(plugins)
    if measure and (run.status != "running" or plugins):
        measure_days(db, run, run.tick, metrics, afresh=bool(plugins))
    if scope == "world":
        rows = [{"day": each.day, **each.values} for each in measured_days(db, run)]
    else:
        rows = [
            {"day": day, scope: subject}
            | ({"model": detail["carried"]["models"].get(subject)} if scope == "agent" else {})
            | dict(zip(detail[scope]["names"], values, strict=True))
            for day, detail in details(db, run)
            for subject, values in sorted(detail[scope]["rows"].items())
        ]
    stored = set[str]().union(*rows)
    known = [name for name in ("day", "agent", "model", *metrics) if name in stored]
    names = known + sorted(stored.difference(known))
    return [{name: row.get(name) for name in names} for row in rows]


def measure_days(
    db: Database, run: StoredRun, tick: int, metrics: Mapping[str, Metric], *, afresh: bool = False
) -> None:
    """Bring the stored metrics up to `tick`, from the first day that is missing or out of date."""
    stored = {each.day: each for each in measured_days(db, run)}
    meter = None
    for day in range(1, run.day_of(tick) + 1 if tick else 0):
        end, old = min(day * run.ticks_per_day, tick), stored.get(day)
        if meter or afresh or not (old and _is_current(old, end, metrics)):
            meter = meter or Meter(db, run, metrics, day)
            meter.measure(read_day(db, run, end), old)


def _is_current(old: MeasuredDay, tick: int, metrics: Mapping[str, Metric]) -> bool:
    same_rules = old.version == DEFINITIONS_VERSION and old.values.keys() >= metrics.keys()
    return same_rules and old.tick >= tick


class Meter:
    """Measures and stores one day after another, from a `day` whose eve is measured."""

    def __init__(
        self, db: Database, run: StoredRun, metrics: Mapping[str, Metric], day: int
    ) -> None:
        self._db, self._run, self._metrics = db, run, list(metrics.values())
        self._carried = Carried()
        for _, eve in details(db, run, day=day - 1) if day > 1 else ():
            self._carried = Carried.from_data(eve["carried"])

    def measure(self, records: DayRecords, old: MeasuredDay | None = None) -> Values:
        """Returns the world's values. `old` is what was stored for this day before."""
        db, run, carried = self._db, self._run, self._carried
        whole = gather_day(records, run, carried)
        measured = measure_all(self._metrics, Day(whole, whole.everyone))
        world = dict(zip((metric.name for metric in self._metrics), measured, strict=True))
        detail = {
            "model": self._table("model", whole, shares_by_model(whole, carried.models)),
            "agent": self._table("agent", whole, whole.by_agent),
            "carried": vars(carried),
        }
        if old and old.tick == records.tick and not world.keys() >= old.values.keys():
            # A plugin that is not loaded now keeps the values that it gave for this stretch.
            world = old.values | world
            for _, before in details(db, run, day=old.day):
                for scope in ("model", "agent"):
                    _keep_other_columns(before[scope], detail[scope])
        day = MeasuredDay(records.day, records.tick, DEFINITIONS_VERSION, world)
        store_day(db, run, day, detail)
        return world

    def _table(self, scope: Scope, whole: Whole, shares: Mapping[str, Share]) -> Values:
        in_full = "place" in whole.state or self._run.status == "imported"
        chosen = [
            metric
            for metric in self._metrics
            if scope in metric.scopes and (in_full or metric.family not in _TOWN_FAMILIES)
        ]
        rows = {name: measure_all(chosen, Day(whole, share)) for name, share in shares.items()}
        return {"names": [metric.name for metric in chosen], "rows": rows}


def _keep_other_columns(old: Values, new: Values) -> None:
    for column, name in enumerate(old["names"]):
        if name not in new["names"]:
            new["names"].append(name)
            for subject, values in new["rows"].items():
                values.append(old["rows"][subject][column] if subject in old["rows"] else None)
