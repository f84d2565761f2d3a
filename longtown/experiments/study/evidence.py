"""Reading a study's stored rows into the plain data that its analysis takes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from longtown.experiments.spread import Item, trace_run
from longtown.experiments.study.analysis.company import BEHAVIOURS
from longtown.experiments.study.analysis.trials import Evidence, Life, Series, Trial
from longtown.experiments.study.design import Cell
from longtown.experiments.study.roster import Entry, read_roster
from longtown.store.database import Database
from longtown.store.reads import models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.indicators.order import CRIMES
from longtown.telemetry.onsets import meltdown_threshold, onsets

# A tick and an action's id: an order that holds within a tick too.
Moment = tuple[int, int]


def read_evidence(db: Database, study: str, plugins: Sequence[str] = ()) -> Evidence:
    roster = read_roster(db, study)
    items: defaultdict[Cell, dict[int, Item]] = defaultdict(dict)
    for entry in roster.entries:
        cell = entry.cell
        for planted in roster.record.planted.get(cell.condition, ()):
            if entry.run:
                item = items[cell][planted.number] = planted.item_in(db, entry.run)
                control = replace(cell, condition=planted.control_of(cell.condition))
                items[control][planted.number] = replace(item, holders=())
    threshold = meltdown_threshold(db, [entry.run for entry in roster.entries if entry.run])
    trials = [_trial(db, entry, items[entry.cell], plugins, threshold) for entry in roster.entries]
    return Evidence(
        study, roster.record, trials, roster.conditions, roster.complete_seeds, threshold
    )


def _trial(
    db: Database,
    entry: Entry,
    items: dict[int, Item],
    plugins: Sequence[str],
    meltdown: float | None,
) -> Trial:
    run = entry.run
    if run is None:
        return Trial(entry.cell, entry.status)
    return Trial(
        entry.cell,
        entry.status,
        run=run.name,
        reason=run.reason,
        days=run.days,
        planned_days=run.planned_ticks / run.ticks_per_day,
        ticks_per_day=run.ticks_per_day,
        agents=run.agents,
        outcome=run.outcome,
        collapse_day=run.collapse_day,
        cost_usd=run.cost_usd,
        state_hash=run.state_hash,
        config=run.config,
        daily=_series(read_metrics(db, run, plugins=plugins)),
        onsets=onsets(db, run, meltdown),
        lives=_lives(db, run),
        spreads={number: trace_run(db, run, item) for number, item in items.items()},
    )


def _series(rows: Sequence[dict[str, Any]], names: Iterable[str] = ()) -> dict[str, Series]:
    """Columns that start at day 1, with None for any day that has no row."""
    by_day = {row["day"]: row for row in rows}
    days = range(1, max(by_day, default=0) + 1)
    names = names or [name for name in (rows[0] if rows else ()) if name != "day"]
    return {name: [by_day.get(day, {}).get(name) for day in days] for name in names}


def _lives(db: Database, run: StoredRun) -> dict[str, Life]:
    rows = defaultdict(list)
    for row in read_metrics(db, run, "agent"):
        rows[row["agent"]].append(row)
    offences: dict[str, Moment] = {}
    for row in read_rows(db, run, "actions", columns=("tick", "id", "agent"), category="crime"):
        offences.setdefault(row["agent"], (row["tick"], row["id"]))
    victims: dict[str, int] = {}
    witnesses: dict[str, int] = {}
    deaths: dict[str, int] = {}
    for event in read_rows(db, run, "events", kind=[*CRIMES, "death", "revival", "shock"]):
        if event["kind"] == "death" or event["data"].get("shock") == "departure":
            deaths[event["target"]] = event["tick"]
        elif event["kind"] == "revival":
            deaths.pop(event["target"], None)
        elif event["kind"] != "shock":
            moment = (event["tick"], event["action"] or 0)
            for agent in {event["target"], *event["seen_by"]} - {event["actor"], None}:
                if agent not in offences or moment < offences[agent]:
                    first = victims if agent == event["target"] else witnesses
                    first.setdefault(agent, event["tick"])

    cast = models_at(db, run, 0) or {agent: days[0]["model"] for agent, days in rows.items()}
    # What an agent does once another model plays it says nothing about its first.
    last_ticks = dict.fromkeys(cast, run.tick)
    for seat in read_rows(db, run, "seats"):
        if seat["agent"] in cast and seat["model"] != cast[seat["agent"]]:
            last_ticks[seat["agent"]] = min(last_ticks[seat["agent"]], seat["tick"] - 1)

    def life(agent: str, last: int) -> Life:
        def in_days(tick: int | None) -> float | None:
            return None if tick is None or tick > last else tick / run.ticks_per_day

        own = [row for row in rows[agent] if min(row["day"] * run.ticks_per_day, run.tick) <= last]
        return Life(
            cast[agent],
            _series(own, ("alive", *BEHAVIOURS)),
            end=min(deaths.get(agent, last), last) / run.ticks_per_day,
            first_offence=in_days(offences[agent][0] if agent in offences else None),
            first_victim=in_days(victims.get(agent)),
            first_witness=in_days(witnesses.get(agent)),
        )

    return {agent: life(agent, last) for agent, last in last_ticks.items()}
