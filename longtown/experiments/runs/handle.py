"""What the API returns for a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from longtown.errors import BadInput
from longtown.store.listing import Location, StoredRun, or_default, runs_at_rest

if TYPE_CHECKING:
    import polars

    from longtown.store.database import Database


@dataclass(frozen=True)
class Run:
    """A run as it stood when it was read. None means unknown, never zero.

    Its fields but `config` are the keys that commands print with `--json`. `run`, `resume`, `fork`
    and `show` add `cautions`, and `show` adds `config`.

    status: new, running, paused, interrupted, failed, finished or imported.
    reason: Why it paused or failed.
    days, tick, planned_days: How far it has come, and how far it is to go.
    agents, alive: The population at the start and now, which may be larger.
    actions: Tool calls, refused ones included.
    model_calls, cost_usd: What this run itself asked and paid. The cost is None if any call had
        no known price.
    initial_hash, state_hash: The hash of the world at the start and now.
    outcome, collapse_day: Its outcome label once it has finished, and when it collapsed.
    parent, fork_tick: For a fork, the run that it left, and when.
    version, created: The version of Longtown that created it, and when.
    """

    name: str
    status: str
    days: int | float
    agents: int
    alive: int | None
    actions: int
    model_calls: int | None
    cost_usd: float | None
    state_hash: str | None
    outcome: str | None
    reason: str | None = field(repr=False)
    scenario: str = field(repr=False)
    seed: int | None = field(repr=False)
    tick: int = field(repr=False)
    planned_days: float = field(repr=False)
    collapse_day: int | None = field(repr=False)
    initial_hash: str | None = field(repr=False)
    parent: str | None = field(repr=False)
    fork_tick: int | None = field(repr=False)
    version: str = field(repr=False)
    created: str = field(repr=False)
    config: dict[str, Any] = field(repr=False)
    _db: str = field(repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        """Everything but the config, as plain data."""
        return {name: getattr(self, name) for name in SUMMARY_KEYS}

    def cautions(self) -> list[str]:
        """What limits the meaning of its outcome, such as a model that did not play."""
        from longtown.telemetry.participation import cautions_for_run

        with opened(self) as (db, stored):
            return cautions_for_run(db, stored)

    def table(self, name: str) -> "polars.DataFrame":
        """One of the tables that `export` writes."""
        from longtown.experiments.runs.tables import data_frame

        with opened(self) as (db, stored):
            return data_frame(db, stored, name)


SUMMARY_KEYS = [each.name for each in fields(Run) if each.name not in ("config", "_db")]


def handle_of(db: "Database", run: StoredRun) -> Run:
    return _handle(db.full_location, run)


def _handle(db: str, run: StoredRun) -> Run:
    derived: dict[str, Any] = {
        "planned_days": round(run.planned_ticks / run.ticks_per_day, 4),
        "cost_usd": None if run.cost_usd is None else round(run.cost_usd, 8),
        "_db": db,
    }
    stored = {
        each.name: getattr(run, each.name) for each in fields(Run) if each.name not in derived
    }
    return Run(**(stored | derived))


@contextmanager
def opened(run: str | Run, db: Location = None) -> Iterator[tuple["Database", StoredRun]]:
    """A run as it is stored now. A `Run` knows its own database, unless `db` names another."""
    from longtown.store.database import Database
    from longtown.store.runs import get_run

    if not isinstance(run, str | Run):
        raise BadInput(f"run must be a run's name or a Run, not {type(run).__name__}.")
    name, location = (run, db) if isinstance(run, str) else (run.name, db or run._db)
    with Database(location) as database:
        yield database, get_run(database, name)


def open_run(run: str | Run, *, db: Location = None) -> Run:
    """Read a stored run."""
    with opened(run, db) as (database, stored):
        return handle_of(database, stored)


def list_runs(*, db: Location = None) -> list[Run]:
    """List every run in the database, oldest first."""
    location = or_default(db)
    path = Path(location).expanduser().resolve()
    if "://" not in location and not path.exists():
        return []
    if (runs := runs_at_rest(path)) is not None:
        return [_handle(str(path), run) for run in runs]
    from longtown.store.database import Database, NoDatabase
    from longtown.store.runs import all_runs

    try:
        with Database(db) as database:
            return [handle_of(database, run) for run in all_runs(database)]
    except NoDatabase:
        return []
