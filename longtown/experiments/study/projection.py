"""What a whole study will take, from rehearsals with no paid call or from its pilot."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from longtown.agents.prices import total_cost
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.estimate import estimate
from longtown.experiments.study.design import Design
from longtown.experiments.workers import run_jobs
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun


@dataclass(frozen=True)
class ConditionProjection:
    """For all of a condition's runs and control forks. None means unknown."""

    condition: str
    runs: int
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    worker_hours: float | None = None


@dataclass(frozen=True)
class Projection:
    basis: Literal["dry run", "pilot"]
    conditions: list[ConditionProjection]
    runs: int
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    cost_usd_per_seed: float | None
    hours: float | None
    budget: float | None
    seeds_in_budget: int | None
    """None without a budget, and if the cost is unknown or nothing."""

    def summary(self) -> dict[str, Any]:
        return asdict(self)


def from_rehearsals(design: Design, workers: int | None) -> Projection:
    configs = {name: config.model_dump(mode="json") for name, config in design.conditions.items()}
    found = {}
    for name, rehearsed in run_jobs(lambda name: estimate(configs[name]), configs, workers=workers):
        found[name] = rehearsed
        current_progress().counted("rehearsing conditions", len(found), len(configs))
    rows = []
    for name in configs:
        runs, worlds = _size(design, name)
        calls, cost = found[name].model_calls, found[name].cost_usd
        rows.append(
            ConditionProjection(
                name,
                runs,
                round(calls * worlds),
                round(found[name].prompt_tokens * worlds),
                round(found[name].completion_tokens * worlds),
                None if cost is None else cost * worlds,
            )
        )
    return _summed("dry run", design, rows, None)


def from_pilot(
    db: Database,
    design: Design,
    piloted: Mapping[str, StoredRun],
    seconds: Mapping[str, float],
    workers: int,
) -> Projection:
    """Scales up the days that were run, as if no world died early. `seconds` is for one day."""
    rows, minutes_at_endpoint = [], dict[str, float]()
    for name, run in piloted.items():
        config = design.conditions[name]
        runs, worlds = _size(design, name)
        scale = worlds * config.ticks / run.tick
        columns = ("model", "prompt_tokens", "completion_tokens", "cost_usd")
        # Tick 0 holds the probes, which do not come again each day.
        calls = list(read_rows(db, run, "model_calls", ticks=(1, run.tick), columns=columns))
        cost = total_cost(call["cost_usd"] for call in calls)
        # A call is stored under litellm's name for its model, which need not be the config's.
        labels = [*config.endpoints, *config.models]
        by_name = {model.name: model for model in map(config.of_model, labels)}
        for call in calls:
            model = by_name.get(call["model"]) or config.of_model(call["model"])
            wait = scale / model.requests_per_minute if model.requests_per_minute else 0.0
            minutes_at_endpoint[model.endpoint] = minutes_at_endpoint.get(model.endpoint, 0) + wait
        rows.append(
            ConditionProjection(
                name,
                runs,
                round(scale * len(calls)),
                round(scale * sum(call["prompt_tokens"] for call in calls)),
                round(scale * sum(call["completion_tokens"] for call in calls)),
                None if cost is None else scale * cost,
                seconds[name] * worlds * config.days / 3600 if name in seconds else None,
            )
        )
    hours = None
    if seconds.keys() >= piloted.keys():
        hours = sum(row.worker_hours or 0.0 for row in rows)
        at_once = min(workers, sum(row.runs for row in rows))
        hours = max([hours / at_once, *(minutes / 60 for minutes in minutes_at_endpoint.values())])
    return _summed("pilot", design, rows, hours)


def _size(design: Design, condition: str) -> tuple[int, float]:
    """A condition's runs, and the number of whole worlds that they come to."""
    spec = design.spec
    config = design.conditions[condition]
    forks = design.controls(condition)
    replayed = sum(max(0.0, 1 - (item.tick - 1) / config.ticks) for item in forks)
    runs = len(spec.seeds) * len(spec.feed_seeds or [None]) * spec.repeats
    return runs * (1 + len(forks)), runs * (1 + replayed)


def _summed(
    basis: Literal["dry run", "pilot"],
    design: Design,
    rows: list[ConditionProjection],
    hours: float | None,
) -> Projection:
    cost, budget = total_cost(row.cost_usd for row in rows), design.spec.budget
    per_seed = None if cost is None else cost / len(design.spec.seeds)
    return Projection(
        basis,
        rows,
        sum(row.runs for row in rows),
        sum(row.model_calls for row in rows),
        sum(row.prompt_tokens for row in rows),
        sum(row.completion_tokens for row in rows),
        cost,
        per_seed,
        hours,
        budget,
        int(budget // per_seed) if budget is not None and per_seed else None,
    )
