"""`longtown.study`: check and record a design, then play the runs that it still lacks."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any

from longtown.engine.recorder import BudgetSpent
from longtown.engine.registry import build_scenario
from longtown.engine.sources import as_stored
from longtown.errors import BadInput, Paused
from longtown.experiments.budget import SharedBudgetSpent, study_budget
from longtown.experiments.pools import local_cores
from longtown.experiments.progress import current_progress
from longtown.experiments.runner import (
    Batch,
    Demand,
    Fork,
    Runner,
    WantedRun,
    check_config,
    is_done,
    location_for_workers,
    settled_by,
)
from longtown.experiments.study.design import (
    Cell,
    Design,
    Planted,
    StudySource,
    StudySpec,
    overridden,
    read_study,
)
from longtown.experiments.study.handle import Study, halted, pause_in, study_of
from longtown.experiments.study.projection import Projection, from_pilot, from_rehearsals
from longtown.experiments.study.record import (
    FINISHED,
    StudyRecord,
    change_to,
    prompt_budgets,
    revise,
)
from longtown.experiments.workers import check_workers
from longtown.files.settings import merge
from longtown.store.database import Database, Location
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, all_runs, delete_run, find_run, get_run, update_run
from longtown.store.studies import (
    add_member,
    find_study,
    members,
    save_study,
    spent_by_seed,
)
from longtown.telemetry.analysis import analysis_for
from longtown.telemetry.judges.rates import MODEL_LABELLED
from longtown.telemetry.outcomes import check_measure
from longtown.telemetry.watch import Alert, check_watch

# Later days have longer prompts, and other seeds other lives.
_PRICE_MARGIN = 3


@dataclass(frozen=True)
class _Job:
    study: str
    cell: Cell
    run: WantedRun
    controls: Sequence[Planted] = ()
    pilot: bool = False


class Launch:
    def __init__(
        self, db: Database, design: Design, workers: int | None, scheduler: str | None
    ) -> None:
        self._db, self._design, self._name = db, design, design.spec.name
        budget = study_budget(self._name, design.spec.budget)
        demand = Demand.of(design.conditions.values())
        self._batch = Batch(location_for_workers(db, scheduler), budget, workers, scheduler, demand)
        self._halt: Paused | None = None
        self._running: Counter[int] = Counter()
        self._unfinished: Counter[int] = Counter()
        self.at_once = max(demand.worlds, workers or local_cores())
        self.seconds_per_day: dict[str, float] = {}

    def play(self, seed_order: Sequence[int], pilot: Sequence[Cell] = ()) -> Paused | None:
        """All that is missing, or the first day of the `pilot`. Returns why it stopped short."""
        design, batch = self._design, self._batch
        cells = (cell for seed in design.spec.seeds for cell in design.cells(seed))
        todo = list(pilot) or [cell for cell in cells if not self._is_done(cell)]
        places = {seed: place for place, seed in enumerate(seed_order)}

        def job(cell: Cell, settled: Mapping[str, Any] | None = None) -> _Job:
            config = design.config(cell, places[cell.seed]).model_dump(mode="json")
            run = WantedRun(design.run_name(cell), merge(config, settled or {}), probe=not settled)
            controls = () if pilot else design.controls(cell.condition)
            return _Job(self._name, cell, run, controls, bool(pilot))

        if not todo:
            return None
        firsts: dict[str, Cell] = {}
        for cell in todo:
            firsts.setdefault(cell.condition, cell)
        try:
            settled = self._probe([job(cell) for cell in firsts.values()])
        except Paused as pause:
            return pause
        if len(todo) == 1 and not batch.scheduler:
            batch = replace(batch, workers=1)
        order = self._whole_seeds(todo)
        jobs = (job(cell, settled[cell.condition]) if cell else None for cell in order)
        with closing(batch.for_jobs(len(todo)).each(_carry_out, jobs, self._mark_lost)) as results:
            for count, (done, result) in enumerate(results, 1):
                cell = done.cell
                self._running[cell.seed] -= 1
                self._unfinished[cell.seed] -= self._is_done(cell)
                if isinstance(result, Paused):
                    self._halt = self._halt or result
                elif result is not None:
                    self.seconds_per_day[cell.condition] = result
                if run := find_run(self._db, done.run.name):
                    current_progress().run_stopped(run, count, len(todo))
        return self._halt

    def _probe(self, firsts: Sequence[_Job]) -> dict[str, dict[str, Any]]:
        """Try every condition's models before any plays. All its seeds keep what was found."""
        db, conditions = self._db, self._design.conditions
        tried = {member.condition: member.run for member in reversed(members(db, self._name))}
        for name in {job.cell.condition for job in firsts} & tried.keys():
            # Runs of two versions of a plugin could not be compared.
            as_stored(db, tried[name], build_scenario(conditions[name]))
        if untried := [job for job in firsts if job.cell.condition not in tried]:
            enrolled = self._batch.for_probes().each(_enrol, untried)
            tried |= {job.cell.condition: run for job, run in enrolled}
        return {name: settled_by(run) for name, run in tried.items()}

    def _whole_seeds(self, todo: Sequence[Cell]) -> Iterator[Cell | None]:
        """Seed by seed, and only those that the budget covers. None: wait until a run ends.

        Dead worlds are cheap and end first, so a study cut off within seeds would overcount them.
        """
        self._unfinished = Counter(dict.fromkeys(self._design.spec.seeds, 0))
        self._unfinished.update(cell.seed for cell in todo)
        seed = None
        for cell in todo:
            while cell.seed != seed and not self._halt and not self._affordable(cell.seed):
                yield None
            if self._halt:
                return
            seed = cell.seed
            self._running[seed] += 1
            yield cell

    def _affordable(self, seed: int) -> bool:
        budget = self._batch.budget
        if budget.usd is None:
            return True
        spent, under_way = spent_by_seed(self._db, self._name), list(+self._running)
        whole = [spent.get(each, 0.0) for each, left in self._unfinished.items() if not left]
        if not (whole or under_way):
            return True
        # The first seed goes alone until it has shown what one costs.
        first = under_way[0] if under_way else seed
        price = mean(whole) if whole else self._projected(first, spent.get(first, 0.0))
        if price is None:
            return False
        left = budget.left(self._db)
        if sum(max(0.0, price - spent.get(each, 0.0)) for each in [*under_way, seed]) <= left:
            return True
        if not under_way and price > 0:
            self._halt = BudgetSpent(
                f"The ${max(left, 0):.4f} left of the study's budget of ${budget.usd:g} does not "
                f"buy another whole seed, at about ${price:.4f}."
            )
        return not price

    def _projected(self, seed: int, spent: float) -> float | None:
        """A high guess at its whole cost, once each of its runs has played a day."""
        times = 1.0
        for cell in self._design.cells(seed):
            run, *controls = self._runs_of(cell)
            if run is None or (run.days < 1 and run.status != FINISHED):
                return None
            days = self._design.conditions[cell.condition].days
            times = max(times, (1 + len(controls)) * days / max(1, run.days))
        return spent * times * _PRICE_MARGIN

    def _runs_of(self, cell: Cell) -> list[StoredRun | None]:
        name = self._design.run_name(cell)
        forks = (item.fork_name(name) for item in self._design.controls(cell.condition))
        return [find_run(self._db, each) for each in (name, *forks)]

    def _is_done(self, cell: Cell) -> bool:
        days = self._design.conditions[cell.condition].days
        return all(is_done(run, days) for run in self._runs_of(cell))

    def _mark_lost(self, job: _Job, error: Exception) -> None:
        for run in self._runs_of(job.cell):
            if run and run.status in ("new", "interrupted"):
                update_run(self._db, run, status="failed", reason=str(error))


