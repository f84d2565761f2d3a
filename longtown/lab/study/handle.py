"""What the API returns for a study."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from longtown.lab.runs.handle import Run, handle_of
from longtown.lab.study.analysis.trials import FAILED, FINISHED, PAUSED, WAITING
from longtown.lab.study.projection import Projection
from longtown.lab.study.roster import read_roster
from longtown.store.database import Database, Location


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
        return (self.run.summary() if self.run else {"name": None}) | place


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
    projection: Projection | None = field(default=None, repr=False)

    def summary(self) -> dict[str, Any]:
        """Everything, as plain data."""
        counts = Counter(run.status for run in self.runs)
        return vars(self) | {
            "counts": {status: counts[status] for status in (FINISHED, FAILED, PAUSED, WAITING)},
            "runs": [run.summary() for run in self.runs],
            "projection": self.projection and asdict(self.projection),
        }


def open_study(name: str, *, db: Location = None) -> Study:
    """A stored study, by name."""
    with Database(db) as database:
        return study_of(database, name)


def study_of(db: Database, name: str) -> Study:
    roster = read_roster(db, name)
    runs = [
        StudyRun(**vars(e.cell), status=e.status, run=handle_of(db, e.run) if e.run else None)
        for e in roster.entries
    ]
    statuses = {run.status for run in runs}
    status = PAUSED if statuses & {PAUSED, WAITING} else FAILED if FAILED in statuses else FINISHED
    reasons = (e.run.reason for e in roster.entries if e.run and e.status == status)
    costs = [entry.run.cost_usd for entry in roster.entries if entry.run]
    cost = None if None in costs else round(sum(filter(None, costs)), 8)
    reason = next(filter(None, reasons), None)
    return Study(name, status, reason, roster.conditions, roster.complete_seeds, cost, runs)
