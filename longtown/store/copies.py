"""Copying a run: up to a tick for a fork, or whole into another database."""

from typing import Any

from sqlalchemy import Select, Table, func, insert, literal, select, text

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.inputs import SHOCK
from longtown.store.runs import StoredRun, get_run, insert_run
from longtown.store.spending import copy_account, insert_account

_BATCH = 5000
_INHERITED = ("scenario", "seed", "rules_version", "ticks_per_day", "agents", "initial_hash")
# What the parent paid for costs the fork nothing.
_REUSED = {"reused": True, "cost_usd": 0.0}


def branch_run(db: Database, parent: StoredRun, tick: int, **columns: Any) -> StoredRun:
    """A new run that holds its own copy of the parent's rows up to the end of `tick`."""
    ticks = tables.ticks.c
    with db.writing() as connection:
        last = connection.execute(select(tables.ticks).filter_by(run=parent.id, tick=tick)).one()
        done = select(func.sum(ticks.actions)).where(ticks.run == parent.id, ticks.tick <= tick)
        if "account" not in columns:
            columns["account"] = insert_account(connection, name=columns["name"])
        id = insert_run(
            db,
            connection,
            **{name: getattr(parent, name) for name in _INHERITED} | columns,
            status="new",
            tick=tick,
            alive=last.alive,
            state_hash=last.state_hash,
            actions=int(connection.scalar(done) or 0),
            model_calls=0,
            parent=parent.name,
            parent_uid=parent.uid,
            fork_tick=tick,
        )
        for table in tables.RUN_TABLES:
            if table not in (tables.metrics, tables.judges, tables.labels):
                inherited = _rows_of(table, parent, {"run": id, **_REUSED})
                if table is tables.messages:
                    # The operator's later answers are inputs too, and enter the fork when they
                    # did. One that still waits belongs after the parent's last tick.
                    if tick < parent.tick:
                        inherited = inherited.where(
                            table.c.tick.is_not(None), table.c.agent != SHOCK
                        )
                elif "tick" in table.c:
                    inherited = inherited.where(table.c.tick <= tick)
                connection.execute(insert(table).from_select(list(table.c), inherited))
    return get_run(db, columns["name"])


def copy_run(source: Database, run: StoredRun, target: Database, name: str) -> StoredRun:
    with source.reading() as reading, target.writing() as writing:
        # One view of the source throughout, in case the run is still going.
        reading.execute(
            text("BEGIN" if source.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        )
        now = reading.execute(select(tables.runs).filter_by(id=run.id)).one()._asdict()
        columns = now | {"name": name, "config": run.config}
        del columns["id"]
        if run.account:
            columns["account"] = copy_account(reading, run.account, writing, name)
        id = insert_run(target, writing, **columns)
        for table in tables.RUN_TABLES:
            query = _rows_of(table, run, {"run": id}).execution_options(yield_per=_BATCH)
            for batch in reading.execute(query).mappings().partitions():
                writing.execute(insert(table), [dict(row) for row in batch])
    return get_run(target, name)


def _rows_of(table: Table, run: StoredRun, replaced: dict[str, Any]) -> Select[Any]:
    columns = [
        literal(replaced[c.name], c.type).label(c.name) if c.name in replaced else c
        for c in table.c
    ]
    return select(*columns).where(table.c.run == run.id)
