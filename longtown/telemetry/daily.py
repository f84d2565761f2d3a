"""Measuring a run's days and reading them back. Only stored rows are used; nothing is re-run."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.metrics import replace_day
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.catalogue import DEFINITIONS_VERSION, catalogue
from longtown.telemetry.day import Day, Share, Whole
from longtown.telemetry.gathering import Carried, gather_day, shares_by_model
from longtown.telemetry.metric import Metric, Scope

Values = dict[str, Any]
# Beside the three scopes, each day stores what it carries forward and how it was measured.
_CARRIED, _STAMP = "carried", "stamp"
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
    rows = list(read_rows(db, run, "metrics", scope=scope))
    stored = {name for row in rows for name in row["data"]} - {"model"}
    names = [name for name in metrics if name in stored] + sorted(stored - metrics.keys())
    names = ["model", *names] if scope == "agent" else names
    return [
        {"day": row["day"]}
        | ({} if scope == "world" else {scope: row["subject"]})
        | {name: row["data"].get(name) for name in names}
        for row in rows
    ]


def measure_days(
    db: Database, run: StoredRun, tick: int, metrics: Mapping[str, Metric], *, afresh: bool = False
) -> None:
    """Bring the stored metrics up to `tick`, from the first day that is missing or out of date."""
    stamps = {row["day"]: row for row in read_rows(db, run, "metrics", scope=_STAMP)}
    stale = afresh
    for day in range(1, run.day_of(tick) + 1 if tick else 0):
        end = min(day * run.ticks_per_day, tick)
        stale = stale or day not in stamps or not _is_current(stamps[day], end, metrics)
        if stale:
            measure_day(db, run, end, metrics)


def _is_current(stamp: Values, tick: int, names: Collection[str]) -> bool:
    made = stamp["data"]
    same_rules = made["version"] == DEFINITIONS_VERSION and set(made["names"]).issuperset(names)
    return bool(same_rules and stamp["tick"] >= tick)


def measure_day(db: Database, run: StoredRun, tick: int, metrics: Mapping[str, Metric]) -> Values:
    """Measure and store the day of `tick`, whose eve is measured. Returns the world's values."""
    day = run.day_of(tick)
    yesterday = next(read_rows(db, run, "metrics", day=day - 1, scope=_CARRIED), None)
    carried = Carried.from_data(yesterday["data"]) if yesterday else Carried()
    whole = gather_day(db, run, day, tick, carried)
    shares: dict[Scope, Mapping[str, Share]] = {
        "world": {"": whole.everyone},
        "model": shares_by_model(whole, carried.models),
        "agent": whole.by_agent,
    }
    # A plugin that is not loaded now keeps the values that it gave for this same stretch of time.
    kept = {
        (row["scope"], row["subject"]): row["data"]
        for row in read_rows(db, run, "metrics", day=day, tick=tick)
    }
    values: dict[tuple[str, str], Values] = {}
    for scope, subjects in shares.items():
        in_full = scope == "world" or "place" in whole.state or run.status == "imported"
        chosen = [
            metric
            for metric in metrics.values()
            if scope in metric.scopes and (in_full or metric.family not in _TOWN_FAMILIES)
        ]
        for subject, share in subjects.items():
            values[scope, subject] = kept.get((scope, subject), {}) | _measure(chosen, whole, share)
    for agent in whole.by_agent:
        values["agent", agent]["model"] = carried.models.get(agent)
    values[_CARRIED, ""] = carried.as_data()
    values[_STAMP, ""] = {"version": DEFINITIONS_VERSION, "names": list(metrics)}
    replace_day(db, run, day, tick, values)
    return values["world", ""]


def _measure(metrics: Sequence[Metric], whole: Whole, share: Share) -> Values:
    day = Day(whole, share)
    values = {}
    for metric in metrics:
        try:
            values[metric.name] = metric.measure(day)
        except Exception as error:
            if metric.function.__module__.startswith("longtown.telemetry."):
                raise
            raise BadInput(
                f"plugins: the metric '{metric.name}' failed on day {day.number} "
                f"({type(error).__name__}: {error}). It must return a number or None."
            ) from error
    return values
