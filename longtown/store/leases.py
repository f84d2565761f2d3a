"""Leases on requests in flight, which all the workers on one database share.

They expire unless they are renewed, so a dead worker's come free again.
"""

import asyncio
import os
import socket
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from longtown.store.database import Database, StorageDown
from longtown.store.tables import leases

LEASE_SECONDS = 30.0
_ENDPOINT_LOCKS = 0x4C56
_POLL_SECONDS = 0.05

# Built once, since they run for every request.
_c = leases.c
_NOW, _HERE = bindparam("now", type_=_c.taken_at.type), _c.endpoint == bindparam("key")
# A lease that was given back still counts against the rate.
_CLEAR = delete(leases).where(_HERE, _c.expires_at <= _NOW, _c.taken_at <= bindparam("before"))
_STATE = select(func.count().filter(_c.expires_at > _NOW), func.max(_c.taken_at)).where(_HERE)
_EXPIRE = update(leases).where(_c.id == bindparam("lease")).values(expires_at=bindparam("ending"))
_INSERT = insert(leases)


class SharedLeases:
    """For one event loop. A lease is renewed for as long as it is held."""

    def __init__(self, db: Database, seconds: float = LEASE_SECONDS) -> None:
        self._db, self._seconds = db, seconds
        self._held: defaultdict[str, list[str]] = defaultdict(list)
        self._swept: set[str] = set()
        self._renewal: asyncio.TimerHandle | None = None
        self._host = f"{socket.gethostname()} "

    def take(self, key: str, wanted: int, limit: float, spacing: float) -> tuple[int, float]:
        if key not in self._swept:
            self._swept.add(key)
            self._free_those_of_the_dead(key)
        mine = self._held[key]
        with self._locked(key) as (connection, now):
            connection.execute(_CLEAR, {"key": key, "now": now, "before": now - spacing})
            held, latest = connection.execute(_STATE, {"key": key, "now": now}).one()
            if latest is not None and (early := latest + spacing - now) > 0:
                return 0, early
            count = int(max(0, min(1 if spacing else wanted, limit - held)))
            if rows := [self._row(key, now, now + self._seconds) for _ in range(count)]:
                connection.execute(_INSERT, rows)
        mine += [row["id"] for row in rows]
        self._renewal = self._renewal or self._renew_later()
        return count, _POLL_SECONDS

    def give_back(self, key: str, count: int) -> None:
        held = self._held[key]
        self._held[key] = held[count:]
        self._expire(held[:count], 0)

    def hold_back(self, key: str, seconds: float) -> None:
        """As a lease that is over, but is taken at that later time."""
        with self._locked(key) as (connection, now):
            connection.execute(_INSERT, self._row(key, now + seconds, now))

    def close(self) -> None:
        if self._renewal:
            self._renewal.cancel()
        for key, held in self._held.items():
            self.give_back(key, len(held))

    def _row(self, key: str, taken_at: float, expires_at: float) -> dict[str, Any]:
        id = f"{self._host}{os.getpid()} {uuid.uuid4().hex}"
        return {"id": id, "endpoint": key, "taken_at": taken_at, "expires_at": expires_at}

    @contextmanager
    def _locked(self, key: str) -> Iterator[tuple[Connection, float]]:
        with self._db.writing() as connection:
            if self._db.path is None:
                lock = func.pg_advisory_xact_lock(_ENDPOINT_LOCKS, func.hashtext(key))
                connection.execute(select(lock))
            yield connection, _now(self._db, connection)

    def _expire(self, ids: Sequence[str], seconds: float) -> None:
        if ids:
            # A lease runs out by itself, so a failure here need not stop a run.
            with suppress(StorageDown), self._db.writing() as connection:
                ending = _now(self._db, connection) + seconds
                connection.execute(_EXPIRE, [{"lease": id, "ending": ending} for id in ids])

    def _renew_later(self) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(self._seconds / 3, self._renew)

    def _renew(self) -> None:
        self._expire([id for held in self._held.values() for id in held], self._seconds)
        self._renewal = self._renew_later()

    def _free_those_of_the_dead(self, key: str) -> None:
        """So that a command that is repeated just after a kill need not wait for them."""
        import psutil

        with self._db.reading() as connection:
            ids = connection.scalars(select(_c.id).where(_HERE), {"key": key}).all()
        local = (id for id in ids if id.startswith(self._host))
        self._expire([id for id in local if not psutil.pid_exists(int(id.split()[-2]))], 0)


def leases_held(db: Database, keys: Sequence[str]) -> int:
    with db.reading() as connection:
        live = _c.expires_at > _now(db, connection)
        return connection.scalar(select(func.count()).where(_c.endpoint.in_(keys), live)) or 0


def _now(db: Database, connection: Connection) -> float:
    """The server's clock, since those of a cluster's machines need not agree."""
    if db.path:
        return time.time()
    return float(connection.scalar(select(func.extract("epoch", func.clock_timestamp()))) or 0)
