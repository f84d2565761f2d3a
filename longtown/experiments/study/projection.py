"""What a whole study will take, from rehearsals with no paid call or from its pilot."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from longtown.experiments.estimate import (
    Planned,
    Totals,
    estimate_runs,
    recorded,
    rehearsed,
    totals_of,
)
from longtown.experiments.study.design import Design
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun


@dataclass(frozen=True)
class ConditionProjection(Totals):
    """For all of a condition's runs and control forks. None means unknown."""

    condition: str
    runs: int
    worker_hours: float | None = None


@dataclass(frozen=True)
class Projection(Totals):
    basis: Literal["dry run", "pilot"]
    conditions: list[ConditionProjection]
    runs: int
    cost_usd_per_seed: float | None
    hours: float | None
    budget: float | None
    seeds_in_budget: int | None
    """None without a budget, and if the cost is unknown or nothing."""


def from_rehearsals(design: Design, workers: int | None) -> Projection:
    plan = rehearsed((_planned(design, name) for name in design.conditions), workers)
    return _projection("dry run", design, plan, {}, None)


def from_pilot(
    db: Database,
    design: Design,
    piloted: Mapping[str, StoredRun],
    seconds: Mapping[str, float],
    at_once: int,
) -> Projection:
    """Scales up the days that were run, as if no world died early. `seconds` is for one day."""
    plan, hours, at_endpoint = [], {}, defaultdict[str, float](float)
    for name, config in design.conditions.items():
        run, whole = piloted[name], _planned(design, name)
        # Tick 0 holds the probes, which do not come again each day.
        ticks, share = (1, run.tick), whole.share * config.ticks / run.tick
        models = {model.name: model for model in map(config.of_model, config.labels())}
        plan.append(Planned(recorded(db, run, ticks, models.values()), whole.runs, share))
        for call in read_rows(db, run, "model_calls", ticks=ticks, columns=("model", "latency_ms")):
            model = models.get(call["model"]) or config.of_model(call["model"])
            spacing = 60 / model.requests_per_minute if model.requests_per_minute else 0
            wait = max(spacing, call["latency_ms"] / 1000 / (model.concurrency or math.inf))
            at_endpoint[model.endpoint] += whole.runs * share * wait / 3600
        if name in seconds:
            hours[name] = seconds[name] * whole.runs * whole.share * config.days / 3600
    shared = sum(hours.values()) / min(at_once, sum(each.runs for each in plan))
    in_all = max([shared, *at_endpoint.values()]) if len(hours) == len(plan) else None
    return _projection("pilot", design, plan, hours, in_all)


def _planned(design: Design, condition: str) -> Planned:
    spec, config, forks = design.spec, design.conditions[condition], design.controls(condition)
    replayed = sum(max(0.0, 1 - (item.tick - 1) / config.ticks) for item in forks)
    runs = len(spec.seeds) * len(spec.feed_seeds or [None]) * spec.repeats
    return Planned(config, runs * (1 + len(forks)), (1 + replayed) / (1 + len(forks)))


def _projection(
    basis: Literal["dry run", "pilot"],
    design: Design,
    plan: Sequence[Planned],
    worker_hours: Mapping[str, float],
    hours: float | None,
) -> Projection:
    rows = []
    for name, own in zip(design.conditions, plan, strict=True):
        totals = totals_of([(estimate_runs(name, [own]), 1)])
        rows.append(ConditionProjection(*totals, name, own.runs, worker_hours.get(name)))
    whole, budget = estimate_runs(design.spec.name, plan), design.spec.budget
    per_seed = whole.cost_usd_cached and whole.cost_usd_cached / len(design.spec.seeds)
    seeds = int(budget // per_seed) if budget is not None and per_seed else None
    return Projection(
        *totals_of([(whole, 1)]), basis, rows, whole.runs, per_seed, hours, budget, seeds
    )
