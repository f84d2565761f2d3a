"""Stored daily metrics. They are derived from the other tables, so they can be made again."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import delete, insert, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.world.text import canonical


def replace_day(
    db: Database, run: StoredRun, day: int, tick: int, values: Mapping[tuple[str, str], Any]
) -> None:
    """Store a day's metrics, by (scope, subject), as measured at the end of `tick`."""
    key = {"run": run.id, "day": day}
    rows = [
        {**key, "scope": scope, "subject": subject, "tick": tick, "data": canonical(data)}
        for (scope, subject), data in values.items()
    ]
    with db.writing() as connection:
        # Two readers may measure the same day at once.
        connection.execute(select(tables.runs.c.id).filter_by(id=run.id).with_for_update())
        connection.execute(delete(tables.metrics).filter_by(**key))
        connection.execute(insert(tables.metrics), rows)
