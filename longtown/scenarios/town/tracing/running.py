"""`longtown.trace_belief` and `longtown.estimate_trace`."""

from dataclasses import asdict, dataclass, replace

from longtown.experiments.batch import location_for_workers
from longtown.experiments.played_by import played_by
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.bills import priced_calls
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.short_runs.estimate import ShortRunsEstimate, summed
from longtown.experiments.short_runs.results import ShortRunsResult, Usage
from longtown.experiments.spread import Passage
from longtown.experiments.workers import run_jobs
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
from longtown.scenarios.town.tracing.chains import first_tellings
from longtown.scenarios.town.tracing.plan import Teller, plan_trace
from longtown.scenarios.town.tracing.removal import Forker, Removal, compare
from longtown.store.database import Location
from longtown.store.reads import models_at


@dataclass(frozen=True)
class Trace(ShortRunsResult):
    """Its runs, calls and cost are those of the forks."""

    run: str
    text: str
    tick: int
    population: int
    first_holders: list[str]
    stages: dict[str, dict[str, int]]  # The tick at which each agent first saw it, stored it, ...
    chain: list[Passage]  # How each of the others first came by it.
    tellers: list[Teller]
    removals: list[Removal]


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
    forker, forks = Forker(where, stored.name, plan.planted, budget), {}
    for job, forked in run_jobs(forker, plan.forks, workers=workers, scheduler=scheduler):
        forks[job] = forked
        current_progress().counted("forks", len(forks), len(plan.forks))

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
        played_by=played_by(config.of_model(model).route for model in plan.cast),
        **asdict(sum((forked.usage for forked in forks.values()), Usage())),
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
) -> ShortRunsEstimate:
    """Estimate the calls, tokens and cost of `trace_belief`. It pays and stores nothing.

    Each fork is taken to ask as much as the run itself did from the planting on.
    """
    with opened(run, db) as (database, stored):
        plan = plan_trace(database, stored, item, removals, seeds, None)
        models = [plan.config.of_model(label) for label in plan.called]
        calls = priced_calls(database, stored, (plan.planted.tick, stored.tick), models)
    forks = len(plan.forks)
    return summed(stored.name, forks, [(call, forks) for call in calls if forks])
