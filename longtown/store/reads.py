"""Reading a run's stored rows. Nothing here re-runs anything."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson
from sqlalchemy import Select, select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.pieces import joined, piece_ids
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
) -> Iterator[Row]:
    """A table's rows in order of occurrence, streamed, with JSON decoded.

    `ticks` is a first and a last tick, both included. Each other keyword is a column and the
    value that it must have, or a list of them.
    """
    source = tables.metadata.tables[table]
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


def read_model_calls(db: Database, run: StoredRun, **filters: Any) -> Iterator[Row]:
    """Rows of `model_calls`, each with its whole `request`: `messages`, `tools` and `params`."""
    calls = read_rows(db, run, "model_calls", **filters)
    while batch := list(islice(calls, 200)):
        texts = read_pieces(db, run, (id for call in batch for id in piece_ids(call["request"])))
        for call in batch:
            yield call | {"request": joined(call["request"], texts)}


def read_pieces(db: Database, run: StoredRun, ids: Iterable[int]) -> dict[int, str]:
    """By id. A decision's `tools` is one: the names on offer, with spaces between."""
    wanted = iter(set(ids))
    texts: dict[int, str] = {}
    while batch := list(islice(wanted, _BATCH)):
        texts |= {row["id"]: row["text"] for row in read_rows(db, run, "pieces", id=batch)}
    return texts


def models_at(db: Database, run: StoredRun, tick: int) -> dict[str, str]:
    """The model that plays each agent at a tick."""
    return {row["agent"]: row["model"] for row in read_rows(db, run, "seats", ticks=(0, tick))}
