"""`longtown.study` and `longtown.estimate_study`."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from longtown.errors import BadInput
from longtown.experiments.runner import check_config
from longtown.experiments.study.design import Design
from longtown.experiments.study.handle import Study, halted, pause_in, study_of
from longtown.experiments.study.launch import Launch
from longtown.experiments.study.projection import Projection, from_pilot, from_rehearsals
from longtown.experiments.study.record import (
    FINISHED,
    StudyRecord,
    change_to,
    prompt_budgets,
    revise,
)
from longtown.experiments.study.spec import StudySource, StudySpec, overridden, read_study
from longtown.experiments.workers import check_workers
from longtown.store.database import Database, Location
from longtown.store.runs import all_runs, delete_run, find_run
from longtown.store.studies import find_study, members, save_study
from longtown.telemetry.analysis import analysis_for
from longtown.telemetry.judges.rates import MODEL_LABELLED
from longtown.telemetry.outcomes import check_measure
from longtown.telemetry.watch import check_watch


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
    """Run whatever a study still lacks. `config` is a TOML file or a mapping.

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
