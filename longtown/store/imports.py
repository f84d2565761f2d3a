"""Storing a run that was made elsewhere."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, insert

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun, get_run, insert_run

_BATCH_ROWS = 2000
_BATCH_CHARACTERS = 8_000_000


def store_import(
    db: Database, rows: Iterable[tuple[str, dict[str, Any]]], **columns: Any
) -> StoredRun:
    """Add a run and stream its (table, row) pairs in, whole or not at all."""
    with db.writing() as connection:
        id = insert_run(db, connection, status="imported", **columns)
        waiting: dict[str, list[dict[str, Any]]] = defaultdict(list)
        size = 0
        for table, row in rows:
            waiting[table].append({"run": id, **row})
            size += len(row.get("args") or "") + len(row.get("result") or "")
            if len(waiting[table]) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
                _flush(connection, waiting)
                size = 0
        _flush(connection, waiting)
    return get_run(db, columns["name"])


def _flush(connection: Connection, waiting: dict[str, list[dict[str, Any]]]) -> None:
    for table, batch in waiting.items():
        connection.execute(insert(tables.metadata.tables[table]), batch)
    waiting.clear()
