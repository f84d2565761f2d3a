"""Reading a few columns of many rows quickly, as the daily metrics must."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import select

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
    """`make(*columns)` for each row in order, JSON undecoded; only those `having` a column set."""
    source = tables.metadata.tables[table]
    query = (
        select(*[source.c[name] for name in columns])
        .where(source.c.run == run.id, source.c.tick.between(*ticks))
        .order_by(*list(source.primary_key)[1:])
    )
    if having:
        query = query.where(source.c[having].is_not(None))
    with db.reading() as connection:
        for batch in connection.execution_options(yield_per=_BATCH).execute(query).partitions():
            yield from [make(*row) for row in batch]
