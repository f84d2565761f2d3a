"""Leases on an endpoint's request slots. They expire, so a dead worker's come free again."""

import time
import uuid
from collections.abc import Collection

from sqlalchemy import Connection, delete, func, insert, select, update

from longtown.store.database import Database
from longtown.store.tables import leases

_ENDPOINT_LOCKS = 0x4C56


def take_lease(
    db: Database, endpoint: str, concurrency: int, spacing: float, seconds: float
) -> str | None:
    """A new lease's id, unless `concurrency` are held or one began within `spacing` seconds."""
    c, here = leases.c, leases.c.endpoint == endpoint
    with db.writing() as connection:
        if db.path is None:
            lock = func.pg_advisory_xact_lock(_ENDPOINT_LOCKS, func.hashtext(endpoint))
            connection.execute(select(lock))
        now = _now(db, connection)
        over = (c.expires_at <= now) & (c.taken_at <= now - spacing)
        connection.execute(delete(leases).where(here, over))
        state = select(func.count().filter(c.expires_at > now), func.max(c.taken_at)).where(here)
        held, latest = connection.execute(state).one()
        if held >= concurrency or (latest is not None and latest > now - spacing):
            return None
        id = uuid.uuid4().hex
        connection.execute(
            insert(leases).values(id=id, endpoint=endpoint, taken_at=now, expires_at=now + seconds)
        )
    return id


def expire_leases(db: Database, ids: Collection[str], seconds: float) -> None:
    """Make them end this long from now: 0 gives them back."""
    with db.writing() as connection:
        ending = _now(db, connection) + seconds
        connection.execute(update(leases).where(leases.c.id.in_(ids)).values(expires_at=ending))


def _now(db: Database, connection: Connection) -> float:
    """The server's clock, since those of a cluster's machines need not agree."""
    if db.path:
        return time.time()
    return float(connection.scalar(select(func.extract("epoch", func.clock_timestamp()))) or 0)
