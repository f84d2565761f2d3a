"""Checking a command's models once, then running its jobs on workers under one budget."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

from longtown.agents.deciders import check_model_name, require_prices
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.experiments.batch import location_for_workers
from longtown.experiments.pauses import pausing_the_command
from longtown.experiments.played_by import played_by
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.execution import create
from longtown.experiments.short_runs.results import Usage
from longtown.experiments.short_runs.runners import MemoryRunner, Runner, StoredRunner, budget_under
from longtown.experiments.short_runs.settings import ShortRunSettings
from longtown.experiments.workers import run_jobs
from longtown.store.database import Database, Location
from longtown.store.runs import find_run

Job = TypeVar("Job")
Result = TypeVar("Result")
Config = dict[str, Any]


def check_models(settings: ShortRunSettings, configs: Iterable[Config]) -> dict[str, Config]:
    """Fail on a wrong name or a missing price, with no call. Returns a config for each model."""
    shared = settings.for_each_run()
    found: dict[str, Config] = {}
    for config in configs:
        simulation = Simulation(build_scenario(read_config(shared | config)))
        for model in simulation.seating.models():
            simulation.deciders.get(model)
            found.setdefault(model, config)
    for model in found:
        check_model_name(settings.model_copy(update={"models": dict.fromkeys(found, 1)}), model)
    if settings.budget is not None:
        require_prices(settings, found)
    models = [settings.of_model(model) for model in found]
    counted = settings.budget is not None and any(model.route == "mock" for model in models)
    if settings.record is False and (counted or not all(model.stands_in for model in models)):
        raise BadInput("Runs that cost money are always recorded. Leave out --no-record.")
    return found


class Launcher:
    """Making one checks every model in `configs`, and probes each real one once."""

    def __init__(
        self,
        settings: ShortRunSettings,
        configs: Iterable[Config],
        db: Location,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        require_extra("lab", "scipy")
        self._settings, self._db = settings, db
        self._workers, self._scheduler = workers, scheduler
        self._models = check_models(settings, configs)
        self._usage = Usage()
        self._probed: dict[str, Any] = {}
        real = [job for job in self._models.items() if not settings.of_model(job[0]).stands_in]
        if real:
            probe = partial(_probe, settings, self._location())
            # On a cluster it is the workers that have the keys.
            probes = run_jobs(probe, real, workers=workers if scheduler else 1, scheduler=scheduler)
            for (model, _), (table, usage) in probes:
                self._probed[model] = table
                self._usage += usage

    def totals(self) -> dict[str, Any]:
        """The fields that every `ShortRunsResult` has."""
        routes = (self._settings.of_model(model).route for model in self._models)
        return {"played_by": played_by(routes), **asdict(self._usage)}

    def run(
        self,
        stage: str,
        function: Callable[[Runner, Job], Result],
        jobs: Mapping[str, Job],
        samples: Collection[str] = (),
    ) -> list[Result]:
        """The results in the jobs' order. A job's label becomes part of its runs' names.

        Where scripted agents need no record, the jobs labelled `samples` are still stored, for
        reports to link to, unless recording is off.
        """
        settings, probed = self._settings, self._probed
        scripted = all(settings.of_model(model).route == "scripted" for model in self._models)
        stored: Collection[str] = () if settings.record is False else jobs
        if scripted and settings.record is None:
            stored = samples
        location = self._location() if stored else None

        def work(task: tuple[str, Job, Location]) -> tuple[Result, Usage]:
            label, job, where = task
            with _runner(settings, probed, where, label) as runner:
                return function(runner, job), runner.usage

        tasks = ((label, job, location if label in stored else None) for label, job in jobs.items())
        results = {}
        for (label, _, _), (result, usage) in run_jobs(
            work, tasks, workers=self._workers, scheduler=self._scheduler
        ):
            results[label] = result
            self._usage += usage
            current_progress().counted(stage, len(results), len(jobs))
        return [results[label] for label in jobs]

    def _location(self) -> Location:
        with Database(self._db, create=True) as db:
            return location_for_workers(db, self._scheduler)


def _probe(
    settings: ShortRunSettings, where: Location, job: tuple[str, Config]
) -> tuple[dict[str, Any], Usage]:
    """The probe is kept as a run that never starts, so it is paid once and stays settled."""
    model, config = job
    alone = {"scenario": config["scenario"], "models": {model: 1}}
    name = settings.run_name(f"probe {model}", alone)
    with Database(where) as db, pausing_the_command():
        if not (run := find_run(db, name)):
            budget_under(settings.name, settings.budget).check(db)
            own = {"endpoints": {model: settings.table_of(model).model_dump(mode="json")}}
            run = create(
                db,
                read_config(settings.for_each_run() | config | alone | own),
                name,
                account=f"runs {settings.name}",
            )
    table = run.config["endpoints"][model]
    return {key: table[key] for key in ("tool_mode", "max_tokens")}, replace(Usage.of(run), runs=0)


@contextmanager
def _runner(
    settings: ShortRunSettings, probed: dict[str, Any], where: Location, label: str
) -> Iterator[Runner]:
    if where is None:
        yield MemoryRunner(settings.for_each_run())
    else:
        with Database(where) as db:
            yield StoredRunner(db, label, settings, probed)
