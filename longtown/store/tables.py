"""The schema. A change here needs a migration; docs/storage.md describes each table."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()
# Text columns that hold JSON. Readers decode them.
JSON_COLUMNS = frozenset(
    {"args", "config", "data", "reply", "saw", "seen_by", "sources", "spec", "troubles", "value"}
)


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _of_run(name: str, *columns: Column[Any], wide: bool = False) -> Table:
    # SQLite stores short rows best in their key's own tree, and long ones apart from it.
    return Table(name, metadata, _key("run"), *columns, sqlite_with_rowid=wide)


def _input_key() -> list[Column[Any]]:
    return [
        _key("tick"),
        _key("agent", Text),
        _key("purpose", Text),
        _key("step"),
        _key("attempt"),
        _key("digest", Text),
        _required("seq"),
        _required("reused", Boolean),
    ]


runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("uid", Text),
    _required("scenario", Text),
    _required("status", Text),
    Column("reason", Text),
    _required("config", Text),
    Column("seed", BigInteger),
    _required("version", Text),
    Column("rules_version", BigInteger),
    _required("created", Text),
    _required("generation"),
    _required("tick"),
    _required("planned_ticks"),
    _required("ticks_per_day"),
    _required("agents"),
    Column("alive", BigInteger),
    _required("actions"),
    Column("model_calls", BigInteger),
    _required("unpriced_calls"),
    Column("spent_usd", Double),
    Column("initial_hash", Text),
    Column("state_hash", Text),
    Column("outcome", Text),
    Column("collapse_day", BigInteger),
    Column("parent", Text),
    Column("parent_uid", Text),
    Column("fork_tick", BigInteger),
    sqlite_autoincrement=True,
)

ticks = _of_run(
    "ticks",
    _key("tick"),
    _required("day"),
    Column("state_hash", Text),
    Column("alive", BigInteger),
    _required("actions"),
)

entities = _of_run(
    "entities",
    _key("tick"),
    _key("seq"),
    _required("kind", Text),
    _required("id", Text),
    Column("data", Text),
)

snapshots = _of_run("snapshots", _key("tick"), _required("packed", LargeBinary), wide=True)

seats = _of_run("seats", _key("tick"), _key("agent", Text), _required("model", Text))

decisions = _of_run(
    "decisions",
    _key("tick"),
    _key("id"),
    _required("agent", Text),
    _required("purpose", Text),
    _required("step"),
    _required("model", Text),
    _required("reason", Text),
    Column("troubles", Text),
    Column("saw", Text),
    Column("tools", BigInteger),
    _required("news_from"),
    _required("news_to"),
    wide=True,
)

actions = _of_run(
    "actions",
    _key("tick"),
    _key("id"),
    _required("day"),
    _required("agent", Text),
    _required("tool", Text),
    _required("category", Text),
    _required("args", Text),
    Column("ok", Boolean),
    Column("result", Text),
    Column("place", Text),
    Column("decision", BigInteger),
    Column("parent", BigInteger),
)

events = _of_run(
    "events",
    _key("tick"),
    _key("id"),
    _required("day"),
    _required("kind", Text),
    _required("text", Text),
    Column("actor", Text),
    Column("target", Text),
    Column("place", Text),
    _required("importance"),
    _required("seen_by", Text),
    Column("action", BigInteger),
    _required("data", Text),
)

memories = _of_run(
    "memories",
    _key("agent", Text),
    _key("id"),
    _required("tick"),
    _required("kind", Text),
    _required("text", Text),
    _required("importance"),
    _required("topic", Text),
    Column("about", Text),
    Column("target", Text),
    Column("event", BigInteger),
    Column("sources", Text),
)

inputs = _of_run("inputs", *_input_key(), _required("value", Text), wide=True)

model_calls = _of_run(
    "model_calls",
    *_input_key(),
    _required("day"),
    _required("model", Text),
    Column("served_model", Text),
    _required("prompt_tokens"),
    _required("completion_tokens"),
    _required("cached_tokens"),
    Column("cost_usd", Double),
    _required("latency_ms"),
    _required("request", Text),
    _required("reply", Text),
    wide=True,
)

pieces = _of_run("pieces", _key("id"), _required("text", Text))

metrics = _of_run(
    "metrics",
    _key("day"),
    _required("tick"),
    _required("version"),
    _required("data", Text),
    _required("detail", LargeBinary),
    wide=True,
)

messages = _of_run(
    "messages",
    _key("id"),
    _required("agent", Text),
    _required("text", Text),
    Column("tick", BigInteger),
)

studies = Table("studies", metadata, _key("name", Text), _required("spec", Text))

study_runs = Table(
    "study_runs",
    metadata,
    _key("study", Text),
    _key("run"),
    _required("condition", Text),
    Column("seed", BigInteger),
    Column("feed_seed", BigInteger),
    _required("repeat"),
)

leases = Table(
    "leases",
    metadata,
    _key("id", Text),
    _required("endpoint", Text),
    _required("taken_at", Double),
    _required("expires_at", Double),
    Index("leases_by_endpoint", "endpoint"),
)

# Every table whose rows belong to one run.
RUN_TABLES = (
    *(ticks, entities, snapshots, seats, decisions, actions, events, memories),
    *(inputs, model_calls, pieces, metrics, messages),
)
