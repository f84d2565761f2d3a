"""The record of spending: a row for every billed reply, which is never changed or removed.

Each run has an account, and so has whatever shares a budget among runs, such as a study. The
transaction that appends rows adds them to the totals of their account and of its parent, so a
budget reads one row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, case, func, insert, select, text, update
from sqlalchemy.dialects import postgresql, sqlite

from longtown.store.database import Database
from longtown.store.listing import StoredRun
from longtown.store.records import DISCARDED, InputRecord
from longtown.store.tables import accounts, spending

_DISCARDED_BILLS = text(
    "SELECT prompt_tokens, completion_tokens, cached_tokens, cost_usd FROM spending "
    f"WHERE account = :account AND purpose = '{DISCARDED}' AND tick BETWEEN :first AND :last"
)
# Runs SQL that has ? for each of the values that follow it.
Execute = Callable[..., Any]
_ADD = "UPDATE accounts SET unpriced_calls = unpriced_calls + ?, spent_usd = spent_usd + ?"
_APPEND = f"INSERT INTO spending VALUES ({', '.join('?' * len(spending.c))})"


@dataclass(frozen=True)
class Balance:
    spent_usd: float = 0.0  # On the calls whose price is known.
    unpriced_calls: int = 0

    @property
    def cost_usd(self) -> float | None:
        """None if any call had no known price: unknown is not free."""
        return None if self.unpriced_calls else round(self.spent_usd, 12)


def balance(db: Database, key: str) -> Balance:
    """What the shared account with this key has paid, for runs that are gone too."""
    query = select(accounts.c.spent_usd, accounts.c.unpriced_calls).filter_by(key=key)
    with db.reading() as connection:
        return Balance(*connection.execute(query).first() or ())


def open_account(db: Database, name: str, shared: str | None = None) -> int:
    """A new account. What it pays also counts for the account with the key `shared`."""
    with db.writing() as connection:
        parent = None
        if shared:
            add = sqlite.insert(accounts) if db.path else postgresql.insert(accounts)
            connection.execute(add.values(name=shared, key=shared).on_conflict_do_nothing())
            parent = connection.scalar(select(accounts.c.id).filter_by(key=shared))
        return insert_account(connection, name=name, parent=parent)


def insert_account(connection: Connection, **columns: Any) -> int:
    added = connection.execute(insert(accounts).values(columns).returning(accounts.c.id))
    return int(added.scalar_one())


def close_account(db: Database, key: str) -> None:
    """Its rows stay, and the key is free for an account that starts at nothing."""
    with db.writing() as connection:
        connection.execute(update(accounts).filter_by(key=key).values(key=None))


def record_spending(db: Database, account: int, *records: InputRecord) -> None:
    """For replies that no run's writer stores."""
    with db.writing() as connection:
        append_within(db, connection, account, records)


def append_within(
    db: Database, connection: Connection, account: int, records: Sequence[InputRecord]
) -> None:
    mark = "?" if db.path else "%s"
    append(lambda sql, *v: connection.exec_driver_sql(sql.replace("?", mark), v), account, records)


def append(execute: Execute, account: int, records: Sequence[InputRecord]) -> None:
    """Within the caller's transaction. Inputs that are no calls of this account's are left out."""
    billed = [(r.key, call) for r in records if (call := r.answer.call) and not r.reused]
    if not billed:
        return
    costs = [call.cost_usd for _, call in billed]
    added = (costs.count(None), sum(filter(None, costs), 0.0))
    own = f"{_ADD}, last_seq = last_seq + ? WHERE id = ? RETURNING last_seq, parent"
    ((last, parent),) = execute(own, *added, len(billed), account).fetchall()
    if parent:
        execute(f"{_ADD} WHERE id = ?", *added, parent)
    for seq, (key, call) in enumerate(billed, last - len(billed) + 1):
        execute(
            *(_APPEND, account, seq, key.tick, key.purpose, call.model),
            *(call.prompt_tokens, call.completion_tokens, call.cached_tokens),
            *(call.cost_usd, call.sent_ms, call.response_id),
        )


def copy_account(source: Connection, account: int, target: Connection, name: str) -> int:
    """The copy counts for no shared account: that has not paid twice."""
    totals = select(accounts.c.last_seq, accounts.c.unpriced_calls, accounts.c.spent_usd)
    found = source.execute(totals.filter_by(id=account)).one()._asdict()
    copy = insert_account(target, name=name, **found)
    rows = select(spending).filter_by(account=account).execution_options(yield_per=5000)
    for batch in source.execute(rows).mappings().partitions():
        target.execute(insert(spending), [{**row, "account": copy} for row in batch])
    return copy


def discarded_bills(db: Database, run: StoredRun, ticks: tuple[int, int]) -> Sequence[Any]:
    """The prompt, completion and cached tokens and the cost of each reply that was thrown away."""
    if run.account is None:
        return ()
    whose = {"account": run.account, "first": ticks[0], "last": ticks[1]}
    with db.reading() as connection:
        return connection.execute(_DISCARDED_BILLS, whose).all()


def bills_by_model(db: Database, run: StoredRun) -> list[dict[str, Any]]:
    """`calls` counts the replies that were kept. Tokens and cost are of all that were billed."""
    c = spending.c
    tokens = ("prompt_tokens", "cached_tokens", "completion_tokens")
    query = (
        select(
            c.model,
            func.count().filter(c.purpose != DISCARDED).label("calls"),
            *(func.sum(c[name]).label(name) for name in tokens),
            case((func.count(c.cost_usd) == func.count(), func.sum(c.cost_usd))).label("cost_usd"),
        )
        .filter_by(account=run.account)
        .group_by(c.model)
        .order_by(c.model)
    )
    with db.reading() as connection:
        rows = connection.execute(query).mappings()
        return [{**row, **{name: int(row[name]) for name in tokens}} for row in rows]
