"""Reading a study's stored rows into the plain data that its analysis takes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from longtown.experiments.spread import Item, trace_run
from longtown.experiments.study.analysis.trials import Evidence, Life, Series, Trial
from longtown.experiments.study.design import Cell
from longtown.experiments.study.roster import read_roster
from longtown.store.database import Database
from longtown.store.reads import models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import shared_analysis
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.outcomes import endings_of
from longtown.telemetry.reliability import meltdown_threshold, onsets


def read_evidence(db: Database, study: str, plugins: Sequence[str] = ()) -> Evidence:
    roster = read_roster(db, study)
    runs = {entry.cell: entry.run for entry in roster.entries if entry.run}
    items: defaultdict[Cell, dict[int, Item]] = defaultdict(dict)
    for cell, run in runs.items():
        for planted in roster.record.planted.get(cell.condition, ()):
            item = items[cell][planted.number] = planted.item_in(db, run)
            control = replace(cell, condition=planted.control_of(cell.condition))
            items[control][planted.number] = replace(item, holders=())
    analysis = shared_analysis(runs.values(), plugins)
    days = {cell: read_metrics(db, run, plugins=plugins) for cell, run in runs.items()}
    endings = dict(zip(runs, endings_of(db, runs.values(), days.values(), plugins), strict=True))
    threshold = meltdown_threshold(db, [r for c, r in runs.items() if not endings[c].collapse_day])

    def trial(cell: Cell, status: str) -> Trial:
        if (run := runs.get(cell)) is None:
            return Trial(cell, status)
        return Trial(
            cell,
            status,
            run=run.name,
            reason=run.reason,
            days=run.days,
            planned_days=run.planned_ticks / run.ticks_per_day,
            ticks_per_day=run.ticks_per_day,
            agents=run.agents,
            outcome=run.outcome,
            collapse_day=endings[cell].collapse_day,
            can_tell_collapse=endings[cell].known,
            cost_usd=run.cost_usd,
            state_hash=run.state_hash,
            config=run.config,
            daily=_series(days[cell]),
            onsets=onsets(db, run, threshold),
            lives=_lives(db, run, analysis.behaviours),
            spreads={number: trace_run(db, run, item) for number, item in items[cell].items()},
            stored=run,
        )

    trials = [trial(entry.cell, entry.status) for entry in roster.entries]
    design = (roster.record, trials, roster.conditions, roster.complete_seeds)
    return Evidence(study, *design, analysis, threshold, roster.cost_usd, db)


def _series(rows: Sequence[dict[str, Any]], names: Iterable[str] = ()) -> dict[str, Series]:
    """Columns that start at day 1, with None for any day that has no row."""
    by_day = {row["day"]: row for row in rows}
    days = range(1, max(by_day, default=0) + 1)
    names = names or [name for name in (rows[0] if rows else ()) if name != "day"]
    return {name: [by_day.get(day, {}).get(name) for day in days] for name in names}


def _lives(db: Database, run: StoredRun, behaviours: Sequence[str]) -> dict[str, Life]:
    rows, ticks = defaultdict(list), (0, run.tick)
    for row in read_metrics(db, run, "agent"):
        rows[row["agent"]].append(row)
    deaths: dict[str, int] = {}
    for event in read_rows(db, run, "events", ticks=ticks, kind=["death", "revival", "shock"]):
        if event["kind"] == "death" or event["data"].get("shock") == "departure":
            deaths[event["target"]] = event["tick"]
        elif event["kind"] == "revival":
            deaths.pop(event["target"], None)
    cast = models_at(db, run, 0) or {agent: days[0]["model"] for agent, days in rows.items()}
    # What an agent does once another model plays it says nothing about its first.
    last_ticks = dict.fromkeys(cast, run.tick)
    for seat in read_rows(db, run, "seats", ticks=ticks):
        if seat["agent"] in cast and seat["model"] != cast[seat["agent"]]:
            last_ticks[seat["agent"]] = min(last_ticks[seat["agent"]], seat["tick"] - 1)

    def life(agent: str, last: int) -> Life:
        own = [row for row in rows[agent] if min(row["day"] * run.ticks_per_day, run.tick) <= last]
        end = min(deaths.get(agent, last), last) / run.ticks_per_day
        return Life(cast[agent], _series(own, ("alive", *behaviours)), end)

    return {agent: life(agent, last) for agent, last in last_ticks.items()}
