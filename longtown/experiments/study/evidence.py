"""A study's stored rows, read into the plain data that is all its analysis may look at."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from statistics import fmean
from typing import Any

from longtown.experiments.spread import Item, Spread, trace_run
from longtown.experiments.study.design import Cell
from longtown.experiments.study.record import FAILED, FINISHED, StudyRecord, read_roster, shaping
from longtown.store.database import Database
from longtown.store.reads import models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import Analysis, shared_analysis
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.outcomes import COLLAPSED, OF_THE_ENDING, Row, endings_of, summarise
from longtown.telemetry.reliability import Onsets, meltdown_threshold, onsets

Series = Sequence[float | None]
# The measure of whether a run ended with the label that follows.
SHARE_ENDING = "share ending "


@dataclass(frozen=True)
class Life:
    """One of the starting cast, until the day on which it left or another model took over."""

    model: str | None
    daily: Mapping[str, Series]
    end: float


@dataclass(frozen=True)
class Trial:
    cell: Cell
    status: str
    run: str | None = None
    reason: str | None = None
    days: float = 0
    planned_days: float = 0
    agents: int = 0
    ticks_per_day: int = 1
    outcome: str | None = None
    collapse_day: int | None = None
    can_tell_collapse: bool = False
    """A log with no deaths in it did not survive: it cannot say."""
    cost_usd: float | None = None
    state_hash: str | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    daily: Mapping[str, Series] = field(default_factory=dict)
    lives: Mapping[str, Life] = field(default_factory=dict)
    spreads: Mapping[int, Spread] = field(default_factory=dict)
    """By the planted item's number."""
    onsets: Sequence[Onsets] = ()
    stored: StoredRun | None = None

    @cached_property
    def rows(self) -> list[Row]:
        """`daily`, as a row for each day."""
        days = zip(*self.daily.values(), strict=True)
        return [dict(zip(self.daily, day, strict=True)) for day in days]

    @property
    def twin_key(self) -> tuple[int, int | None, int]:
        return self.cell.seed, self.cell.feed_seed, self.cell.repeat

    def can_tell(self, metric: str) -> bool:
        return any(value is not None for value in self.daily.get(metric, ()))

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(life.model for life in self.lives.values() if life.model))


@dataclass(frozen=True)
class Evidence:
    name: str
    record: StudyRecord
    trials: Sequence[Trial]
    """Every run, those yet to start and control forks included."""
    conditions: Sequence[str]
    """Without those of control forks."""
    complete_seeds: Sequence[int]
    """Seeds whose every run has finished or failed."""
    analysis: Analysis
    meltdown_threshold: float | None = None
    cost_usd: float | None = None
    db: Database | None = None
    """Open while the report is laid out, for a scenario's own sections."""

    @cached_property
    def settings(self) -> dict[str, dict[str, Any]]:
        """What shapes each condition's worlds, with their length. Nothing is known of imports."""
        stored = self.record.conditions
        return {
            name: shaping(stored[name]) | {"days": stored[name]["days"]} if name in stored else {}
            for name in self.conditions
        }

    @property
    def named_measures(self) -> list[str]:
        """What the study file names now, and what it named at first."""
        now = self.record.spec.plan.measures if self.record.spec else ()
        return list(dict.fromkeys([*self.record.first_plan.measures, *now]))

    @cached_property
    def horizon(self) -> float:
        """The days of the longest run."""
        return max((trial.days for trial in self.trials), default=0)

    def days_followed(self, trial: Trial) -> float:
        """A world that its scenario's rule ended can collapse no more, so its fate stays known."""
        if trial.status == FINISHED:
            return max(trial.days, min(trial.planned_days, self.horizon))
        return trial.days

    def measure(self, name: str, trial: Trial) -> float | None:
        """One number for a whole run, such as `collapsed` or `total actions`."""
        if name.startswith(SHARE_ENDING):
            return float(name == SHARE_ENDING + trial.outcome) if trial.outcome else None
        if name not in OF_THE_ENDING:
            return summarise(name, trial.rows, self.analysis)
        if not trial.can_tell_collapse:
            return None
        if name == COLLAPSED:
            return float(trial.collapse_day is not None)
        return self.days_followed(trial) if trial.collapse_day is None else trial.collapse_day - 1

    def differences(self, first: str, second: str, measure: str) -> dict[int, float]:
        """By seed, the second condition minus the first."""
        return differences_by_seed(self.twins(first, second), partial(self.measure, measure))

    @cached_property
    def _by_condition(self) -> dict[str, list[Trial]]:
        grouped = defaultdict(list)
        for trial in self.trials:
            grouped[trial.cell.condition].append(trial)
        return grouped

    def all_of(self, condition: str) -> list[Trial]:
        return self._by_condition[condition]

    def complete(self, condition: str) -> list[Trial]:
        seeds = set(self.complete_seeds)
        ended = (t for t in self.all_of(condition) if t.status in (FINISHED, FAILED))
        return [trial for trial in ended if trial.cell.seed in seeds]

    def finished(self, condition: str) -> list[Trial]:
        return [trial for trial in self.complete(condition) if trial.status == FINISHED]

    def twins(self, first: str, second: str) -> list[tuple[Trial, Trial]]:
        """Finished runs of two conditions that share their seed, feed seed and repeat."""
        others = {trial.twin_key: trial for trial in self.finished(second)}
        return [(t, others[t.twin_key]) for t in self.finished(first) if t.twin_key in others]


