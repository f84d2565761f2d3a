"""`longtown.trace_belief`."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

from longtown.agents.deciders import require_prices
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.files import StrPath
from longtown.lab.batch import location_for_workers
from longtown.lab.played_by import played_by
from longtown.lab.progress import current_progress
from longtown.lab.reporting.folder import report_folder
from longtown.lab.runs.configs import scenario_of
from longtown.lab.runs.handle import Run, opened
from longtown.lab.short_runs.results import ShortRunsResult, Usage
from longtown.lab.spread import Passage, Spread, trace_run
from longtown.lab.study.planted import Planted, planted_in
from longtown.lab.tracing.chains import cut_off, first_tellings
from longtown.lab.tracing.removal import Fork, Forker, Removal, compare
from longtown.lab.workers import run_jobs
from longtown.store.database import Location
from longtown.store.reads import models_at
from longtown.store.runs import StoredRun

MOST_FORKS = 1000
_FREE_REMOVALS = 3


@dataclass(frozen=True)
class Teller:
    agent: str
    tellings: int  # Each hearer of each telling counts once.
    told_first: int
    cut_off: int  # Others whom no recorded chain reaches without this one.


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
    require_extra("lab", "scipy")
    for name, count in (("removals", removals or 0), ("seeds", seeds)):
        if not 0 <= count <= MOST_FORKS:
            raise BadInput(f"{name} is {count}: give a number from 0 to {MOST_FORKS}.")
    with opened(run, db) as (database, stored):
        scenario = scenario_of(stored, budget=budget)
        config = scenario.config
        planted = _chosen(stored, planted_in(config), item)
        followed = planted.item_in(database, stored)
        spread = trace_run(database, stored, followed)
        population = len(models_at(database, stored, stored.tick))
        born = models_at(database, stored, planted.tick - 1)
        where = location_for_workers(database, scheduler)
    folder = report_folder(report, f"trace-{stored.name}")
    # A fork also pays for a model that a shock has since replaced, and for embeddings.
    simulation = Simulation(scenario)
    cast, called = simulation.seating.models(), simulation.models_called
    if budget is not None:
        require_prices(config, called)
    if removals is None:
        removals = _FREE_REMOVALS if all(config.of_model(m).stands_in for m in called) else 0

    tellers = _tellers(spread)
    tested = [teller.agent for teller in tellers if teller.agent in born][:removals]
    jobs = [Fork(agent, repeat) for agent in tested for repeat in range(seeds + 1)]
    jobs += [Fork(None, repeat + 1) for repeat in range(seeds) if tested]
    forker, forks = Forker(where, stored.name, planted, budget), {}
    for job, forked in run_jobs(forker, jobs, workers=workers, scheduler=scheduler):
        forks[job] = forked
        current_progress().counted("forks", len(forks), len(jobs))

    found = Trace(
        stored.name,
        followed.text,
        planted.tick,
        population,
        list(spread.first_holders),
        {stage.replace(" ", "_"): ticks for stage, ticks in spread.first_ticks.items()},
        first_tellings(spread),
        tellers,
        [compare(agent, spread, forks, seeds) for agent in tested],
        played_by=played_by(config.of_model(model).route for model in cast),
        **asdict(sum((forked.usage for forked in forks.values()), Usage())),
    )
    if folder is None:
        return found
    from longtown.lab.tracing.report import write_report

    return replace(found, report=write_report(found, config.clock, folder))


def _tellers(spread: Spread) -> list[Teller]:
    """Those whom the spread leans on most come first."""
    firsts = Counter(passage.passer for passage in first_tellings(spread))
    tellers = [
        Teller(agent, tellings, firsts[agent], cut_off(spread, agent))
        for agent, tellings in Counter(passage.passer for passage in spread.passages).items()
    ]
    return sorted(tellers, key=lambda each: (-each.cut_off, -each.told_first, -each.tellings))


def _chosen(run: StoredRun, planted: list[Planted], number: int | None) -> Planted:
    if not planted:
        raise BadInput(
            f"Nothing was planted in '{run.name}'. Run or fork a town with a rumour shock."
        )
    found = [each for each in planted if number in (None, each.number)]
    if len(found) != 1:
        options = ", ".join(f"{each.number} ({each.kind})" for each in planted)
        raise BadInput(f"Say with --item which of the run's shocks to follow: {options}.")
    if found[0].tick > run.tick:
        raise BadInput(f"'{run.name}' stopped before that was planted. Resume it with more --days.")
    return found[0]
