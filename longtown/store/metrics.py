"""Stored daily metrics. They are derived from the other tables, so they can be made again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import select, text

from longtown.store import tables
from longtown.store.compression import pack, unpack
from longtown.store.database import Database
from longtown.store.runs import StoredRun

# Two readers may measure one day at once, and the one that saw less of it must not win.
_REPLACE = text(
    "INSERT INTO metrics (run, day, tick, version, data, detail) "
    "VALUES (:run, :day, :tick, :version, :data, :detail) ON CONFLICT (run, day) DO UPDATE SET "
    "tick = excluded.tick, version = excluded.version, data = excluded.data, "
    "detail = excluded.detail WHERE excluded.tick >= metrics.tick"
)


class MeasuredDay(NamedTuple):
    """The world's `values` as of `tick`, by the definitions of that `version`."""

    day: int
    tick: int
    version: int
    values: dict[str, Any]


def store_day(db: Database, run: StoredRun, measured: MeasuredDay, detail: object) -> None:
    """`detail` is any JSON. It is packed, so SQL cannot look into it."""
    row = {"run": run.id, "day": measured.day, "tick": measured.tick, "version": measured.version}
    texts = {"data": orjson.dumps(measured.values).decode(), "detail": pack(orjson.dumps(detail))}
    with db.writing() as connection:
        connection.execute(_REPLACE, row | texts)


def measured_days(db: Database, run: StoredRun) -> list[MeasuredDay]:
    c = tables.metrics.c
    query = select(c.day, c.tick, c.version, c.data).filter_by(run=run.id).order_by(c.day)
    with db.reading() as connection:
        rows = connection.execute(query).all()
    return [
        MeasuredDay(day, tick, version, orjson.loads(data)) for day, tick, version, data in rows
    ]


def details(db: Database, run: StoredRun, **equal: int) -> Iterator[tuple[int, Any]]:
    """Each day with its detail. A keyword, `day` or `tick`, picks among them."""
    c = tables.metrics.c
    query = select(c.day, c.detail).filter_by(run=run.id, **equal).order_by(c.day)
    with db.reading() as connection:
        rows = connection.execute(query).all()
    return ((day, orjson.loads(unpack(detail))) for day, detail in rows)
