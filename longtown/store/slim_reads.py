"""Reading a few columns of many rows quickly, as the daily metrics must."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import TypeVar

from sqlalchemy import TextClause, text

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.runs import StoredRun

Record = TypeVar("Record")
_BATCH = 5000


def read_records(
    db: Database,
    run: StoredRun,
    table: str,
    ticks: tuple[int, int],
    columns: Sequence[str],
    make: Callable[..., Record],
    *,
    having: str | None = None,
) -> Iterator[Record]:
    """`make(*columns)` for each row in order; only those `having` a column set.

    Values are as the driver gives them: JSON is text, and a boolean may be 0 or 1.
    """
    query = _query(table, tuple(columns), having)
    with db.reading() as connection:
        result = connection.execute(query, {"id": run.id, "first": ticks[0], "last": ticks[1]})
        for batch in result.partitions(_BATCH):
            yield from starmap(make, batch)


@cache
def _query(table: str, columns: tuple[str, ...], having: str | None) -> TextClause:
    """As text, since SQLAlchemy takes longer to build a query than SQLite to answer it."""
    order = ", ".join(column.name for column in tables.metadata.tables[table].primary_key)
    query = text(
        f"SELECT {', '.join(columns)} FROM {table} "
        "WHERE run = :id AND tick BETWEEN :first AND :last "
        f"{f'AND {having} IS NOT NULL ' if having else ''}ORDER BY {order}"
    )
    return query.execution_options(stream_results=True)
