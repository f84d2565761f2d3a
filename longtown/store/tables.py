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
    {"args", "config", "data", "saw", "seen_by", "sources", "spec", "troubles", "value"}
    | {"shown", "left_out"}
)


def _key(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = BigInteger) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _of_run(name: str, *columns: Column[Any], wide: bool = False) -> Table:
    # SQLite stores short rows best in their key's own tree, and long ones apart from it.
    return Table(name, metadata, _key("run"), *columns, sqlite_with_rowid=wide)


def _recorded(name: str, *columns: Column[Any]) -> Table:
    """What came through the recorder. `seq` counts the run's rows in the order they were stored."""
    table = _of_run(
        name,
        _key("seq"),
        _required("tick"),
        _required("agent", Text),
        _required("purpose", Text),
        _required("step"),
        _required("attempt"),
        _required("digest", Text),
        _required("reused", Boolean),
        *columns,
        wide=True,
    )
    Index(f"{name}_by_tick", table.c.run, table.c.tick, table.c.seq)
    return table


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
    Column("initial_hash", Text),
    Column("state_hash", Text),
    Column("outcome", Text),
    Column("collapse_day", BigInteger),
    Column("parent", Text),
    Column("parent_uid", Text),
    Column("fork_tick", BigInteger),
    Column("account", BigInteger),
    Column("analysis", Text),
    sqlite_autoincrement=True,
)

ticks = _of_run(
    "ticks",
    _key("tick"),
    _required("day"),
    Column("state_hash", Text),
    Column("alive", BigInteger),
    _required("actions"),
    Column("outcome", Text),
)

setups = _of_run(
    "setups",
    _key("id"),
    _required("tick"),
    _required("created", Text),
    _required("version", Text),
    _required("rules_version"),
    _required("config", Text),
    wide=True,
)

# A setup with no rows here has those of the one before.
sources = _of_run(
    "sources",
    _key("setup"),
    _key("kind", Text),
    _key("name", Text),
    _required("tick"),
    _required("text", Text),
    wide=True,
)

entities = _of_run(
    "entities",
    _key("tick"),
    _key("seq"),
    _required("kind", Text),
    _required("id", Text),
    Column("data", Text),
)

snapshots = _of_run(
    "snapshots", _key("tick"), _key("kind", Text), _required("packed", LargeBinary), wide=True
)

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
    Column("tools", Text),
    _required("news_from"),
    _required("news_to"),
    Column("shown", Text),
    Column("left_out", Text),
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
    wide=True,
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
    wide=True,
)

# What an agent perceived in one tick. Its memory `id` + n is of the event `event` + `offsets`[n];
# where that is null, the memory is in `memory_rows`.
perceptions = _of_run(
    "perceptions",
    _key("agent", Text),
    _key("id"),
    _required("tick"),
    _required("event"),
    _required("offsets", Text),
)

# An event as its witnesses remember it, if that is shorter than its text.
excerpts = _of_run("excerpts", _key("tick"), _key("event"), _required("text", Text), wide=True)

# All other memories, and the episodes of format 0001. One that repeats the result of an action, or
# the text of an event, has no text here; the view `memories` fills it in.
memory_rows = _of_run(
    "memory_rows",
    _key("agent", Text),
    _key("id"),
    _required("tick"),
    _required("kind", Text),
    Column("text", Text),
    _required("importance"),
    _required("topic", Text),
    Column("about", Text),
    Column("target", Text),
    Column("event", BigInteger),
    Column("sources", Text),
    Column("action", BigInteger),
)

memories = Table(
    "memories",
    MetaData(),
    *(Column(c.name, c.type, primary_key=c.primary_key) for c in list(memory_rows.c)[:-1]),
)

inputs = _recorded("inputs", _required("value", Text))

model_calls = _recorded(
    "model_calls",
    _required("day"),
    _required("model", Text),
    Column("served_model", Text),
    _required("prompt_tokens"),
    _required("completion_tokens"),
    _required("cached_tokens"),
    Column("cost_usd", Double),
    _required("latency_ms"),
    Column("sent_ms", BigInteger),
    Column("response_id", Text),
    _required("stream"),
    _required("checksum"),
    _required("transcript", LargeBinary),
)

tools = _of_run("tools", _key("id"), _required("name", Text))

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

# The latest turn of each outside seat. It is no part of the run's record, and is not copied.
open_turns = _of_run(
    "open_turns",
    _key("agent", Text),
    _required("turn", Text),
    _required("prompt", Text),
    *(Column(name, Text) for name in ("move", "results", "shown")),
    wide=True,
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

accounts = Table(
    "accounts",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text),
    Column("key", Text, unique=True),
    Column("parent", BigInteger),
    Column("last_seq", BigInteger, nullable=False, default=0),
    Column("unpriced_calls", BigInteger, nullable=False, default=0),
    Column("spent_usd", Double, nullable=False, default=0.0),
    sqlite_autoincrement=True,
)

spending = Table(
    "spending",
    metadata,
    _key("account"),
    _key("seq"),
    _required("tick"),
    _required("purpose", Text),
    _required("model", Text),
    _required("prompt_tokens"),
    _required("completion_tokens"),
    _required("cached_tokens"),
    Column("cost_usd", Double),
    Column("sent_ms", BigInteger),
    Column("response_id", Text),
    sqlite_with_rowid=False,
)

replies = Table(
    "replies",
    metadata,
    _key("topic", Text),
    _key("digest", Text),
    Column("run", BigInteger),
    _required("value", Text),
    Column("cost_usd", Double),
    _required("messages", LargeBinary),
)

judges = _of_run(
    "judges",
    _key("judge", Text),
    *(_required(name, Text) for name in ("version", "model", "spec")),
    wide=True,
)

labels = _of_run(
    "labels",
    _key("judge", Text),
    _key("id"),
    *(_required(name, Text) for name in ("version", "model", "unit", "agent", "status")),
    *map(_required, ("tick", "record")),
    Column("label", Text),
    Column("probability", Double),
    _required("reason", Text),
    _required("data", Text),
    wide=True,
)

READABLE = {**metadata.tables, "memories": memories}
# Every table whose rows belong to one run.
RUN_TABLES = (
    *(ticks, entities, snapshots, seats, decisions, actions, events, memory_rows),
    *(perceptions, excerpts, inputs, model_calls, tools, metrics, messages, setups, sources),
    *(judges, labels),
)
