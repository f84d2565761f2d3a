"""Replies to questions that were asked outside any run's ticks, such as a judge's."""

from collections.abc import Iterable
from typing import Any

import orjson
from sqlalchemy import delete, insert, select

from longtown.store.compression import pack
from longtown.store.database import Database
from longtown.store.records import InputRecord
from longtown.store.spending import append_within
from longtown.store.tables import replies

_BATCH = 500


def stored_replies(db: Database, topic: str, digests: Iterable[str]) -> dict[str, Any]:
    """By digest, each with its `cost_usd`."""
    c, wanted, found = replies.c, list(digests), dict[str, Any]()
    query = select(c.digest, c.value, c.cost_usd).filter_by(topic=topic)
    with db.reading() as connection:
        for start in range(0, len(wanted), _BATCH):
            rows = connection.execute(query.where(c.digest.in_(wanted[start : start + _BATCH])))
            found |= {d: orjson.loads(value) | {"cost_usd": cost} for d, value, cost in rows}
    return found


def replies_in(db: Database, topic: str) -> list[Any]:
    """Each with its `cost_usd`."""
    query = select(replies.c.value, replies.c.cost_usd).filter_by(topic=topic)
    with db.reading() as connection:
        return [orjson.loads(v) | {"cost_usd": cost} for v, cost in connection.execute(query)]


def store_reply(
    db: Database, topic: str, run: int | None, account: int, record: InputRecord
) -> None:
    """The reply and its bill, in one transaction. It replaces an earlier one to that request."""
    call = record.answer.call
    row = {
        "run": run,
        "value": orjson.dumps(record.answer.value).decode(),
        "cost_usd": call.cost_usd if call else 0.0,
        "messages": pack(orjson.dumps(call.messages if call else [])),
    }
    with db.writing() as connection:
        connection.execute(delete(replies).filter_by(topic=topic, digest=record.digest))
        connection.execute(insert(replies).values(topic=topic, digest=record.digest, **row))
        append_within(db, connection, account, [record])


def forget_replies(db: Database, topic: str) -> None:
    with db.writing() as connection:
        connection.execute(delete(replies).filter_by(topic=topic))
