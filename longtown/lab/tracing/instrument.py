"""`longtown.trace`."""

import os
from collections import Counter
from dataclasses import dataclass, replace

from longtown.agents.deciders import require_prices
from longtown.agents.settings import STAND_INS
from longtown.errors import BadInput
from longtown.lab.progress import current_progress
from longtown.lab.reporting.text import slug
from longtown.lab.runs.configs import scenario_of
from longtown.lab.spread import Passage, trace_run
from longtown.lab.study.planted import Planted, planted_in
from longtown.lab.tracing.chains import cut_off, first_tellings, told_others
from longtown.lab.tracing.removal import Fork, Forker, Removal, compare
from longtown.lab.trials.campaign import kind_of_agents, report_folder
from longtown.lab.workers import run_jobs
from longtown.store.database import Database, Location
from longtown.store.reads import models_at
from longtown.store.runs import StoredRun, get_run

MOST_FORKS = 1000
_FREE_REMOVALS = 3


@dataclass(frozen=True)
class Teller:
    agent: str
    tellings: int  # Each hearer of each telling counts once.
    told_first: int
    cut_off: int  # Others whom no recorded chain reaches without this one.


@dataclass(frozen=True)
class Trace:
    run: str
    agents: str  # "scripted agents", or the like.
    text: str
    tick: int
    population: int
    first_holders: list[str]
    stages: dict[str, dict[str, int]]  # The tick at which each agent first saw it, stored it, ...
    chain: list[Passage]  # How each of the others first came by it.
    tellers: list[Teller]
    removals: list[Removal]
    report: str | None = None


def trace(
    run: str,
    *,
    item: int | None = None,
    removals: int | None = None,
    repeats: int = 5,
    budget: float | None = None,
    report: bool | str | os.PathLike[str] = True,
    db: Location = None,
    workers: int | None = None,
) -> Trace:
    """Follow what a shock planted in a run, and fork it without each of the main tellers.

    `item` is the shock's number, from 1. Each of `removals` tellers is left out once under the
    run's own seed and under `repeats` new ones. Unset, it is 3, or 0 where forks would cost money.
    """
    for name, count in (("removals", removals or 0), ("repeats", repeats)):
        if not 0 <= count <= MOST_FORKS:
            raise BadInput(f"{name} is {count}: give a number from 0 to {MOST_FORKS}.")
    with Database(db) as database:
        stored = get_run(database, run)
        config = scenario_of(stored, budget=budget).config
        planted = _chosen(stored, planted_in(config), item)
        followed = planted.item_in(database, stored)
        spread = trace_run(database, stored, followed)
        cast = models_at(database, stored, stored.tick)
        where = database.path.resolve() if database.path else database.location
    if budget is not None:
        require_prices(config, set(cast.values()))
    folder = report_folder(report, f"trace-{slug(run)}")
    routes = {config.of_model(model).route for model in cast.values()}
    paid = not routes <= set(STAND_INS)
    if removals is None:
        removals = 0 if paid else _FREE_REMOVALS

    chain = first_tellings(spread)
    firsts = Counter(passage.passer for passage in chain)
    tellers = [
        Teller(agent, tellings, firsts[agent], cut_off(spread, agent))
        for agent, tellings in Counter(passage.passer for passage in spread.passages).items()
    ]
    tellers.sort(key=lambda each: (-each.cut_off, -each.told_first, -each.tellings))
    tested = tellers[:removals]
    jobs = [Fork(each.agent, repeat) for each in tested for repeat in range(repeats + 1)]
    jobs += [Fork(None, repeat + 1) for repeat in range(repeats) if tested]
    forks = {}
    for job, result in run_jobs(Forker(where, run, planted, budget, paid), jobs, workers=workers):
        forks[job] = result
        current_progress().counted("forks", len(forks), len(jobs))

    found = Trace(
        run,
        kind_of_agents(routes),
        followed.text,
        planted.tick,
        len(cast),
        list(spread.first_holders),
        spread.first_ticks,
        chain,
        tellers,
        [
            compare(t.agent, told_others(spread, t.agent) - t.cut_off, spread, forks, repeats)
            for t in tested
        ],
    )
    if folder is None:
        return found
    from longtown.lab.tracing.report import write_report

    return replace(found, report=str(write_report(found, config.clock, folder)))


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
