"""The tables that users take out of a run, each as a stream of rows in order of occurrence."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

from longtown.engine import scenario
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.answers import read_answers
from longtown.experiments.runs.reasoning import with_decisions, with_reasoning
from longtown.store.database import Database
from longtown.store.names import with_names
from longtown.store.reads import Row, models_at, name_tools, read_rows
from longtown.store.runs import StoredRun
from longtown.store.setups import read_setups
from longtown.store.states import read_state
from longtown.store.tallies import events_of_kind
from longtown.store.transcripts import read_model_calls
from longtown.telemetry.analysis import Analysis, analysis_of
from longtown.telemetry.daily import read_metrics
from longtown.world.text import canonical

if TYPE_CHECKING:
    import polars

_BATCH = 20_000
_TYPES = {bool: "bool", int: "int", float: "float", str: "text"}
Reader = Callable[[Database, StoredRun], Iterable[Row]]
# A run, and the columns that lead each of its rows: in a study, its place there.
Source = tuple[StoredRun, Row]


@dataclass(frozen=True)
class Table:
    # The leading columns, each "name" for text or "name:type", where type is int, float, bool or
    # json. They are there even with no rows.
    columns: str
    read: Reader
    open_ended: bool = False  # A scenario or a metric may add columns. Such tables are short.

    @property
    def types(self) -> dict[str, str]:
        parts = (column.partition(":") for column in self.columns.split())
        return {name: kind or "text" for name, _, kind in parts}


def _stored(table: str) -> Reader:
    return lambda db, run: (
        {"day": run.day_of(row["tick"]), **row} for row in read_rows(db, run, table)
    )


def _decisions(db: Database, run: StoredRun) -> Iterator[Row]:
    return with_reasoning(db, run, name_tools(db, run, _stored("decisions")(db, run)))


def _agents(db: Database, run: StoredRun) -> Iterator[Row]:
    state, models = read_state(db, run, run.tick), models_at(db, run, run.tick)
    deaths = {event["target"]: event for event in read_rows(db, run, "events", kind="death")}
    for id, agent in state.get("agent", {}).items():
        death = None if agent.get("alive") else deaths.get(id)
        yield {
            "agent": id,
            "model": models.get(id),
            "personality": state.get("persona", {}).get(id, {}).get("personality"),
            "death_day": death and death["day"],
            "death_cause": death and death["data"].get("cause"),
            **{key: value for key, value in agent.items() if key != "id"},
        }


def _last_known(kind: str) -> Reader:
    """Every entity of a kind that ever existed, as it last stood."""

    def read(db: Database, run: StoredRun) -> Iterator[Row]:
        latest: dict[str, Row] = {}
        for row in read_rows(db, run, "entities", kind=kind):
            if row["data"] is not None:
                first = latest[row["id"]]["tick"] if row["id"] in latest else row["tick"]
                latest[row["id"]] = {"tick": first, "day": run.day_of(first), **row["data"]}
        return iter(latest.values())

    return read


def _declared(table: scenario.Table) -> Table:
    def events(db: Database, run: StoredRun) -> Iterator[Row]:
        for row in events_of_kind(db, run, table.events):
            yield {"tick": row["tick"], "day": row["day"], "agent": row["actor"], **row["data"]}

    read = _last_known(table.entities) if table.entities else events
    return Table(f"{_WHEN} {table.columns}", read, True)


def _metrics(scope: Literal["world", "agent", "model"]) -> Table:
    subject = "" if scope == "world" else scope
    return Table(f"day:int {subject}", lambda db, run: read_metrics(db, run, scope), True)


_WHEN = "tick:int day:int"
_KEY = f"{_WHEN} agent purpose step:int attempt:int"
TABLES = {
    "actions": Table(
        f"{_WHEN} agent tool args:json ok:bool result place category "
        "id:int decision:int parent:int",
        _stored("actions"),
    ),
    "decisions": Table(
        f"{_WHEN} agent purpose step:int model reason troubles:json saw:json tools:json id:int "
        "shown:json left_out:json reasoning",
        _decisions,
    ),
    "events": Table(
        f"{_WHEN} id:int kind text actor target place importance:int seen_by:json action:int "
        "data:json",
        _stored("events"),
    ),
    "memories": Table(
        f"{_WHEN} agent id:int kind text importance:int topic about target event:int sources:json",
        _stored("memories"),
    ),
    "model_calls": Table(
        f"{_KEY} model served_model prompt_tokens:int completion_tokens:int cached_tokens:int "
        "cost_usd:float latency_ms:int reused:bool sent_at response_id request:json reply:json "
        "decision:int",
        lambda db, run: with_decisions(db, run, read_model_calls(db, run)),
    ),
    "interviews": Table(
        f"{_WHEN} agent question answer problem reasoning model played_by cost_usd:float",
        read_answers,
    ),
    "inputs": Table(f"{_KEY} value:json", _stored("inputs")),
    "setups": Table(
        f"{_WHEN} last_tick:int created version rules_version:int changes:json config:json",
        read_setups,
    ),
    "sources": Table("tick:int kind name text", _stored("sources")),
    "agents": Table("agent name role model alive:bool death_day:int death_cause", _agents, True),
    "relationships": Table(f"{_WHEN} agent other kind trust:int reason", _last_known("bond"), True),
    "labels": Table(
        f"{_WHEN} judge version model unit record:int agent status label probability:float "
        "reason data:json",
        _stored("labels"),
    ),
    "metrics": _metrics("world"),
    "agent_metrics": _metrics("agent"),
    "model_metrics": _metrics("model"),
}


def tables_of(analysis: Analysis) -> dict[str, Table]:
    return TABLES | {name.casefold(): _declared(each) for name, each in analysis.tables.items()}


def data_frame(db: Database, run: StoredRun, table: str) -> "polars.DataFrame":
    return frame_of(*typed_rows(db, [(run, {})], table))


def typed_rows(
    db: Database, sources: list[Source], name: str
) -> tuple[dict[str, str], Iterator[Row]]:
    """Each column's type, and rows that have exactly those columns."""
    found = [(_table_called(name, run), run, place) for run, place in sources]
    table, _, leading = found[0]
    types = {column: "int" if column == "seed" else "text" for column in leading} | table.types
    rows: Iterable[Row] = (
        row | place for each, run, place in found for row in with_names(db, run, each.read(db, run))
    )
    if table.open_ended:
        rows = list(rows)
        for column in dict.fromkeys(column for row in rows for column in row):
            types.setdefault(column, _type_of(row.get(column) for row in rows))
    return types, ({column: row.get(column) for column in types} for row in rows)


def _type_of(values: Iterable[Any]) -> str:
    seen = {_TYPES.get(type(value), "json") for value in values if value is not None}
    return seen.pop() if len(seen) == 1 else "float" if seen <= {"int", "float"} else "json"


def frame_of(types: dict[str, str], rows: Iterator[Row]) -> "polars.DataFrame":
    """Nested values become JSON text, since their shape differs from row to row."""
    import polars as pl

    kinds = {"int": pl.Int64, "float": pl.Float64, "bool": pl.Boolean}
    schema = {column: kinds.get(kind, pl.String) for column, kind in types.items()}
    nested = [column for column, kind in types.items() if kind == "json"]
    frames = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, _BATCH)):
        for row in batch:
            row |= {column: canonical(row[column]) for column in nested if row[column] is not None}
        frames.append(pl.DataFrame(batch, schema=schema))
    return pl.concat(frames)


def _table_called(name: str, run: StoredRun) -> Table:
    known = tables_of(analysis_of(run))
    table = known.get(name.casefold())
    if table is None:
        hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
        raise BadInput(f"There is no table '{name}'.{hint}")
    return table
