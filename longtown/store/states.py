"""The state and the memories at any tick: the latest snapshot, plus the changes since."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import starmap
from typing import Any

import orjson
from sqlalchemy import Connection, Select, func, select, text, true

from longtown.memory.records import Memory, Shelf
from longtown.store import tables
from longtown.store.compression import pack, unpack
from longtown.store.database import Database
from longtown.store.records import Checkpoint
from longtown.store.runs import StoredRun
from longtown.world.state import Change

# Entities by kind and then by id.
StoredState = dict[str, dict[str, dict[str, Any]]]
_SEQS_PER_TICK = 2**32
_MEMORIES = (
    "SELECT agent, id, tick, kind, text, importance, topic, about, target, event, sources "
    "FROM memories_by_row WHERE run = :run AND agent = :agent AND tick <= :tick AND "
)
# For each id, the row of `perceptions` that holds the memory if any does.
_CITING_ROWS = (
    "WITH wanted (id) AS (VALUES {}) SELECT coalesce((SELECT p.id FROM perceptions p WHERE "
    "p.run = :run AND p.agent = :agent AND p.id <= w.id ORDER BY p.id DESC LIMIT 1), 0) "
    "FROM wanted w"
)


def pack_snapshot(entities: Iterable[Change]) -> list[tuple[str, bytes]]:
    """Each kind, and its entities as compressed JSON Lines."""
    lines: dict[str, list[Any]] = defaultdict(list)
    for kind, _, data in entities:
        lines[kind].append(data)
    return [(kind, pack("\n".join(each).encode())) for kind, each in lines.items()]


def read_state(
    db: Database, run: StoredRun, tick: int, kinds: Collection[str] | None = None
) -> StoredState:
    """As of the end of that tick, as plain data: it needs no scenario. `kinds` reads only those."""
    with db.reading() as connection:
        taken, snapshot = _latest_snapshot(connection, run, tick, kinds)
        query = _last_changes(run, taken + 1, tick, kinds) if taken < tick else None
        changes = [] if query is None else connection.execute(query).all()
    state: StoredState = {kind: {} for kind in kinds or ()}
    for kind, lines in snapshot.items():
        state[kind] = {entity["id"]: entity for entity in _decoded(lines)}
    for kind, id, data in changes:
        if data is None:
            state.get(kind, {}).pop(id, None)
        else:
            state.setdefault(kind, {})[id] = orjson.loads(data)
    return state


def read_checkpoint(db: Database, run: StoredRun, tick: int) -> Checkpoint:
    """The hash rests on each entity's exact text and place, so every change is applied in turn."""
    c = tables.entities.c
    with db.reading() as connection:
        taken, snapshot = _latest_snapshot(connection, run, tick, None)
        texts = {
            kind: {
                entity["id"]: line.decode()
                for entity, line in zip(_decoded(lines), lines.split(b"\n"), strict=True)
            }
            for kind, lines in snapshot.items()
        }
        since = select(c.kind, c.id, c.data).where(c.run == run.id, c.tick > taken, c.tick <= tick)
        for kind, id, data in connection.execute(since.order_by(c.tick, c.seq)):
            if data is None:
                del texts[kind][id]
            else:
                texts.setdefault(kind, {})[id] = data
        shelves = {id: orjson.loads(data) for id, data in texts.get(Shelf.table, {}).items()}
        memories = [
            memory
            for agent in texts.get("agent", {})
            for memory in _working_set(connection, run, tick, agent, shelves.get(agent))
        ]
    entities = [Change(kind, id, data) for kind, rows in texts.items() for id, data in rows.items()]
    return Checkpoint(tick, entities, memories)


def _working_set(
    connection: Connection, run: StoredRun, tick: int, agent: str, shelf: dict[str, Any] | None
) -> list[Memory]:
    """The memories that an agent could search at a tick, given its `shelf` entity then.

    Rows are found by key, so that the agent's archive is never read.
    """
    whose = {"run": run.id, "agent": agent, "tick": tick}
    kept, since = (shelf["kept"], shelf["since"]) if shelf else ([], 0)
    parts = [f"row_id >= {since:d}"]
    if shelf:
        wanted = ", ".join(f"({id:d})" for id in (*kept, since))
        citing = connection.scalars(text(_CITING_ROWS.format(wanted)), whose)
        keys = ", ".join(f"{id:d}" for id in {*kept, *citing})
        parts.append(f"row_id IN ({keys})")
    rows = [row for part in parts for row in connection.execute(text(_MEMORIES + part), whose)]
    by_id, held = {row[1]: row for row in rows}, set(kept)
    in_order = [row for id, row in sorted(by_id.items()) if id >= since or id in held]
    fields = [(*row[:-1], tuple(orjson.loads(row[-1] or "[]"))) for row in in_order]
    return list(starmap(Memory, fields))


def _latest_snapshot(
    connection: Connection, run: StoredRun, tick: int, kinds: Collection[str] | None
) -> tuple[int, dict[str, bytes]]:
    """Its tick, or -1 if there is none; and each kind's JSON Lines."""
    c = tables.snapshots.c
    taken = connection.scalar(select(func.max(c.tick)).where(c.run == run.id, c.tick <= tick))
    if taken is None:
        return -1, {}
    query = select(c.kind, c.packed).where(c.run == run.id, c.tick == taken)
    rows = connection.execute(query.where(c.kind.in_(kinds)) if kinds else query)
    return taken, {kind: unpack(packed) for kind, packed in sorted(rows)}


def _decoded(lines: bytes) -> list[dict[str, Any]]:
    entities: list[dict[str, Any]] = orjson.loads(b"[%b]" % lines.replace(b"\n", b","))
    return entities


def _last_changes(
    run: StoredRun, first: int, last: int, kinds: Collection[str] | None
) -> Select[str, str, str | None]:
    """Each entity's last change within some ticks, in the order of their first changes."""
    c = tables.entities.c
    place = c.tick * _SEQS_PER_TICK + c.seq
    spans = (
        select(func.min(place).label("earliest"), func.max(place).label("latest"))
        .where(c.run == run.id, c.tick.between(first, last), c.kind.in_(kinds) if kinds else true())
        .group_by(c.id, c.kind)
        .subquery()
    )
    tick, seq = spans.c.latest // _SEQS_PER_TICK, spans.c.latest % _SEQS_PER_TICK
    return (
        select(c.kind, c.id, c.data)
        .where(c.run == run.id, c.tick == tick, c.seq == seq)
        .order_by(spans.c.earliest)
    )
