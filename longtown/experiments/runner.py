"""The runner. Studies, blame, cross-play and the rest say which runs they want; it plays them.

Asking again for a run only resumes or reads it, which is all that surviving a killed worker or a
repeated command takes.
"""

import asyncio
import itertools
import math
import re
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from longtown.agents.concurrency import MOST
from longtown.agents.deciders import require_prices
from longtown.agents.limits import FIRST_REQUESTS, RateLimiter, rank
from longtown.agents.probe import SETTLED
from longtown.agents.settings import ACCESS, ACCESS_OF_ENDPOINT
from longtown.engine.config import RunConfig
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.shocks import check_shocks
from longtown.engine.simulation import Simulation
from longtown.engine.startup import check_alarm_shocks
from longtown.errors import BadInput, Paused
from longtown.experiments.budget import SharedBudget, add_resume_hint
from longtown.experiments.pools import Job, Result, WorkerLost, local_cores
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.execution import Limits, advance, create
from longtown.experiments.runs.forks import branch
from longtown.experiments.sampling import sample_of
from longtown.experiments.workers import run_jobs, stop_if_abandoned
from longtown.store.database import Database
from longtown.store.inputs import pauses_under
from longtown.store.leases import SharedLeases, leases_held
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, find_run, get_run
from longtown.world.clock import Clock

Shocks = Sequence[Mapping[str, Any]]

# What a stored run takes from the config that is wanted now. None of it shapes a world.
_UPDATED = ("days", "budget", "warning", "plugins", *ACCESS)
# Waiting worlds are cheap, but each takes memory and a lock file.
_MOST_WORLDS, _MOST_AGENTS = 256, 10_000
# Each process takes seconds to load litellm, so one plays as many agents as its core can serve.
_AGENTS_PER_PROCESS = 1000
_SPARE_WORLDS = 8
_THIS_MACHINE = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")


@dataclass(frozen=True)
class Fork:
    parent: str
    tick: int  # The last that it shares with its parent.
    shocks: Shocks = ()
    inherited: Shocks | None = None  # In place of the parent's own shocks.


@dataclass(frozen=True)
class WantedRun:
    """`config` is whole, and makes a new run.

    A fork, or a run that is stored already, takes from it only its length, its own budget and
    alarm, and how its models are reached.
    """

    name: str
    config: dict[str, Any] = field(repr=False)
    fork: Fork | None = None
    probe: bool = False  # Try its models first. Many runs need only one of them to.


def config_for_fork(parent: StoredRun, last_tick: int, budget: float | None) -> dict[str, Any]:
    """Neither the parent's own cap nor its alarm may stop a fork half way."""
    own: dict[str, Any] = {
        "days": last_tick / parent.ticks_per_day,
        "budget": budget,
        "warning": {},
    }
    return parent.config | own


