"""What a worker does: bring one of a study's runs, and its control forks, to their end.

Doing it twice is harmless, which is all that surviving a killed worker takes.
"""

import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from longtown.engine.config import RunConfig
from longtown.engine.recorder import BudgetSpent
from longtown.engine.registry import read_config
from longtown.errors import BadInput, Paused
from longtown.experiments.batch import (
    SharedBudget,
    SharedBudgetSpent,
    advance_in_batch,
    with_endpoint_settings,
)
from longtown.experiments.runs.execution import create
from longtown.experiments.runs.forks import branch
from longtown.experiments.study.design import Cell
from longtown.experiments.study.planted import Planted
from longtown.experiments.study.record import OPERATIONAL
from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, find_run, get_run, update_run
from longtown.store.studies import account_of, add_member
from longtown.telemetry.watch import Alert

PILOT_OVER = "The pilot's day is over."


@dataclass(frozen=True)
class Assignment:
    location: str = field(repr=False)
    study: str
    name: str
    cell: Cell
    config: dict[str, Any] = field(repr=False)
    controls: list[Planted]
    budget: float | None
    pilot: bool
    probe: bool
    """False once the config holds the tool modes that an earlier run's probes settled."""


@dataclass(frozen=True)
class Receipt:
    seconds: float = 0.0
    halt: Paused | None = None
    """Why no more runs should start: whatever paused this one would pause them too."""


def is_done(run: StoredRun | None, config: RunConfig) -> bool:
    return run is not None and run.status == "finished" and run.planned_ticks >= config.ticks


def enrol(job: Assignment) -> None:
    """Store the run at tick 0, which tries its models' names, keys and addresses."""
    with Database(job.location) as db:
        _enrolled(db, job)


def carry_out(job: Assignment) -> Receipt:
    with Database(job.location) as db:
        try:
            run = _enrolled(db, job)
            started = time.monotonic()
            run = _play(db, job, run)
            if run.status == "finished":
                for planted in job.controls:
                    _play(db, job, _control(db, job, run, planted))
        except Paused as pause:
            return Receipt(halt=pause)
    return Receipt(time.monotonic() - started)


def mark_lost(job: Assignment, error: Exception) -> Receipt:
    """Record that a run keeps killing its worker."""
    with Database(job.location) as db:
        names = [job.name, *(planted.fork_name(job.name) for planted in job.controls)]
        for run in filter(None, (find_run(db, name) for name in names)):
            if run.status in ("new", "interrupted"):
                update_run(db, run, status="failed", reason=str(error))
    return Receipt()


def _enrolled(db: Database, job: Assignment) -> StoredRun:
    check = partial(_budget(job).check, db)
    run = find_run(db, job.name) or create(
        db,
        read_config(job.config),
        job.name,
        probe=job.probe,
        check_budget=check,
        account=account_of(job.study),
    )
    cell = job.cell
    add_member(db, job.study, run, cell.condition, cell.seed, cell.feed_seed, cell.repeat)
    return run


def _control(db: Database, job: Assignment, parent: StoredRun, planted: Planted) -> StoredRun:
    name, cell = planted.fork_name(parent.name), job.cell
    others = [s for number, s in enumerate(parent.config["shocks"], 1) if number != planted.number]
    run = find_run(db, name) or branch(
        db,
        parent,
        min(planted.tick - 1, parent.tick),
        name,
        inherited=others,
        probe=False,
        account=account_of(job.study),
    )
    condition = planted.control_of(cell.condition)
    add_member(db, job.study, run, condition, cell.seed, cell.feed_seed, cell.repeat)
    return run


def _budget(job: Assignment) -> SharedBudget:
    return SharedBudget(job.budget, account_of(job.study), "study's budget")


def _play(db: Database, job: Assignment, run: StoredRun) -> StoredRun:
    run = with_endpoint_settings(run, job.config, **{key: job.config[key] for key in OPERATIONAL})
    if is_done(run, read_config(job.config)) or (job.pilot and run.tick >= run.ticks_per_day):
        return run

    def stop(record: TickRecord) -> str | None:
        return PILOT_OVER if job.pilot and record.tick >= run.ticks_per_day else None

    try:
        return advance_in_batch(db, run, _budget(job), stop)
    except SharedBudgetSpent:
        raise
    except (BudgetSpent, Alert):
        # Its own cap or its own warning stopped it, which is no reason to stop the others.
        return get_run(db, run.name)
    except BadInput as error:
        if (after := get_run(db, run.name)).status == "running":
            raise Paused(str(error)) from error
        if after.status != "failed":
            raise
        return after
    except Paused:
        raise
    except Exception as error:
        update_run(db, run, status="failed", reason=f"{type(error).__name__}: {error}"[:2000])
        return get_run(db, run.name)
