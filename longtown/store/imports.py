"""Storing a run that was made elsewhere, whole or not at all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from longtown.errors import LongtownError
from longtown.store import tables
from longtown.store.claims import is_claimed, try_claim
from longtown.store.database import Database
from longtown.store.reads import Row
from longtown.store.runs import StoredRun, get_run, insert_run

Batch = dict[str, list[Row]]
_BATCH_ROWS = 5000
_BATCH_CHARACTERS = 8_000_000


def store_import(db: Database, rows: Iterable[tuple[str, Row]], **columns: Any) -> StoredRun:
    """Add a run and stream its (table, row) pairs in."""
    columns["status"] = "imported"
    if db.path:
        _store_in_turns(db, rows, columns)
    else:
        with db.writing() as connection:
            id = insert_run(db, connection, **columns)
            for batch in _batches(rows, id):
                _insert(connection, batch)
    return get_run(db, columns["name"])


def _store_in_turns(db: Database, rows: Iterable[tuple[str, Row]], columns: Row) -> None:
    """SQLite has one writer at a time, so each batch is committed alone to let the others in.

    Every reader starts from the row in `runs`, and that is written last.
    """
    _remove_abandoned(db)
    with db.writing() as connection:
        id = insert_run(db, connection, **columns)
        connection.execute(delete(tables.runs).filter_by(id=id))  # No id is ever given out again.
    release = try_claim(db, id, cursor=None)
    try:
        for batch in _batches(rows, id):
            with db.writing() as connection:
                _insert(connection, batch)
        with db.writing() as connection:
            insert_run(db, connection, id=id, **columns)
    finally:
        if release:
            release()
        with suppress(LongtownError):
            _remove_abandoned(db)


def _remove_abandoned(db: Database) -> None:
    """The rows of imports that failed or were killed. Each begins with its agents' seats."""
    seats = tables.seats.c
    unlisted = select(seats.run).distinct().where(seats.run.not_in(select(tables.runs.c.id)))
    with db.reading() as connection:
        ids = connection.scalars(unlisted).all()
    for id in [id for id in ids if not is_claimed(db, id)]:
        with db.writing() as connection:
            if connection.scalar(unlisted.filter_by(run=id)):  # It may have finished meanwhile.
                for table in tables.RUN_TABLES:
                    connection.execute(delete(table).filter_by(run=id))


def _batches(rows: Iterable[tuple[str, Row]], run: int) -> Iterator[Batch]:
    batch: Batch = defaultdict(list)
    size = 0
    for table, row in rows:
        batch[table].append({"run": run, **row})
        size += len(row.get("args") or "") + len(row.get("result") or "")
        if len(batch[table]) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = defaultdict(list), 0
    yield batch


def _insert(connection: Connection, batch: Batch) -> None:
    for table, rows in batch.items():
        connection.execute(insert(tables.metadata.tables[table]), rows)
