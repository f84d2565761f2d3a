"""The reads behind the viewer: a page of rows, and a few tallies."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import orjson
from sqlalchemy import ColumnElement, Result, Table, event, func, or_, select, tuple_

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row
from longtown.store.runs import StoredRun

PagedTable = Literal[
    "actions", "events", "decisions", "model_calls", "memories", "entities", "labels"
]
Position = tuple[int, int]  # A tick, and a row's number.

_NUMBERED_BY_SEQ = ("model_calls", "entities")
# As a kind of event, it stands for every event that holds someone's own words.
_WORDS = "words"
_PAYMENT_VERBS = {"paid": '"payer":"', "received": '"payer":null'}
_SEARCHED = {
    "events": ("text", "kind"),
    "actions": ("args", "result", "tool"),
    "decisions": ("reason",),
    "entities": ("data",),
    "labels": ("reason", "data"),
}


@dataclass(frozen=True)
class Selection:
    """Which rows. A part that is left empty selects all."""

    ticks: tuple[int, int]
    ids: tuple[int, int] | None = None
    agents: Sequence[str] = ()  # Of an event: its actor, target, payer or payee. "" is none.
    kinds: Sequence[str] = ()  # Of an action: its tool. Of a decision or a call: its purpose.
    text: str = ""  # Each of its words, anywhere in the row.
    proposal: str = ""


def refuse_writes(db: Database) -> None:
    """From now on the database itself rejects any write through this handle."""
    setting = "PRAGMA query_only = ON" if db.path else "SET default_transaction_read_only = on"

    @event.listens_for(db.engine, "connect")
    def restrict(connection: Any, _: Any) -> None:
        connection.execute(setting)
        connection.commit()

    db.engine.dispose()


def read_page(
    db: Database,
    run: StoredRun,
    table: PagedTable,
    selection: Selection,
    *,
    limit: int,
    after: Position | None = None,
    newest_first: bool = False,
) -> tuple[list[Row], Position | None]:
    """Up to `limit` rows, and the position to go on from if there are more."""
    source = tables.READABLE[table]
    number = source.c.seq if table in _NUMBERED_BY_SEQ else source.c.id
    # One agent's memories lie together in the order of their ids, which is also that of time.
    order = [number] if table == "memories" else [source.c.tick, number]
    first, last = selection.ticks
    query = select(*[c for c in source.c if c.name != "run"]).where(source.c.run == run.id)
    if after:
        here, there = tuple_(*order), tuple_(*after[-len(order) :])
        query = query.where(here < there if newest_first else here > there)
        first, last = (first, min(last, after[0])) if newest_first else (max(first, after[0]), last)
    if selection.ids:
        query = query.where(number.between(*selection.ids))
    query = query.where(source.c.tick.between(first, last), *_conditions(source, selection))
    query = query.order_by(*[c.desc() if newest_first else c for c in order]).limit(limit + 1)
    with db.reading() as connection:
        rows = _plain(connection.execute(query))
    page = rows[:limit]
    for row in page:
        for name in tables.JSON_COLUMNS & row.keys():
            row[name] = row[name] and orjson.loads(row[name])
    return page, (page[-1]["tick"], page[-1][number.name]) if len(rows) > limit else None


def _plain(result: Result[Any]) -> list[Row]:
    names = [str(name) for name in result.keys()]  # noqa: SIM118
    return [dict(zip(names, row, strict=True)) for row in result]


def _conditions(source: Table, selection: Selection) -> list[ColumnElement[bool]]:
    c, conditions = source.c, list[ColumnElement[bool]]()
    if (agents := selection.agents) and "actor" in c:
        concerned = func.coalesce(c.actor, c.target, "")
        paid = [_has(c.data, role, agents[0]) for role in ("payer", "payee") if len(agents) == 1]
        conditions.append(or_(concerned.in_(agents), c.target.in_(agents), *paid))
    elif agents:
        conditions.append((c.agent if "agent" in c else c.id).in_(agents))
    if selection.kinds and source.name == "labels":
        conditions.append(_has(c.data, "is_finding", True))
    elif selection.kinds:
        kind = next(c[name] for name in ("tool", "kind", "purpose") if name in c)
        worded = source.name == "events" and _WORDS in selection.kinds
        also = [c.data.contains(f'"{_WORDS}":"')] if worded else []
        conditions.append(or_(kind.in_(selection.kinds), *also))
    conditions += [_mentions(source, word) for word in dict.fromkeys(selection.text.split())]
    if selection.proposal and "data" in c:
        conditions.append(_has(c.data, "proposal", selection.proposal))
    return conditions


def _has(data: ColumnElement[str], key: str, value: object) -> ColumnElement[bool]:
    return data.contains(orjson.dumps({key: value}).decode()[1:-1], autoescape=True)


def _mentions(source: Table, word: str) -> ColumnElement[bool]:
    c = source.c
    # SQLite folds the case of ASCII letters alone, and a column of JSON escapes its quotes.
    cases = {word} if word.isascii() else {word, word.lower(), word.upper(), word.capitalize()}
    spellings = sorted(cases | {orjson.dumps(case).decode()[1:-1] for case in cases})
    names = _SEARCHED.get(source.name, ("text",))
    found = [c[name].icontains(each, autoescape=True) for name in names for each in spellings]
    if source.name == "events":
        # An event's text may leave out what was written, and who paid whom.
        is_payment = c.kind == "payment"
        for each in spellings:
            plain = re.sub(r"([/%_])", r"/\1", each)
            found.append(c.data.ilike(f'%"{_WORDS}":"%{plain}%', escape="/"))
            found.append(is_payment & c.data.icontains(each, autoescape=True))
        if payer := _PAYMENT_VERBS.get(word.lower()):
            found.append(is_payment & c.data.contains(payer))
    return or_(*found)


def count_events(
    db: Database, run: StoredRun, kinds: Collection[str], ticks: tuple[int, int], limit: int
) -> list[Row]:
    """For each tick and kind: how many there were, and the `id` of the first."""
    c = tables.events.c
    query = (
        select(c.tick, c.kind, func.min(c.id).label("id"), func.count().label("count"))
        .where(c.run == run.id, c.tick.between(*ticks), c.kind.in_(kinds))
        .group_by(c.tick, c.kind)
        .order_by(c.tick, c.kind)
        .limit(limit)
    )
    with db.reading() as connection:
        return _plain(connection.execute(query))


def tools_used(db: Database, run: StoredRun, limit: int) -> list[str]:
    c = tables.actions.c
    query = select(c.tool).where(c.run == run.id).distinct().order_by(c.tool).limit(limit)
    with db.reading() as connection:
        return list(connection.scalars(query))


def parting_tick(db: Database, one: StoredRun, other: StoredRun) -> int | None:
    """The first tick whose states differ, or are unknown. None if the shorter run never does."""
    a, b = tables.ticks.alias().c, tables.ticks.alias().c
    query = select(func.min(a.tick)).where(a.run == one.id, b.run == other.id, a.tick == b.tick)
    differ = or_(a.state_hash != b.state_hash, a.state_hash.is_(None), b.state_hash.is_(None))
    with db.reading() as connection:
        tick: int | None = connection.scalar(query.where(differ))
    return tick if one.state_hash and other.state_hash else 0


def study_sizes(db: Database) -> dict[str, int]:
    """The number of runs in each study."""
    names, places = tables.studies.c, tables.study_runs.c
    size = select(func.count()).where(places.study == names.name).scalar_subquery()
    query = select(names.name, size).order_by(names.name)
    with db.reading() as connection:
        return {name: int(count) for name, count in connection.execute(query)}
