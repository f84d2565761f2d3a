"""Which version of Longtown, which config and which sources played which of a run's ticks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import orjson
from sqlalchemy import Connection, insert

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun, timestamp
from longtown.version import __version__
from longtown.world.text import clean_text, digest

# Texts by kind ("plugin", "content" or "tool") and by name.
Sources = dict[str, dict[str, str]]
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


@dataclass(frozen=True)
class Setup:
    id: int
    tick: int  # The first that it played.
    version: str
    rules_version: int
    config: dict[str, Any]
    sources: Sources  # Empty if the release that played it kept none.


def insert_setup(
    connection: Connection, sources: Sources, config: dict[str, Any], **columns: Any
) -> None:
    now = {"created": timestamp(), "version": __version__, "config": orjson.dumps(config).decode()}
    connection.execute(insert(tables.setups), now | columns)
    of_setup = {"run": columns["run"], "setup": columns["id"], "tick": columns["tick"]}
    rows = [
        of_setup | {"kind": kind, "name": name, "text": clean_text(text)}
        for kind, texts in sources.items()
        for name, text in texts.items()
    ]
    if rows:
        connection.execute(insert(tables.sources), rows)


def note_setup(
    db: Database, run: StoredRun, rules_version: int, config: dict[str, Any], sources: Sources
) -> None:
    """Under the run's claim, before it plays on: adds a row if anything differs from the last."""
    last = stored_setups(db, run)[-1]
    if last != Setup(last.id, last.tick, __version__, rules_version, config, sources):
        with db.writing() as connection:
            when = {"run": run.id, "id": last.id + 1, "tick": run.tick + 1}
            changed = {} if sources == last.sources else sources
            insert_setup(connection, changed, config, rules_version=rules_version, **when)


def stored_setups(db: Database, run: StoredRun) -> list[Setup]:
    by_setup: dict[int, Sources] = defaultdict(lambda: {"plugin": {}, "content": {}, "tool": {}})
    for row in read_rows(db, run, "sources"):
        by_setup[row["setup"]][row["kind"]][row["name"]] = row["text"]
    setups: list[Setup] = []
    for row in read_rows(db, run, "setups", columns=[f.name for f in fields(Setup)][:-1]):
        sources = by_setup.get(row["id"], setups[-1].sources if setups else {})
        setups.append(Setup(**row, sources=sources))
    return setups


def read_setups(db: Database, run: StoredRun) -> Iterator[Row]:
    """Each with its `last_tick`, None if it played none, and its `changes` to the one before."""
    setups = list(read_rows(db, run, "setups"))
    ends = [each["tick"] - 1 for each in setups[1:]] + [run.tick]
    plugins = {each.id: each.sources.get("plugin", {}) for each in stored_setups(db, run)}
    for before, setup, end in zip(setups[:1] + setups, setups, ends, strict=False):
        edits = {
            f"the source of {name}": {"from": digest(was), "to": digest(now)}
            for name, was in plugins[before["id"]].items()
            if (now := plugins[setup["id"]].get(name, was)) != was
        }
        yield setup | {
            "day": run.day_of(setup["tick"]),
            "last_tick": end if end >= setup["tick"] else None,
            "changes": dict(_changes(before["config"], setup["config"])) | edits,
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
