"""`longtown.trace_belief` and `longtown.estimate_trace`."""

from dataclasses import replace

from longtown.experiments.budget import SharedBudget
from longtown.experiments.estimate import Planned, RunsEstimate, estimate_runs, recorded
from longtown.experiments.played_by import played_by
from longtown.experiments.runner import Batch, Demand, location_for_workers
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.short_runs import Usage
from longtown.experiments.spread import first_tellings
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
from longtown.scenarios.town.tracing.plan import Forker, Trace, compare, plan_trace
from longtown.store.database import Location
from longtown.store.reads import models_at


def trace_belief(
    run: str | Run,
    *,
    item: int | None = None,
    removals: int | None = None,
    seeds: int = 5,
    budget: float | None = None,
    report: bool | StrPath = True,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> Trace:
    """Follow what a shock planted in a run, and fork it without each of the main tellers.

    `item` is the shock's number, from 1. Each of `removals` tellers is left out once under the
    run's own seed and under `seeds` new ones. Unset, it is 3, or 0 where forks would cost money.
    """
    with opened(run, db) as (database, stored):
        plan = plan_trace(database, stored, item, removals, seeds, budget)
        population = len(models_at(database, stored, stored.tick))
        where = location_for_workers(database, scheduler)
    folder = report_folder(report, f"trace-{stored.name}")
    config, spread = plan.config, plan.spread
    forker = Forker(stored, plan.planted, budget)
    shared = SharedBudget(budget, f"runs {forker.family}")
    batch = Batch(where, shared, workers, scheduler, Demand.of([config]))
    forks = dict(zip(plan.forks, batch.all("forks", forker.play, plan.forks), strict=True))

    found = Trace(
        stored.name,
        plan.text,
        plan.planted.tick,
        population,
        list(spread.first_holders),
        {stage.replace(" ", "_"): ticks for stage, ticks in spread.first_ticks.items()},
        first_tellings(spread),
        plan.tellers,
        [compare(agent, spread, forks, seeds) for agent in plan.tested],
        played_by=played_by(config.of_model(model).player for model in plan.cast),
        **sum((forked.usage for forked in forks.values()), Usage()).totals(),
    )
    if folder is None:
        return found
    from longtown.scenarios.town.tracing.report import write_report

    return replace(found, report=write_report(found, config.clock, folder))


def estimate_trace(
    run: str | Run,
    *,
    item: int | None = None,
    removals: int | None = None,
    seeds: int = 5,
    db: Location = None,
) -> RunsEstimate:
    """Estimate the calls, tokens and cost of `trace_belief`. It pays and stores nothing.

    Each fork is taken to ask as much as the run itself did from the planting on.
    """
    with opened(run, db) as (database, stored):
        plan = plan_trace(database, stored, item, removals, seeds, None)
        models = [plan.config.of_model(label) for label in plan.called]
        calls = recorded(database, stored, (plan.planted.tick, stored.tick), models)
    return estimate_runs(stored.name, [Planned(calls, len(plan.forks))])
