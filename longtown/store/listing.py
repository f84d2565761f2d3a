"""Where a database is, and its rows of `runs`. Nothing here imports SQLAlchemy."""

import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from longtown.world.clock import day_of

SCHEMA_VERSION = "0002"
VERSION_TABLE = "longtown_schema"
DEFAULT_PATH = "longtown.db"
_RUNS = (
    "SELECT runs.*, unpriced_calls, spent_usd FROM runs "
    "LEFT JOIN accounts ON accounts.id = account ORDER BY runs.id"
)

Location = str | os.PathLike[str] | None


def or_default(location: Location) -> str:
    return os.fspath(location or os.environ.get("LONGTOWN_DB") or DEFAULT_PATH)


@dataclass(frozen=True)
class StoredRun:
    """A row of `runs` with its account's totals, as of when it was read."""

    id: int
    name: str
    uid: str  # The same in every database that the run is copied to.
    scenario: str
    status: str  # new, running, paused, interrupted, failed, finished or imported.
    reason: str | None  # Why it paused or failed, or what it waits for while running.
    config: dict[str, Any]
    seed: int | None
    version: str
    rules_version: int | None
    created: str
    generation: int
    tick: int  # The last one committed.
    planned_ticks: int
    ticks_per_day: int
    agents: int
    alive: int | None
    actions: int
    model_calls: int | None  # The replies that it kept, less those that a fork reused.
    account: int | None  # In the record of spending. An imported log has none.
    unpriced_calls: int | None
    spent_usd: float | None  # On the calls whose price is known.
    initial_hash: str | None
    state_hash: str | None
    outcome: str | None
    collapse_day: int | None
    parent: str | None
    parent_uid: str | None
    fork_tick: int | None
    analysis: str | None  # What its scenario declared, as JSON. Format 0001 stored none.

    @property
    def cost_usd(self) -> float | None:
        """None if any call had no known price: unknown is not free."""
        return None if self.unpriced_calls else self.spent_usd

    @property
    def days(self) -> int | float:
        whole, rest = divmod(self.tick, self.ticks_per_day)
        return round(self.tick / self.ticks_per_day, 4) if rest else whole

    def day_of(self, tick: int) -> int:
        return day_of(tick, self.ticks_per_day)


def runs_at_rest(path: Path) -> list[StoredRun] | None:
    """The runs of a current SQLite file in which none is running; None for any other case.

    Importing SQLAlchemy takes longer than all the rest of `longtown ls`.
    """
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            if connection.execute(f"SELECT * FROM {VERSION_TABLE}").fetchall() != [
                (SCHEMA_VERSION,)
            ]:
                return None
            connection.row_factory = sqlite3.Row
            rows = connection.execute(_RUNS).fetchall()
    except (sqlite3.Error, ValueError):
        return None
    runs = [StoredRun(**{**row, "config": orjson.loads(row["config"])}) for row in rows]
    return None if any(run.status == "running" for run in runs) else runs


def studies_at_rest(path: Path) -> list[str] | None:
    """The names of a SQLite file's studies, likewise; None for any other database."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            return sorted(name for (name,) in connection.execute("SELECT name FROM studies"))
    except (sqlite3.Error, ValueError):
        return None
