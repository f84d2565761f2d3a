"""The state and the memories at any tick: the latest daily snapshot, plus the changes since."""

from typing import Any

import orjson
from sqlalchemy import or_, select

from longtown.memory.records import Memory, Shelf
from longtown.store import tables
from longtown.store.database import Database
from longtown.store.records import Checkpoint
from longtown.store.rows import unpack
from longtown.store.runs import StoredRun
from longtown.world.state import Change

# Entities by table and then by id.
StoredState = dict[str, dict[str, dict[str, Any]]]


def read_state(db: Database, run: StoredRun, tick: int) -> StoredState:
    """As of the end of that tick, as plain data: it needs no scenario."""
    return {
        table: {id: orjson.loads(data) for id, data in rows.items()}
        for table, rows in _state_texts(db, run, tick).items()
    }


def read_checkpoint(db: Database, run: StoredRun, tick: int) -> Checkpoint:
    texts = _state_texts(db, run, tick)
    shelves = {id: orjson.loads(data) for id, data in texts.get(Shelf.table, {}).items()}
    return Checkpoint(
        tick,
        [Change(table, id, data) for table, rows in texts.items() for id, data in rows.items()],
        [
            memory
            for agent in texts.get("agent", {})
            for memory in read_working_set(db, run, tick, agent, shelves.get(agent))
        ],
    )


def read_working_set(
    db: Database, run: StoredRun, tick: int, agent: str, shelf: dict[str, Any] | None
) -> list[Memory]:
    """The memories that an agent could search at a tick, given its `shelf` entity then."""
    c = tables.memories.c
    query = select(*list(c)[1:]).where(c.run == run.id, c.agent == agent, c.tick <= tick)
    if shelf:
        query = query.where(or_(c.id >= shelf["since"], c.id.in_(shelf["kept"])))
    with db.reading() as connection:
        rows = connection.execute(query.order_by(c.id)).mappings().all()
    return [
        Memory(**{**row, "sources": tuple(orjson.loads(row["sources"] or "[]"))}) for row in rows
    ]


def _state_texts(db: Database, run: StoredRun, tick: int) -> dict[str, dict[str, str]]:
    snapshots, entities = tables.snapshots.c, tables.entities.c
    texts: dict[str, dict[str, str]] = {}
    with db.reading() as connection:
        latest = connection.execute(
            select(snapshots.tick, snapshots.packed)
            .where(snapshots.run == run.id, snapshots.tick <= tick)
            .order_by(snapshots.tick.desc())
            .limit(1)
        ).first()
        for table, data in unpack(latest.packed) if latest else ():
            texts.setdefault(table, {})[_id_of(data)] = data
        changes = connection.execute(
            select(entities.kind, entities.id, entities.data)
            .where(entities.run == run.id)
            .where(entities.tick > (latest.tick if latest else -1), entities.tick <= tick)
            .order_by(entities.tick, entities.seq)
        )
        for table, id, data in changes:
            if data is None:
                del texts[table][id]
            else:
                texts.setdefault(table, {})[id] = data
    return texts


def _id_of(data: str) -> str:
    """An entity's JSON begins with its id, so all the rest need not be decoded."""
    id = data[7 : data.index('"', 7)]
    return id if data.startswith('{"id":"') and "\\" not in id else str(orjson.loads(data)["id"])
