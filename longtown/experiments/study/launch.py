"""One launch of a study: recording its design, and handing what it lacks to workers."""

from contextlib import closing
from dataclasses import replace

from longtown.errors import BadInput, Paused
from longtown.experiments.batch import location_for_workers
from longtown.experiments.pools import local_cores
from longtown.experiments.progress import current_progress
from longtown.experiments.study import assignments
from longtown.experiments.study.assignments import Assignment
from longtown.experiments.study.design import Cell, Design
from longtown.experiments.study.handle import Study, halted, pause_in, study_of
from longtown.experiments.study.projection import from_pilot
from longtown.experiments.study.queue import SeedQueue
from longtown.experiments.study.record import StudyRecord, change_to, revise
from longtown.experiments.study.roster import FINISHED
from longtown.experiments.workers import run_jobs
from longtown.store.database import Database
from longtown.store.runs import StoredRun, delete_run, find_run
from longtown.store.spending import balance
from longtown.store.studies import (
    Member,
    account_of,
    find_study,
    members,
    save_study,
    spent_by_seed,
)


class Launch:
    def __init__(
        self,
        db: Database,
        design: Design,
        old: StudyRecord,
        workers: int | None,
        scheduler: str | None,
    ) -> None:
        self._db, self._design, self._name = db, design, design.spec.name
        self._workers, self._scheduler = workers, scheduler
        self._location = location_for_workers(db, scheduler)
        known = members(db, self._name) if find_study(db, self._name) is not None else []
        if known and not old.spec:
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
        self._record = revise(old, design, sorted(started), seen)
        self._drop_false_starts([m for m in known if m.condition not in started], old)
        self._positions = {seed: place for place, seed in enumerate(self._record.seed_order)}
        self._probed: dict[str, StoredRun] = {}
        self._save(self._record)

    def run(self) -> Study:
        pending = {
            seed: [cell for cell in self._design.cells(seed) if not self._is_done(cell)]
            for seed in self._design.spec.seeds
        }
        halt, _ = self._work(pending, self._design.spec.budget, pilot=False)
        result = study_of(self._db, self._name)
        return halted(result, halt) if halt and result.status != FINISHED else result

    def pilot(self) -> Study:
        design = self._design
        cells = design.cells(design.spec.seeds[0])[: len(design.conditions)]
        before = {cell: run.days for cell in cells if (run := self._run_at(cell))}
        halt, seconds = self._work({cells[0].seed: cells}, None, pilot=True)
        runs = {cell: run for cell in cells if (run := self._run_at(cell))}
        for cell, run in runs.items():
            if days := run.days - before.get(cell, 0):
                self._record.pilot_seconds[cell.condition] = seconds.get(cell, 0) / days
        self._save(self._record)
        result = study_of(self._db, self._name)
        short = [r for r in runs.values() if r.days < 1 and r.status != FINISHED]
        if halt or short:
            return halted(result, halt or pause_in(short[0]))
        if len(runs) < len(cells):
            return result
        piloted = {cell.condition: run for cell, run in runs.items()}
        workers = self._workers or local_cores()
        projection = from_pilot(self._db, design, piloted, self._record.pilot_seconds, workers)
        return replace(result, status="piloted", reason=None, projection=projection)

    def _drop_false_starts(self, unplayed: list[Member], old: StudyRecord) -> None:
        """A condition that never played a tick may be corrected, and then it starts afresh.

        A run that is still what the study asks for keeps the replies that it has paid for. So does
        a control fork, whose parent has played. What the others cost stays on the study's bill.
        """
        seeds = zip(old.seed_order, self._record.seed_order, strict=False)
        in_place = {before for before, now in seeds if before == now}
        for member in unplayed:
            run, condition = member.run, member.condition
            current = member.seed in in_place and condition in self._design.conditions
            kept = run.model_calls and current and not change_to(old, self._design, condition)
            if not (kept or run.parent) and run.status not in ("running", "imported"):
                delete_run(self._db, run)

    def _work(
        self, pending: dict[int, list[Cell]], budget: float | None, pilot: bool
    ) -> tuple[Paused | None, dict[Cell, float]]:
        """Returns why it stopped short, if it did, and the seconds that each run took."""
        todo = [cell for cells in pending.values() for cell in cells]
        seconds: dict[Cell, float] = {}
        if not todo:
            return None, seconds
        try:
            self._probe(todo)
        except Paused as pause:
            return pause, seconds
        queue = SeedQueue(
            pending,
            budget,
            lambda: spent_by_seed(self._db, self._name),
            lambda: balance(self._db, account_of(self._name)).spent_usd,
        )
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
            self._location,
            self._name,
            self._design.run_name(cell),
            cell,
            data,
            [] if pilot else self._design.controls(cell.condition),
            spec.budget,
            pilot,
            probe=probed is None,
        )

    def _is_done(self, cell: Cell) -> bool:
        name = self._design.run_name(cell)
        names = [name, *(item.fork_name(name) for item in self._design.controls(cell.condition))]
        config = self._design.conditions[cell.condition]
        return all(assignments.is_done(find_run(self._db, each), config) for each in names)

    def _run_at(self, cell: Cell) -> StoredRun | None:
        return find_run(self._db, self._design.run_name(cell))

    def _save(self, record: StudyRecord) -> None:
        save_study(self._db, self._name, record.model_dump(mode="json"))
