"""Running an instrument's jobs on workers, under one budget and one set of endpoint limits."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from longtown.agents.deciders import require_prices
from longtown.agents.settings import STAND_INS
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.lab.progress import current_progress
from longtown.lab.runs.advancing import create
from longtown.lab.trials.bench import Bench, MemoryBench, StoredBench, Usage, limits_under, run_name
from longtown.lab.trials.settings import TrialSettings
from longtown.lab.workers import run_jobs
from longtown.scenarios.registry import build_scenario, read_config
from longtown.store.database import Database, Location
from longtown.store.runs import find_run
from longtown.world.text import digest

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Plan:
    name: str
    most_runs: int
    most_decisions: int  # Each is one model call, or more if a reply cannot be used.


@dataclass
class Campaign:
    settings: TrialSettings
    db: Location = None
    workers: int | None = None
    scheduler: str | None = None
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    _routes: set[str] = field(default_factory=set)
    _settled: dict[str, Any] = field(default_factory=dict)

    @property
    def kind_of_agents(self) -> str:
        return kind_of_agents(self._routes)

    @property
    def recorded(self) -> bool:
        wanted = self.settings.record
        return self._routes != {"scripted"} if wanted is None else wanted

    def check(self, configs: Sequence[dict[str, Any]]) -> None:
        """Before any job: fail on a wrong name, price, key or address, probing each model once."""
        settings, shared = self.settings, self.settings.for_each_run()
        real: dict[str, dict[str, Any]] = {}
        for config in configs:
            simulation = Simulation(build_scenario(read_config(shared | config)))
            for model in simulation.seating.models():
                simulation.deciders.get(model)
                self._routes.add(route := settings.of_model(model).route)
                if route not in STAND_INS:
                    real.setdefault(model, config)
            if settings.budget is not None:
                require_prices(settings, simulation.seating.models())
        if not self.recorded and (real or (settings.budget is not None and "mock" in self._routes)):
            raise BadInput("Runs that cost money are always recorded. Leave out --no-record.")
        if real:
            with self._database() as db:
                tables = {m: self._probe(db, m, shared | config) for m, config in real.items()}
            self._settled = {"endpoints": tables}

    def run(
        self,
        stage: str,
        function: Callable[[Bench, Job], Result],
        jobs: Mapping[str, Job],
        samples: Collection[str] = (),
    ) -> list[Result]:
        """The results in the jobs' order. A job's label becomes part of its runs' names.

        Where not every job's runs are stored, those labelled `samples` still are, for reports to
        link to, unless recording is off.
        """
        paid = not self._routes <= set(STAND_INS)
        everything, where = self.recorded, None
        if everything or (samples and self.settings.record is None):
            with self._database() as db:
                where = db.path.resolve() if db.path else db.location
        bench_for = partial(_bench, self.settings, self._settled, paid)

        def work(labelled: tuple[str, Job]) -> tuple[Result, Usage]:
            label, job = labelled
            with bench_for(where if everything or label in samples else None, label) as bench:
                return function(bench, job), bench.usage

        results = {}
        done = run_jobs(work, jobs.items(), workers=self.workers, scheduler=self.scheduler)
        for (label, _), (result, usage) in done:
            results[label] = result
            self.usage += usage
            current_progress().counted(stage, len(results), len(jobs))
        return [results[label] for label in jobs]

    def _database(self) -> Database:
        db = Database(self.db, create=True)
        if self.scheduler and db.path:
            db.close()
            raise BadInput("A cluster's workers need PostgreSQL. Give its URL as --db.")
        return db

    def _probe(self, db: Database, model: str, config: dict[str, Any]) -> dict[str, Any]:
        """The probe is kept as a run that never starts, so it is paid once and stays settled."""
        alone = config | {"models": {model: config["agents"]}}
        name = run_name(_stem(self.settings.name, f"probe {model}"), alone)
        run = find_run(db, name) or create(db, read_config(alone), name)
        self.usage += Usage(0, run.model_calls or 0, run.cost_usd)
        return {key: run.config["endpoints"][model][key] for key in ("tool_mode", "max_tokens")}


@contextmanager
def _bench(
    settings: TrialSettings, settled: dict[str, Any], paid: bool, where: Location, label: str
) -> Iterator[Bench]:
    if where is None:
        yield MemoryBench(settings.for_each_run())
        return
    with Database(where) as db:
        limits = limits_under(db, f"{settings.name}/", settings.budget, paid)
        yield StoredBench(db, _stem(settings.name, label), settings.for_each_run(), settled, limits)


def _stem(name: str, label: str) -> str:
    """Labels that differ keep different names, however they are shortened."""
    words = "-".join(re.findall(r"\w+", re.sub(r"\b(scripted|mock)/", "", label)))
    return f"{name}/{words[:90]}-{digest(label)[:4]}"


def kind_of_agents(routes: set[str]) -> str:
    if routes <= set(STAND_INS):
        return "scripted agents"
    return "models and scripted agents" if routes & set(STAND_INS) else "models"


def report_folder(report: bool | str | os.PathLike[str], name: str) -> Path | None:
    """Made before anything is played, so that no long job ends in a folder that cannot be."""
    require_extra("lab", "scipy", *(("altair", "jinja2", "vl_convert") if report else ()))
    if report is False:
        return None
    folder = Path("reports", name) if report is True else Path(report)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot make {folder}: {error.strerror}. Choose another --out.") from None
    return folder