async def _enrol(runner: Runner, job: _Job) -> StoredRun:
    run, cell = await runner.find_or_create(job.run), job.cell
    add_member(runner.db, job.study, run, cell.condition, cell.seed, cell.feed_seed, cell.repeat)
    return run


async def _carry_out(runner: Runner, job: _Job) -> Paused | float | None:
    """Play a run and its control forks. Returns the seconds that a day took, if one was played.

    A pause is returned if it would pause the other runs too.
    """
    try:
        before, started = await _enrol(runner, job), time.monotonic()
        run = await _play(runner, job, before)
        seconds, days = time.monotonic() - started, run.days - before.days
        for item in job.controls if is_done(run, job.run.config["days"]) else ():
            others = [
                s for number, s in enumerate(run.config["shocks"], 1) if number != item.number
            ]
            fork = Fork(run.name, item.tick - 1, inherited=others)
            cell = replace(job.cell, condition=item.control_of(job.cell.condition))
            control = _Job(
                job.study, cell, WantedRun(item.fork_name(run.name), job.run.config, fork)
            )
            await _play(runner, control, await _enrol(runner, control))
    except Paused as pause:
        return pause
    return seconds / days if days else None


async def _play(runner: Runner, job: _Job, run: StoredRun) -> StoredRun:
    def stop(record: TickRecord) -> str | None:
        return "The pilot's day is over." if record.tick >= run.ticks_per_day else None

    if job.pilot and run.days >= 1:
        return run
    try:
        return await runner.play(job.run, stop if job.pilot else None)
    except SharedBudgetSpent:
        raise
    except (BudgetSpent, Alert):
        pass  # Its own cap or its own warning stopped it, which is no reason to stop the others.
    except BadInput as error:
        if (status := get_run(runner.db, run.name).status) == "running":
            raise Paused(str(error)) from error
        if status != "failed":
            raise
    except Paused:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"[:2000]
        update_run(runner.db, run, status="failed", reason=reason)
    return get_run(runner.db, run.name)


