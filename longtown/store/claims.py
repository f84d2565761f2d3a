"""One writer per run.

A claim is a lock that the system frees when its holder dies: a file lock beside a SQLite database,
an advisory lock in PostgreSQL. Each claim also raises the run's generation, and a tick commits only
under the generation that it claimed, so a holder that lost its lock cannot write either.
"""

import time
from collections.abc import Callable
from typing import Any

from sqlalchemy import text

from longtown.store.database import Database
from longtown.store.file_locks import is_locked, lock_path, try_lock

_RUN_LOCKS = 0x4C55
# A holder that was just killed, or a reader that is only looking, lets go within this time.
_PATIENCE_SECONDS = 1.5
# So that the server notices within a minute that a holder's machine has vanished.
_KEEPALIVE = (
    "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
)


def try_claim(db: Database, run_id: int, cursor: Any) -> Callable[[], None] | None:
    """Returns what releases the claim, or None if it is held. `cursor` is the writer's own."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        release = (
            try_lock(lock_path(db.path, run_id)) if db.path else _lock_in_server(cursor, run_id)
        )
        if release or time.monotonic() > deadline:
            return release
        time.sleep(0.05)


def is_claimed(db: Database, run_id: int) -> bool:
    if db.path is None:
        query = text(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
            "WHERE locktype = 'advisory' AND classid = :locks AND objid = :run AND granted "
            "AND datname = current_database()"
        )
        with db.reading() as connection:
            return bool(connection.scalar(query, {"locks": _RUN_LOCKS, "run": run_id}))
    return is_locked(lock_path(db.path, run_id))


def _lock_in_server(cursor: Any, run_id: int) -> Callable[[], None] | None:
    cursor.execute(_KEEPALIVE)
    cursor.execute("SELECT pg_try_advisory_lock(%s::int, %s::int)", (_RUN_LOCKS, run_id))
    # The lock ends with the writer's connection.
    return (lambda: None) if cursor.fetchone()[0] else None
