"""A run's judges and their labels. They are no part of its state, and a fork inherits none."""

from collections.abc import Sequence

from sqlalchemy import delete, func, insert, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row
from longtown.store.runs import StoredRun
from longtown.world.text import canonical


def store_labels(db: Database, run: StoredRun, judge: Row, labels: Sequence[Row]) -> None:
    """`judge` is a row of `judges`. The labels replace all that the run has under its name."""
    shared = {"run": run.id} | {key: judge[key] for key in ("judge", "version", "model")}
    last = select(func.coalesce(func.max(tables.labels.c.id), 0)).filter_by(run=run.id)
    with db.writing() as connection:
        for table in (tables.judges, tables.labels):
            connection.execute(delete(table).filter_by(run=run.id, judge=judge["judge"]))
        connection.execute(insert(tables.judges), shared | {"spec": canonical(judge["spec"])})
        numbered = enumerate(labels, (connection.scalar(last) or 0) + 1)
        rows = [shared | row | {"id": id, "data": canonical(row["data"])} for id, row in numbered]
        if rows:
            connection.execute(insert(tables.labels), rows)
