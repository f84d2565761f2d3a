"""Running a study: from its start, after a pause, or with more seeds, days or conditions."""

from contextlib import closing
from dataclasses import replace

from longtown.errors import BadInput
from longtown.files.settings import validate
from longtown.lab.batch import check_reach
from longtown.lab.progress import current_progress
from longtown.lab.study import assignments, preflight
from longtown.lab.study.analysis.trials import FINISHED
from longtown.lab.study.assignments import Assignment
from longtown.lab.study.design import Cell, Design
from longtown.lab.study.handle import Study, study_of
from longtown.lab.study.planted import Planted
from longtown.lab.study.projection import Projection, from_pilot, from_rehearsals
from longtown.lab.study.queue import SeedQueue
from longtown.lab.study.record import StudyRecord, revise
from longtown.lab.study.spec import StudySource, StudySpec, read_study
from longtown.lab.workers import local_cores, run_jobs
from longtown.store.database import Database, Location
from longtown.store.runs import StoredRun, delete_run, find_run
from longtown.store.studies import find_study, members, save_study, spent_by_seed


def study(
    source: StudySource,
    *,
    seeds: int | list[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    pilot: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> Study:
    """Run whatever a study still lacks. `source` is a TOML file or a mapping.

    `pilot` runs one day of each condition, keeps it, and projects the rest. A spent budget or a
    failed run raises nothing: see the result's `status` and `reason`.
    """
    design = _design(source, seeds=seeds, days=days, budget=budget)
    with Database(db, create=True) as database:
        earlier = (find_study(database, design.spec.name) or {}).get("spec") or {}
        if design.spec.budget is None and earlier.get("budget") is not None:
            # Forgetting the flag must not lift the cap.
            design = _design(source, seeds=seeds, days=days, budget=earlier["budget"])
        check_reach(database, scheduler)
        preflight.check_names(database, design)
        launch = _Launch(database, design, workers, scheduler)
        return launch.pilot() if pilot else launch.run()


def estimate_study(
    source: StudySource,
    *,
    seeds: int | list[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    workers: int | None = None,
) -> Projection:
    """Check a study and estimate its calls, tokens and cost. It pays and stores nothing."""
    return from_rehearsals(_design(source, seeds=seeds, days=days, budget=budget), workers)


def _design(source: StudySource, **overrides: object) -> Design:
    spec, label = read_study(source)
    given = {key: value for key, value in overrides.items() if value is not None}
    design = Design(validate(StudySpec, spec.model_dump() | given, "options"), label)
    preflight.check_design(design)
    return design


class _Launch:
    def __init__(
        self,
        db: Database,
        design: Design,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        self._db, self._design, self._name = db, design, design.spec.name
        self._workers, self._scheduler = workers, scheduler
        stored = find_study(db, self._name)
        known = members(db, self._name) if stored is not None else []
        if known and not stored:
            raise BadInput(f"'{self._name}' is a study of imported logs. Choose another name.")
        for member in known:
            config = design.conditions.get(member.condition)
            if config and config.ticks < member.run.tick:
                raise BadInput(
                    f"'{member.run.name}' has already run {member.run.days} days, so study "
                    f"'{self._name}' cannot be cut to {config.days:g}. Give it a new name."
                )
        started = {member.condition for member in known if member.run.tick}
        seen = any(member.run.status == FINISHED for member in known)
        self._record = revise(StudyRecord.model_validate(stored or {}), design, started, seen)
        for member in known:
            # A condition that never played a tick may have been corrected, so it starts afresh.
            if member.condition not in started and member.run.status != "running":
                delete_run(db, member.run)
        self._positions = {seed: place for place, seed in enumerate(self._record.seed_order)}
        self._probed: dict[str, StoredRun] = {}
        self._save()

    def run(self) -> Study:
        pending = {
            seed: [cell for cell in self._design.cells(seed) if not self._is_done(cell)]
            for seed in self._design.spec.seeds
        }
        halt, _ = self._work(pending, self._design.spec.budget, pilot=False)
        result = study_of(self._db, self._name)
        return replace(result, reason=halt) if halt and result.status != FINISHED else result

    def pilot(self) -> Study:
        design = self._design
        cells = design.cells(design.spec.seeds[0])[: len(design.conditions)]
        before = {cell: run.days for cell in cells if (run := self._run_at(cell))}
        halt, seconds = self._work({cells[0].seed: cells}, None, pilot=True)
        runs = {cell: run for cell in cells if (run := self._run_at(cell))}
        for cell, run in runs.items():
            if days := run.days - before.get(cell, 0):
                self._record.pilot_seconds[cell.condition] = seconds.get(cell, 0) / days
        self._save()
        result = study_of(self._db, self._name)
        short = [r for r in runs.values() if r.days < 1 and r.status != FINISHED]
        if halt or short or len(runs) < len(cells):
            return replace(result, reason=halt or (short[0].reason if short else result.reason))
        piloted = {cell.condition: run for cell, run in runs.items()}
        workers = self._workers or local_cores()
        projection = from_pilot(self._db, design, piloted, self._record.pilot_seconds, workers)
        return replace(result, status="piloted", reason=None, projection=projection)

    def _work(
        self, pending: dict[int, list[Cell]], budget: float | None, pilot: bool
    ) -> tuple[str | None, dict[Cell, float]]:
        """Returns why it stopped short, if it did, and the seconds that each run took."""
        todo = [cell for cells in pending.values() for cell in cells]
        seconds: dict[Cell, float] = {}
        if not todo:
            return None, seconds
        self._probe(todo)
        queue = SeedQueue(pending, budget, lambda: spent_by_seed(self._db, self._name))
        jobs = (self._assignment(cell, pilot) if cell else None for cell in queue)
        results = run_jobs(
            assignments.carry_out,
            jobs,
            workers=1 if len(todo) == 1 and not self._scheduler else self._workers,
            scheduler=self._scheduler,
            on_lost=assignments.mark_lost,
        )
        with closing(results):
            for count, (job, receipt) in enumerate(results, 1):
                seconds[job.cell] = receipt.seconds
                queue.ended(job.cell, self._is_done(job.cell), receipt.halt)
                if run := self._run_at(job.cell):
                    current_progress().run_stopped(run, count, len(todo))
        return queue.halt, seconds

    def _probe(self, todo: list[Cell]) -> None:
        """Try every condition's models before any plays; all its seeds keep their tool modes."""
        firsts = {cell.condition: cell for cell in reversed(todo)}
        tried = {member.condition for member in members(self._db, self._name)}
        jobs = [self._assignment(c) for name, c in reversed(firsts.items()) if name not in tried]
        if jobs:
            # On a cluster it is the workers that have the keys.
            workers = self._workers if self._scheduler else 1
            list(run_jobs(assignments.enrol, jobs, workers=workers, scheduler=self._scheduler))
        self._probed = {m.condition: m.run for m in reversed(members(self._db, self._name))}

    def _assignment(self, cell: Cell, pilot: bool = False) -> Assignment:
        config = self._design.config(cell, self._positions[cell.seed])
        data = config.model_dump(mode="json")
        probed = self._probed.get(cell.condition)
        for model, table in probed.config["endpoints"].items() if probed else ():
            own = config.table_of(model).model_dump(mode="json")
            data["endpoints"][model] = own | {k: table[k] for k in ("tool_mode", "max_tokens")}
        spec = self._design.spec
        return Assignment(
            str(self._db.path or self._db.location),
            self._name,
            self._design.run_name(cell),
            cell,
            data,
            self._controls(cell) if not pilot else [],
            spec.budget,
            pilot,
            probe=probed is None,
        )

    def _controls(self, cell: Cell) -> list[Planted]:
        return self._record.planted[cell.condition] if self._design.spec.control_forks else []

    def _is_done(self, cell: Cell) -> bool:
        name = self._design.run_name(cell)
        names = [name, *(assignments.control_name(name, item) for item in self._controls(cell))]
        config = self._design.conditions[cell.condition]
        return all(assignments.is_done(find_run(self._db, each), config) for each in names)

    def _run_at(self, cell: Cell) -> StoredRun | None:
        return find_run(self._db, self._design.run_name(cell))

    def _save(self) -> None:
        save_study(self._db, self._name, self._record.model_dump(mode="json"))
