"""Which version of Longtown, and which config, played which of a run's ticks."""

import re
from collections.abc import Iterator
from typing import Any

import orjson
from sqlalchemy import Connection, insert, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun, timestamp
from longtown.version import __version__

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


def insert_setup(connection: Connection, config: dict[str, Any], **columns: Any) -> None:
    now = {"created": timestamp(), "version": __version__, "config": orjson.dumps(config).decode()}
    connection.execute(insert(tables.setups), now | columns)


def note_setup(db: Database, run: StoredRun, rules_version: int, config: dict[str, Any]) -> None:
    """Under the run's claim, before it plays on: adds a row if anything differs from the last."""
    c = tables.setups.c
    query = select(c.id, c.version, c.rules_version, c.config).where(c.run == run.id)
    with db.reading() as connection:
        id, *versions, text = connection.execute(query.order_by(c.id.desc()).limit(1)).one()
    if versions != [__version__, rules_version] or orjson.loads(text) != config:
        with db.writing() as connection:
            when = {"run": run.id, "id": id + 1, "tick": run.tick + 1}
            insert_setup(connection, config, rules_version=rules_version, **when)


def read_setups(db: Database, run: StoredRun) -> Iterator[Row]:
    """Each with its `last_tick`, None if it played none, and its `changes` to the one before."""
    setups = list(read_rows(db, run, "setups"))
    ends = [each["tick"] - 1 for each in setups[1:]] + [run.tick]
    for before, setup, end in zip(setups[:1] + setups, setups, ends, strict=False):
        yield setup | {
            "day": run.day_of(setup["tick"]),
            "last_tick": end if end >= setup["tick"] else None,
            "changes": dict(_changes(before["config"], setup["config"])),
        }


def _changes(old: Any, new: Any, *path: str) -> Iterator[tuple[str, Row]]:
    """By dotted key, as `--set` takes it."""
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            part = key if _BARE_KEY.fullmatch(key) else orjson.dumps(key).decode()
            yield from _changes(old.get(key), new.get(key), *path, part)
    else:
        yield ".".join(path), {"from": old, "to": new}
