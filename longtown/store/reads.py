"""Reading a run's stored rows. Nothing here re-runs anything."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

import orjson
from sqlalchemy import Select, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.ranges import from_ranges
from longtown.store.runs import StoredRun

Row = dict[str, Any]
_BATCH = 2000
_IN_ORDER = {
    "memories": ("tick", "agent", "id"),
    "model_calls": ("tick", "seq"),
    "inputs": ("tick", "seq"),
}


def read_rows(
    db: Database,
    run: StoredRun,
    table: str,
    *,
    ticks: tuple[int, int] | None = None,
    columns: Sequence[str] = (),
    limit: int | None = None,
    newest_first: bool = False,
    **equal: Any,
) -> Generator[Row, None, None]:
    """A table's rows in order of occurrence, streamed, with JSON decoded.

    `ticks` is a first and a last tick, both included. Each other keyword is a column and the
    value that it must have, or a list of them.
    """
    source = tables.READABLE[table]
    names = list(columns) or [column.name for column in source.columns if column.name != "run"]
    query: Select[Any] = select(*[source.c[name] for name in names]).where(source.c.run == run.id)
    if ticks:
        query = query.where(source.c.tick.between(*ticks))
    for name, value in equal.items():
        several = isinstance(value, list | tuple | set | frozenset)
        query = query.where(source.c[name].in_(value) if several else source.c[name] == value)
    order = [source.c[name] for name in _IN_ORDER.get(table, ())] or list(source.primary_key)[1:]
    query = query.order_by(*[c.desc() if newest_first else c for c in order]).limit(limit)
    encoded = [name for name in names if name in tables.JSON_COLUMNS]
    with db.reading() as connection:
        result = connection.execution_options(yield_per=_BATCH).execute(query)
        for batch in result.partitions():
            for values in batch:
                row = dict(zip(names, values, strict=False))
                for name in encoded:
                    if row[name] is not None:
                        row[name] = orjson.loads(row[name])
                yield row


def name_tools(db: Database, run: StoredRun, decisions: Iterable[Row]) -> Iterator[Row]:
    """Rows of `decisions`, each with its `tools` as the names that were on offer."""
    names: dict[int, str] = {}
    for row in decisions:
        ids = list(from_ranges(row["tools"] or ""))
        if not all(id in names for id in ids):  # A run that is going may add some.
            names = {tool["id"]: tool["name"] for tool in read_rows(db, run, "tools")}
        yield row | {"tools": [names[id] for id in ids]}


def models_at(db: Database, run: StoredRun, tick: int) -> dict[str, str]:
    """The model that plays each agent at a tick."""
    return {row["agent"]: row["model"] for row in read_rows(db, run, "seats", ticks=(0, tick))}