def study(
    config: StudySource,
    *,
    seeds: int | Sequence[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    pilot: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> Study:
    """Run whatever a study still lacks, and return the `Study`. Check its `status`.

    `pilot` runs one day of each condition, keeps it, and projects the rest. A spent budget or a
    failed run raises nothing: see the result's `status` and `reason`.
    """
    check_workers(workers)
    written, source = read_study(config)
    design = _checked(written, source, seeds=seeds, days=days, budget=budget)
    with Database(db, create=True) as database:
        old = StudyRecord.model_validate(find_study(database, written.name) or {})
        # Forgetting the flag must not move the cap: only a new flag or a new figure in the file.
        unmoved = budget is None and written.budget in (None, old.file_budget)
        if unmoved and old.spec and old.spec.budget != design.spec.budget:
            design = _checked(design.spec, source, budget=old.spec.budget)
        _check_names(database, design)
        launch = Launch(database, design, workers, scheduler)
        old.file_budget = written.budget
        record = _recorded(database, design, old)
        if pilot:
            return _pilot(database, design, record, launch)
        halt = launch.play(record.seed_order)
        result = study_of(database, written.name)
        return halted(result, halt) if halt and result.status != FINISHED else result


def estimate_study(
    config: StudySource,
    *,
    seeds: int | Sequence[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    workers: int | None = None,
) -> Projection:
    """Check a study and estimate its calls, tokens and cost. It pays and stores nothing."""
    design = _checked(*read_study(config), seeds=seeds, days=days, budget=budget)
    return from_rehearsals(design, workers)


def _checked(spec: StudySpec, source: str, **options: object) -> Design:
    """All that needs no model call, before anything is stored or spent."""
    design = Design(overridden(spec, **options), source)
    metrics: set[str] = set()
    for name, config in design.conditions.items():
        try:
            check_watch(config.model_dump(mode="json"))
            check_config(config, design.spec.budget)
        except BadInput as error:
            raise BadInput(f"{design.source}, condition '{name}': {error}") from None
        metrics |= analysis_for(config.model_dump(mode="json")).metrics.keys()
    for measure in design.spec.plan.measures:
        # A judge's metrics come after the runs.
        judged = {measure.rpartition(" ")[2]} if MODEL_LABELLED in measure else set()
        check_measure(measure, metrics | judged, f"{design.source}, plan.measures")
    if len(prompt_budgets(c.model_dump(mode="json") for c in design.conditions.values())) > 1:
        logging.getLogger("longtown").warning(
            "The models do not all have one prompt budget, so they are not compared on equal "
            "terms. Set context_tokens and [prompts] under [world] only, unless that is the point."
        )
    return design


def _check_names(db: Database, design: Design) -> None:
    """A run outside the study is taken into it only if a launch died just after making it."""
    study = design.spec.name
    own = {m.run.name for m in members(db, study)} if find_study(db, study) is not None else set()
    others = {run.name: run for run in all_runs(db) if run.name not in own}
    for cell in (cell for seed in design.spec.seeds for cell in design.cells(seed)):
        name = design.run_name(cell)
        forks = [item.fork_name(name) for item in design.controls(cell.condition)]
        for run in filter(None, map(others.get, [name, *forks])):
            parent = None if run.name == name else name
            if (run.seed, run.parent, run.tick) != (cell.seed, parent, run.fork_tick or 0):
                raise BadInput(
                    f"Study '{study}' needs the name '{run.name}', which another run in {db.label} "
                    "has. Rename the study, or remove that run with `longtown rm`."
                )


def _recorded(db: Database, design: Design, old: StudyRecord) -> StudyRecord:
    """Store the design. A condition that never played a tick may be corrected, and restarts."""
    name = design.spec.name
    known = members(db, name) if find_study(db, name) is not None else []
    if known and not old.spec:
        raise BadInput(f"'{name}' is a study of imported logs. Choose another name.")
    for member in known:
        config = design.conditions.get(member.condition)
        before = old.conditions.get(member.condition, {}).get("days", 0)
        if config and config.days < before and config.ticks < member.run.tick:
            raise BadInput(
                f"'{member.run.name}' has already run {member.run.days} days, so study "
                f"'{name}' cannot be cut to {config.days:g}. Give it a new name."
            )
    started = {member.condition for member in known if member.run.tick}
    record = revise(old, design, sorted(started), any(m.run.status == FINISHED for m in known))
    seeds = zip(old.seed_order, record.seed_order, strict=False)
    in_place = {before for before, now in seeds if before == now}
    for member in (member for member in known if member.condition not in started):
        # One that is still what the study asks for keeps the replies that it has paid for. So does
        # a control fork, whose parent has played.
        run, condition = member.run, member.condition
        current = member.seed in in_place and condition in design.conditions
        kept = run.model_calls and current and not change_to(old, design, condition)
        if not (kept or run.parent) and run.status not in ("running", "imported"):
            delete_run(db, run)
    save_study(db, name, record.model_dump(mode="json"))
    return record


def _pilot(db: Database, design: Design, record: StudyRecord, launch: Launch) -> Study:
    name, cells = design.spec.name, design.cells(design.spec.seeds[0])[: len(design.conditions)]
    halt = launch.play(record.seed_order, pilot=cells)
    record.pilot_seconds |= launch.seconds_per_day
    save_study(db, name, record.model_dump(mode="json"))
    runs = {cell.condition: run for cell in cells if (run := find_run(db, design.run_name(cell)))}
    result = study_of(db, name)
    short = [run for run in runs.values() if run.days < 1 and run.status != FINISHED]
    if halt or short:
        return halted(result, halt or pause_in(short[0]))
    if len(runs) < len(cells):
        return result
    projection = from_pilot(db, design, runs, record.pilot_seconds, launch.at_once)
    return replace(result, status="piloted", reason=None, projection=projection)
