"""From the first release's format to the second's."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _add_spending()
    _add_open_turns()
    _add_sources()
    _add_judges()
    _add_perceptions()
    op.add_column("runs", sa.Column("analysis", sa.Text))
    op.add_column("ticks", sa.Column("outcome", sa.Text))
    for name in ("shown", "left_out"):
        op.add_column("decisions", sa.Column(name, sa.Text))


def _execute(sql: str, **values: Any) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(sql), values)


def _add_sources() -> None:
    op.create_table(
        "sources",
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("run", "setup")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "name")),
        sa.Column("tick", sa.BigInteger, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run", "setup", "kind", "name"),
    )


def _add_perceptions() -> None:
    """Older episodes stay in `memory_rows`, which the views also read."""

    def numbers(names: str) -> list[sa.Column[int]]:
        return [sa.Column(name, sa.BigInteger, nullable=False) for name in names.split()]

    op.create_table(
        "perceptions",
        *numbers("run"),
        sa.Column("agent", sa.Text, nullable=False),
        *numbers("id tick event"),
        sa.Column("offsets", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run", "agent", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "excerpts",
        *numbers("run tick event"),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("run", "tick", "event"),
    )


def _add_judges() -> None:
    def required(kind: Any, names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name in names.split()]

    op.create_table(
        "replies",
        *required(sa.Text, "topic digest"),
        sa.Column("run", sa.BigInteger),
        *required(sa.Text, "value"),
        sa.Column("cost_usd", sa.Double),
        *required(sa.LargeBinary, "messages"),
        sa.PrimaryKeyConstraint("topic", "digest"),
    )
    op.create_table(
        "judges",
        *required(sa.BigInteger, "run"),
        *required(sa.Text, "judge version model spec"),
        sa.PrimaryKeyConstraint("run", "judge"),
    )
    op.create_table(
        "labels",
        *required(sa.BigInteger, "run"),
        *required(sa.Text, "judge"),
        *required(sa.BigInteger, "id"),
        *required(sa.Text, "version model unit agent status"),
        *required(sa.BigInteger, "tick record"),
        sa.Column("label", sa.Text),
        sa.Column("probability", sa.Double),
        *required(sa.Text, "reason data"),
        sa.PrimaryKeyConstraint("run", "judge", "id"),
    )


def _add_open_turns() -> None:
    op.create_table(
        "open_turns",
        sa.Column("run", sa.BigInteger, nullable=False, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("agent", "turn", "prompt")),
        *(sa.Column(name, sa.Text) for name in ("move", "results", "shown")),
        sa.PrimaryKeyConstraint("run", "agent"),
    )


def _add_spending() -> None:
    def count(name: str) -> sa.Column[int]:
        return sa.Column(name, sa.BigInteger, nullable=False)

    op.create_table(
        "accounts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, unique=True),
        sa.Column("parent", sa.BigInteger),
        *map(count, ("last_seq", "unpriced_calls")),
        sa.Column("spent_usd", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "spending",
        *map(count, ("account", "seq", "tick")),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        *map(count, ("prompt_tokens", "completion_tokens", "cached_tokens")),
        sa.Column("cost_usd", sa.Double),
        sa.Column("sent_ms", sa.BigInteger),
        sa.Column("response_id", sa.Text),
        sa.PrimaryKeyConstraint("account", "seq"),
        sqlite_with_rowid=False,
    )
    op.add_column("runs", sa.Column("account", sa.BigInteger))
    studies = {row.run: row.study for row in _execute("SELECT run, study FROM study_runs")}
    for run in _execute("SELECT * FROM runs WHERE spent_usd IS NOT NULL ORDER BY id").all():
        account = _account(run.name, _shared_key(run, studies), run.unpriced_calls, run.spent_usd)
        _execute("UPDATE runs SET account = :account WHERE id = :run", account=account, run=run.id)
    _execute(
        "INSERT INTO spending SELECT r.account, c.seq, c.tick, c.purpose, c.model, "
        "c.prompt_tokens, c.completion_tokens, c.cached_tokens, c.cost_usd, c.sent_ms, "
        "c.response_id FROM model_calls c JOIN runs r ON r.id = c.run "
        "WHERE NOT c.reused AND r.account IS NOT NULL"
    )
    for stored in _execute("SELECT name, spec FROM studies").all():
        study, record = stored.name, json.loads(stored.spec)
        # Of a run that was deleted when its condition was corrected, only the sum is known.
        for bill in record.pop("discarded", {}).values():
            unpriced = [None] * (bill["cost_usd"] is None)
            account = _account(study, f"study {study}", len(unpriced), bill["spent_usd"])
            for seq, cost in enumerate([bill["spent_usd"], *unpriced], 1):
                row = "(:account, :seq, 0, 'discarded', '', 0, 0, 0, :cost, NULL, NULL)"
                _execute(f"INSERT INTO spending VALUES {row}", account=account, seq=seq, cost=cost)
        update = "UPDATE studies SET spec = :spec WHERE name = :name"
        _execute(update, spec=json.dumps(record), name=study)
    last = "SELECT coalesce(max(seq), 0) FROM spending WHERE account = accounts.id"
    _execute(f"UPDATE accounts SET last_seq = ({last})")
    op.drop_column("runs", "unpriced_calls")
    op.drop_column("runs", "spent_usd")


def _shared_key(run: sa.Row[Any], studies: dict[int, str]) -> str | None:
    """Format 0001 told by a run's name which budget it shared."""
    if run.id in studies:
        return f"study {studies[run.id]}"
    if run.parent_uid and (question := re.match(r".*\.why-\w+/", run.name)):
        return f"blame {run.parent_uid} {question[0]}"
    family, slash, _ = run.name.partition("/")
    return f"runs {family}" if slash else None


def _account(name: str, shared: str | None, unpriced: int, usd: float) -> int:
    add = (
        "INSERT INTO accounts (name, key, parent, last_seq, unpriced_calls, spent_usd) "
        "VALUES (:name, :key, :parent, 0, :unpriced, :usd) ON CONFLICT (key) DO UPDATE SET "
        "unpriced_calls = accounts.unpriced_calls + :unpriced, "
        "spent_usd = accounts.spent_usd + :usd RETURNING id"
    )

    def added(name: str, key: str | None, parent: int | None) -> int:
        values = {"name": name, "key": key, "parent": parent, "unpriced": unpriced, "usd": usd}
        return int(_execute(add, **values).scalar_one())

    return added(name, None, added(shared, shared, None) if shared else None)
