"""One writer per run.

A claim is a lock that the system frees when its holder dies: a file lock beside a SQLite database,
an advisory lock in PostgreSQL. Each claim also raises the run's generation, and a tick commits only
under the generation that it claimed, so a holder that lost its lock cannot write either.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Self, cast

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


class _Link:
    """The connection through which one thread writes all its runs. No transaction spans a wait."""

    def __init__(self, db: Database) -> None:
        self.handle = db.engine.raw_connection()
        self.connection = cast(Any, self.handle.driver_connection)
        self.handle.detach()  # It holds PostgreSQL's locks, so it must not go back to the pool.
        self.runs: set[int] = set()
        if db.path:
            self.connection.execute("PRAGMA busy_timeout = 0")


_links: dict[tuple[Database, int], _Link] = {}


class Claim:
    """A run's lock, and the connection to write it with."""

    def __init__(self, db: Database, run_id: int) -> None:
        self._db, self._id, self._key = db, run_id, (db, threading.get_ident())
        link = _links.get(self._key)
        if link is None or getattr(link.connection, "closed", False):
            link = _links[self._key] = _Link(db)
        self._link, self.connection = link, link.connection
        self._unlock: Callable[[], None] | None = None

    @classmethod
    def take(cls, db: Database, run_id: int) -> Self | None:
        """None if it is held."""
        claim = cls(db, run_id)
        try:
            # PostgreSQL would give a connection the same lock twice.
            if run_id not in claim._link.runs:
                claim._unlock = try_claim(db, run_id, claim.connection.cursor())
        except db.engine.dialect.loaded_dbapi.OperationalError as error:
            raise db.down(error) from error
        finally:
            if not claim._unlock:
                claim.release()
        if not claim._unlock:
            return None
        claim._link.runs.add(run_id)
        return claim

    def release(self) -> None:
        link, (unlock, self._unlock) = self._link, (self._unlock, None)
        # If the connection has failed, its locks are gone already.
        with suppress(self._db.engine.dialect.loaded_dbapi.Error):
            try:
                if unlock:
                    link.runs.discard(self._id)
                    unlock()
                self.connection.rollback()
            finally:
                if not link.runs:
                    if _links.get(self._key) is link:
                        del _links[self._key]
                    link.handle.close()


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
    unlock = "SELECT pg_advisory_unlock(%s::int, %s::int)"
    return partial(cursor.execute, unlock, (_RUN_LOCKS, run_id)) if cursor.fetchone()[0] else None
