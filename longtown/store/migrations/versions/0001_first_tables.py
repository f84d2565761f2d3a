"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "actions",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("args", sa.Text(), nullable=False),
        sa.Column("ok", sa.Boolean()),
        sa.Column("result", sa.Text()),
        sa.Column("place", sa.Text()),
        sa.Column("decision", sa.BigInteger()),
        sa.Column("parent", sa.BigInteger()),
        sa.PrimaryKeyConstraint("run", "tick", "id"),
    )
    op.create_table(
        "decisions",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("troubles", sa.Text()),
        sa.Column("saw", sa.Text()),
        sa.Column("tools", sa.Text()),
        sa.Column("news_from", sa.BigInteger(), nullable=False),
        sa.Column("news_to", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("run", "tick", "id"),
    )
    op.create_table(
        "entities",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("data", sa.Text()),
        sa.PrimaryKeyConstraint("run", "tick", "seq"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("target", sa.Text()),
        sa.Column("place", sa.Text()),
        sa.Column("importance", sa.BigInteger(), nullable=False),
        sa.Column("seen_by", sa.Text(), nullable=False),
        sa.Column("action", sa.BigInteger()),
        sa.Column("data", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "tick", "id"),
    )
    op.create_table(
        "inputs",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "seq"),
    )
    op.create_index("inputs_by_tick", "inputs", ["run", "tick", "seq"], unique=False)
    op.create_table(
        "leases",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("endpoint", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("leases_by_endpoint", "leases", ["endpoint"], unique=False)
    op.create_table(
        "memory_rows",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text()),
        sa.Column("importance", sa.BigInteger(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("about", sa.Text()),
        sa.Column("target", sa.Text()),
        sa.Column("event", sa.BigInteger()),
        sa.Column("sources", sa.Text()),
        sa.Column("action", sa.BigInteger()),
        sa.PrimaryKeyConstraint("run", "agent", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "messages",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("tick", sa.BigInteger()),
        sa.PrimaryKeyConstraint("run", "id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "metrics",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.Column("detail", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run", "day"),
    )
    op.create_table(
        "model_calls",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("attempt", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("reused", sa.Boolean(), nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("served_model", sa.Text()),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost_usd", sa.Double()),
        sa.Column("latency_ms", sa.BigInteger(), nullable=False),
        sa.Column("sent_ms", sa.BigInteger()),
        sa.Column("response_id", sa.Text()),
        sa.Column("stream", sa.BigInteger(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("transcript", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run", "seq"),
    )
    op.create_index("model_calls_by_tick", "model_calls", ["run", "tick", "seq"], unique=False)
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("scenario", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("seed", sa.BigInteger()),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("rules_version", sa.BigInteger()),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("generation", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("planned_ticks", sa.BigInteger(), nullable=False),
        sa.Column("ticks_per_day", sa.BigInteger(), nullable=False),
        sa.Column("agents", sa.BigInteger(), nullable=False),
        sa.Column("alive", sa.BigInteger()),
        sa.Column("actions", sa.BigInteger(), nullable=False),
        sa.Column("model_calls", sa.BigInteger()),
        sa.Column("unpriced_calls", sa.BigInteger(), nullable=False),
        sa.Column("spent_usd", sa.Double()),
        sa.Column("initial_hash", sa.Text()),
        sa.Column("state_hash", sa.Text()),
        sa.Column("outcome", sa.Text()),
        sa.Column("collapse_day", sa.BigInteger()),
        sa.Column("parent", sa.Text()),
        sa.Column("parent_uid", sa.Text()),
        sa.Column("fork_tick", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "seats",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "tick", "agent"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "setups",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("rules_version", sa.BigInteger(), nullable=False),
        sa.Column("config", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "id"),
    )
    op.create_table(
        "snapshots",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("run", "tick", "kind"),
    )
    op.create_table(
        "studies",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "study_runs",
        sa.Column("study", sa.Text(), nullable=False),
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("condition", sa.Text(), nullable=False),
        sa.Column("seed", sa.BigInteger()),
        sa.Column("feed_seed", sa.BigInteger()),
        sa.Column("repeat", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("study", "run"),
    )
    op.create_table(
        "ticks",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("tick", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.BigInteger(), nullable=False),
        sa.Column("state_hash", sa.Text()),
        sa.Column("alive", sa.BigInteger()),
        sa.Column("actions", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("run", "tick"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tools",
        sa.Column("run", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("run", "id"),
        sqlite_with_rowid=False,
    )

    op.execute(
        f"CREATE VIEW votes AS SELECT run, tick, day, id AS event, actor AS agent, "
        f"{_field('proposal')} AS proposal, {_field('choice')} AS choice "
        "FROM events WHERE kind = 'vote'"
    )
    # Not joins, for which PostgreSQL may read all of a run's actions and events, once per memory.
    op.execute(
        "CREATE VIEW memories AS SELECT m.run, m.agent, m.id, m.tick, m.kind, coalesce(m.text, "
        "(SELECT text FROM events WHERE run = m.run AND tick = m.tick AND id = m.event), "
        "(SELECT result FROM actions WHERE run = m.run AND tick = m.tick AND id = m.action)"
        ") AS text, m.importance, m.topic, m.about, m.target, m.event, m.sources "
        "FROM memory_rows m"
    )


def _field(name: str) -> str:
    if op.get_bind().dialect.name == "sqlite":
        return f"CAST(json_extract(data, '$.{name}') AS TEXT)"
    return f"CAST(data AS json) ->> '{name}'"