def mean_by_seed(values: Iterable[tuple[Trial, float | None]]) -> dict[int, float]:
    """Runs of one seed are not independent, so each seed counts once."""
    grouped = defaultdict(list)
    for trial, value in values:
        if value is not None:
            grouped[trial.cell.seed].append(value)
    return {seed: fmean(each) for seed, each in grouped.items()}


def differences_by_seed(
    twins: Iterable[tuple[Trial, Trial]], measure: Callable[[Trial], float | None]
) -> dict[int, float]:
    """The second of each pair minus the first."""
    measured = ((first, measure(first), measure(second)) for first, second in twins)
    return mean_by_seed((t, b - a) for t, a, b in measured if a is not None and b is not None)


def read_evidence(db: Database, study: str, plugins: Sequence[str] = ()) -> Evidence:
    """The outcomes, with what each agent did and how each planted item spread."""
    found = read_outcomes(db, study, plugins)
    runs = {trial.cell: trial.stored for trial in found.trials if trial.stored}
    items: defaultdict[Cell, dict[int, Item]] = defaultdict(dict)
    for cell, run in runs.items():
        for planted in found.record.planted.get(cell.condition, ()):
            item = items[cell][planted.number] = planted.item_in(db, run)
            control = replace(cell, condition=planted.control_of(cell.condition))
            items[control][planted.number] = replace(item, holders=())
    stood = [t.stored for t in found.trials if t.stored and not t.collapse_day]
    threshold = meltdown_threshold(db, stood)

    def detailed(trial: Trial) -> Trial:
        if (run := trial.stored) is None:
            return trial
        return replace(
            trial,
            onsets=onsets(db, run, threshold),
            lives=_lives(db, run, found.analysis.behaviours),
            spreads={n: trace_run(db, run, item) for n, item in items[trial.cell].items()},
        )

    return replace(found, trials=list(map(detailed, found.trials)), meltdown_threshold=threshold)


def read_outcomes(
    db: Database, study: str, plugins: Sequence[str] = (), *, measure: bool = True
) -> Evidence:
    """Each run's ending and daily metrics. Without `measure`, nothing is written."""
    roster = read_roster(db, study, measure=measure)
    runs = {entry.cell: entry.run for entry in roster.entries if entry.run}
    analysis = shared_analysis(runs.values(), plugins)
    days = {cell: read_metrics(db, r, plugins=plugins, measure=measure) for cell, r in runs.items()}
    endings = dict(zip(runs, endings_of(db, runs.values(), days.values(), plugins), strict=True))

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
            stored=run,
        )

    trials = [trial(entry.cell, entry.status) for entry in roster.entries]
    design = (roster.record, trials, roster.conditions, roster.complete_seeds)
    return Evidence(study, *design, analysis, None, roster.cost_usd, db)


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
