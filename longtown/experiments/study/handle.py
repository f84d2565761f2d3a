"""What the API returns for a study; and opening, listing and removing stored ones."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from longtown.errors import BadInput, Paused
from longtown.experiments.budget import OwnBudgetSpent
from longtown.experiments.played_by import played_by, route_of
from longtown.experiments.runs.handle import SUMMARY_KEYS, Run, handle_of
from longtown.experiments.study.record import FAILED, FINISHED, PAUSED, WAITING, read_roster
from longtown.store.database import Database, Location, NoDatabase
from longtown.store.runs import StoredRun, delete_run
from longtown.store.studies import delete_study, get_study, members, study_names

if TYPE_CHECKING:
    from longtown.experiments.study.projection import Projection

_NO_REASON = "Runs remain."


@dataclass(frozen=True)
class StudyRun:
    condition: str
    seed: int
    feed_seed: int | None
    repeat: int
    status: str
    """Finished, failed, paused or waiting."""
    run: Run | None
    """None until it starts."""

    def summary(self) -> dict[str, Any]:
        place = {k: v for k, v in vars(self).items() if k != "run"}
        return (self.run.summary() if self.run else dict.fromkeys(SUMMARY_KEYS)) | place


@dataclass(frozen=True)
class Study:
    """A study as it stood when it was read."""

    name: str
    status: str
    """Finished; failed, if nothing but failed runs is left; piloted; or else paused."""
    reason: str | None
    conditions: list[str]
    complete_seeds: list[int]
    cost_usd: float | None
    runs: list[StudyRun] = field(repr=False)
    _db: str = field(repr=False, compare=False)
    projection: "Projection | None" = field(default=None, repr=False)
    _pause: Paused | None = field(default=None, repr=False, compare=False)

    @property
    def counts(self) -> dict[str, int]:
        """How many of its runs have each status."""
        counts = Counter(run.status for run in self.runs)
        return {status: counts[status] for status in (FINISHED, FAILED, PAUSED, WAITING)}

    @property
    def played_by(self) -> str | None:
        """Scripted agents, models or both, in the runs so far. None for imported logs."""
        runs = (each.run for each in self.runs if each.run and each.run.status != "imported")
        return played_by(route_of(run.config, m) for run in runs for m in run.config["models"])

    def summary(self) -> dict[str, Any]:
        plain = ("name", "status", "reason", "conditions", "complete_seeds", "cost_usd")
        return {key: getattr(self, key) for key in (*plain, "played_by", "counts")} | {
            "projection": self.projection and self.projection.summary(),
            "runs": [run.summary() for run in self.runs],
        }


@contextmanager
def opened_study(study: str | Study, db: Location = None) -> Iterator[tuple[Database, str]]:
    """A stored study's database and name. A `Study` knows its own, unless `db` names another."""
    if not isinstance(study, str | Study):
        raise BadInput(f"study must be a study's name or a Study, not {type(study).__name__}.")
    name, location = (study, db) if isinstance(study, str) else (study.name, db or study._db)
    with Database(location) as database:
        get_study(database, name)
        yield database, name


def open_study(study: str | Study, *, db: Location = None) -> Study:
    """Read a stored study."""
    with opened_study(study, db) as (database, name):
        return study_of(database, name)


def list_studies(*, db: Location = None) -> list[Study]:
    """List every study in the database, by name."""
    try:
        with Database(db) as database:
            return [study_of(database, name) for name in study_names(database)]
    except NoDatabase:
        return []


def remove_study(study: str | Study, *, db: Location = None) -> list[str]:
    """Delete a study and its runs, and return their names. Forks made by hand stay."""
    with opened_study(study, db) as (database, name):
        runs = [member.run for member in members(database, name)]
        if running := [run.name for run in runs if run.status == "running"]:
            raise BadInput(f"'{running[0]}' of study '{name}' is running. Stop it first.")
        for run in runs:
            delete_run(database, run)
        delete_study(database, name)
    return [run.name for run in runs]


def study_of(db: Database, name: str) -> Study:
    roster = read_roster(db, name)
    runs = [
        StudyRun(**vars(e.cell), status=e.status, run=handle_of(db, e.run) if e.run else None)
        for e in roster.entries
    ]
    statuses = {entry.status for entry in roster.asked_for}
    status = PAUSED if statuses & {PAUSED, WAITING} else FAILED if FAILED in statuses else FINISHED
    stopped = (e.run for e in roster.asked_for if e.run and e.run.reason and e.status == status)
    first = next(stopped, None)
    return Study(
        name,
        status,
        first.reason if first else None,
        roster.conditions,
        roster.complete_seeds,
        roster.cost_usd,
        runs,
        db.full_location,
        _pause=pause_in(first) if first else None,
    )


def pause_in(run: StoredRun) -> Paused:
    """Why one of a study's runs stopped, from its record."""
    cap = run.config.get("budget")
    capped = run.status == "paused" and cap is not None and (run.spent_usd or 0.0) >= cap
    return (OwnBudgetSpent if capped else Paused)(run.reason or _NO_REASON)


def halted(study: Study, pause: Paused) -> Study:
    return replace(study, reason=str(pause), _pause=pause)


def pause_of(study: Study) -> Paused:
    """A paused study's `reason`, with its type."""
    return study._pause or Paused(_NO_REASON)
