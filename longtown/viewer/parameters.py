"""What the routes take and give."""

from collections.abc import Iterator
from typing import Annotated, Any

import orjson
from fastapi import Depends, Query, Request, Response

from longtown.store.database import Database
from longtown.store.runs import StoredRun, get_run
from longtown.viewer.read_only import ReadOnlyStore

LARGEST = 2**62


async def _store(request: Request) -> ReadOnlyStore:
    store: ReadOnlyStore = request.app.state.store
    return store


Store = Annotated[ReadOnlyStore, Depends(_store)]


def _database(store: Store) -> Iterator[Database]:
    with store.opened() as db:
        yield db


Db = Annotated[Database, Depends(_database)]


def _run(db: Db, run: str) -> StoredRun:
    return get_run(db, run)


NamedRun = Annotated[StoredRun, Depends(_run)]
Number = Annotated[int, Query(ge=0, le=LARGEST)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str | None, Query(pattern=r"^[0-9]{1,18}\.[0-9]{1,18}$")]
Words = Annotated[list[str] | None, Query(max_length=500)]
Text = Annotated[str, Query(max_length=500)]


def as_json(document: Any, status: int = 200) -> Response:
    content = orjson.dumps(document, option=orjson.OPT_NON_STR_KEYS)
    return Response(content, status, media_type="application/json")