class Runner:
    """The worlds on one event loop share it, and so its connections and its queue for endpoints."""

    def __init__(self, batch: "Batch") -> None:
        self._batch, self._budget = batch, batch.budget
        self.users, self.ranks = 0, itertools.count()

    @cached_property
    def db(self) -> Database:
        return Database(self._batch.location)

    async def find_or_create(self, wanted: WantedRun) -> StoredRun:
        db, name, account = self.db, wanted.name, self._budget.account
        if run := find_run(db, name):
            return run
        if fork := wanted.fork:
            parent = _updated(get_run(db, fork.parent), wanted.config)
            return await branch(
                *(db, parent, min(fork.tick, parent.tick), name, fork.shocks),
                inherited=fork.inherited,
                probe=wanted.probe,
                account=account,
            )
        config = read_config(wanted.config)
        return await create(db, config, name, wanted.probe, self._admit, account)

    async def play(
        self, wanted: WantedRun, stop: Callable[[TickRecord], str | None] | None = None
    ) -> StoredRun:
        """To its length, or until `stop` gives a reason. Raises `Paused` if it cannot go on."""
        run = await self.find_or_create(wanted)
        if is_done(run, wanted.config["days"]):
            return run

        def after_tick(record: TickRecord) -> str | None:
            stop_if_abandoned()
            return stop(record) if stop else None

        limits = Limits(after_tick, self._admit, self._limiter, self._batch.passed)
        return await advance(self.db, _updated(run, wanted.config), limits=limits)

    def close(self) -> None:
        if "_leases" in vars(self):
            self._leases.close()
        if "db" in vars(self):
            self.db.close()

    @cached_property
    def _leases(self) -> SharedLeases:
        return SharedLeases(self.db)

    @cached_property
    def _limiter(self) -> RateLimiter:
        gate = self._budget.gate(self.db, self._leases)
        # Each process finds an endpoint's limit for itself, so several must begin more gently.
        is_alone = self._batch.workers == 1 and not self._batch.scheduler
        return RateLimiter(self._leases, gate, FIRST_REQUESTS // (1 if is_alone else 2))

    def _admit(self) -> None:
        stop_if_abandoned()
        self._budget.check(self.db)


_runners: dict[tuple[asyncio.AbstractEventLoop, "Batch"], Runner] = {}


@dataclass(frozen=True)
class Demand:
    """What some configs ask of endpoints."""

    endpoints: tuple[str, ...] = ()
    worlds: int = 1  # The most that can usefully wait at once.
    per_process: int | None = None  # None if they need every core, or may crash their process.

    @classmethod
    def of(cls, configs: Iterable[RunConfig]) -> "Demand":
        """Enough worlds to keep each endpoint busy, if a quarter of their agents wait for it."""
        needed: dict[str, int] = {}
        agents, only_wait = 1, True
        for config in configs:
            models = [
                model for model in map(config.of_model, config.labels()) if model.has_endpoint
            ]
            agents = max(agents, config.agents)
            plays = any(model.label in config.models and not model.agent for model in models)
            only_wait &= plays and not config.plugins
            for model in models:
                worlds = math.ceil((model.concurrency or MOST) / max(1, config.agents / 4))
                needed[model.endpoint] = max(worlds, needed.get(model.endpoint, 0))
        worlds = max(1, min(_MOST_WORLDS, _MOST_AGENTS // agents, sum(needed.values())))
        per_process = max(1, _AGENTS_PER_PROCESS // agents) if only_wait and needed else None
        return cls(tuple(needed), worlds, per_process)

    def worlds_fed(self, db: Database) -> int:
        """More would only lengthen the queues, and keep the first seeds from finishing first."""
        return min(self.worlds, 2 * leases_held(db, self.endpoints) + _SPARE_WORLDS)


@dataclass(frozen=True)
class Batch:
    """What the runs of one command share."""

    location: str = field(repr=False)
    budget: SharedBudget
    workers: int | None = None
    scheduler: str | None = None
    demand: Demand = Demand()
    passed: frozenset[str] = frozenset()

    @contextmanager
    def runner(self) -> Iterator[Runner]:
        """For use in a coroutine."""
        key = (asyncio.get_running_loop(), self)
        runner = _runners.setdefault(key, Runner(self))
        runner.users += 1
        try:
            yield runner
        finally:
            runner.users -= 1
            if not runner.users:
                _runners.pop(key).close()

    def each(
        self,
        function: Callable[[Runner, Job], Awaitable[Result]],
        jobs: Iterable[Job | None],
        on_lost: Callable[[Job, WorkerLost], Result] | None = None,
    ) -> Generator[tuple[Job, Result], None, None]:
        """Each job with its result as it ends, as `run_jobs` gives them.

        What has paused one run of an earlier command pauses none of them again.
        """
        with Database(self.location) if self.location else nullcontext() as db:
            passed = pauses_under(db, self.budget.account) if db else frozenset()
            yield from run_jobs(
                partial(replace(self, passed=passed)._carry_out, function),
                jobs,
                workers=self.workers,
                scheduler=self.scheduler,
                at_once=partial(self.demand.worlds_fed, db) if db and self.demand.endpoints else 1,
                on_lost=on_lost,
            )

    def all(
        self, stage: str, function: Callable[[Runner, Job], Awaitable[Result]], jobs: Sequence[Job]
    ) -> list[Result]:
        """The results in the jobs' order. A pause says that repeating the command goes on."""
        results: dict[int, Result] = {}
        try:
            for (place, _), result in self.for_jobs(len(jobs)).each(
                lambda runner, job: function(runner, job[1]), enumerate(jobs)
            ):
                results[place] = result
                current_progress().counted(stage, len(results), len(jobs))
        except Paused as pause:
            raise add_resume_hint(pause) from None
        return [results[place] for place in range(len(jobs))]

    def for_probes(self) -> "Batch":
        """One at a time and here; but on a cluster it is the workers that have the keys."""
        return self if self.scheduler else replace(self, workers=1, demand=Demand())

    def for_jobs(self, count: int) -> "Batch":
        """With no more processes than so many waiting worlds need, unless the user chose."""
        if self.workers or self.scheduler or not self.demand.per_process:
            return self
        needed = math.ceil(min(count, self.demand.worlds) / self.demand.per_process)
        return replace(self, workers=max(1, min(needed, local_cores())))

    async def _carry_out(
        self, function: Callable[[Runner, Job], Awaitable[Result]], job: Job
    ) -> Result:
        with self.runner() as runner:
            # Jobs begin in the order in which they were asked for, and the earliest go first.
            rank.set(next(runner.ranks))
            return await function(runner, job)


def check_config(config: RunConfig, budget: float | None) -> list[str]:
    """Fail on what would stop its runs, with no call made. Returns the models that play."""
    sample = sample_of(config)
    simulation = Simulation(build_scenario(sample.config))
    check_shocks(simulation.shocks, simulation.world)
    simulation.check_agents()
    check_alarm_shocks(simulation, budgeted=budget is not None)
    for model in sample.models:
        simulation.deciders.get(model)
    if budget is not None:
        require_prices(config, simulation.models_called)
    return sample.models


def worlds_at_once(configs: Iterable[RunConfig]) -> int:
    return Demand.of(configs).worlds


def location_for_workers(db: Database, scheduler: str | None = None) -> str:
    """One that holds in any folder. A database that the scheduler's workers lack is refused."""
    if scheduler and db.path and not _THIS_MACHINE.fullmatch(scheduler):
        raise BadInput(
            "Workers on other machines cannot share a SQLite file. With --scheduler, pass "
            "--db postgresql://USER@HOST/NAME."
        )
    return db.full_location


def is_done(run: StoredRun | None, days: float) -> bool:
    """Also if it was resumed by hand, and has gone past that length."""
    if run is None:
        return False
    ticks = max(1, Clock(24 * 60 // run.ticks_per_day).ticks_in(days))
    return run.tick > ticks or (run.status == "finished" and run.planned_ticks >= ticks)


def settled_by(probed: StoredRun) -> dict[str, Any]:
    """What a run's probes found, as settings for the other runs of the same models."""
    tables = probed.config["endpoints"].items()
    return {"endpoints": {name: {key: table.get(key) for key in SETTLED} for name, table in tables}}


def _updated(run: StoredRun, now: Mapping[str, Any]) -> StoredRun:
    """An address, key, limit or price that the config no longer has is unset."""
    tables = now["endpoints"]
    endpoints = tables | {
        model: table | {key: tables.get(model, {}).get(key) for key in ACCESS_OF_ENDPOINT}
        for model, table in run.config["endpoints"].items()
    }
    updated = {key: now[key] for key in _UPDATED if key in now}
    return replace(run, config=run.config | updated | {"endpoints": endpoints})
