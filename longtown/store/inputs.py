"""A run's recorded inputs, for resume, replay and forks."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson
from sqlalchemy import delete, func, insert, select, text, update

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun, get_run
from longtown.store.transcripts import TranscriptReader
from longtown.world.inputs import DECISION, PAUSE, Answer, InputKey, ModelCall

# In place of an agent: this message holds a shock, as JSON, until the run's config takes it.
SHOCK = ""
# A running world asks often, and building a query takes longer than answering it.
_WAITING_SHOCKS = text(
    f"SELECT id, text FROM messages WHERE run = :run AND agent = '{SHOCK}' ORDER BY id"
)
_KEY = (*InputKey._fields, "digest")
_BILL = (
    *("served_model", "prompt_tokens", "completion_tokens", "cached_tokens", "cost_usd"),
    *("latency_ms", "sent_ms", "response_id"),
)


class StoredInputs:
    """Looks up inputs a tick at a time, among those that were stored when it was made.

    With `requests`, a reply comes with its request, so that a fork can store it as its own.
    Without `replies`, neither they nor custom agents' decisions are found.
    """

    def __init__(
        self,
        db: Database,
        run: StoredRun,
        *,
        replies: bool = True,
        requests: bool = False,
    ) -> None:
        self._db, self._run = db, run
        self._last_tick = _last_tick_asked(db, run)
        self._calls = TranscriptReader(db, run, requests=requests) if replies else None
        self._tick = -1
        self._answers: dict[tuple[object, ...], Answer] = {}

    def __call__(self, key: InputKey, digest: str) -> Answer | None:
        if key.tick > self._last_tick:
            return None
        if key.tick != self._tick:
            self._answers, self._tick = self._load(key.tick), key.tick
        return self._answers.get((*key, digest))

    def _load(self, tick: int) -> dict[tuple[object, ...], Answer]:
        db, run, ticks = self._db, self._run, (tick, tick)
        found = [(row, Answer(row["value"])) for row in read_rows(db, run, "inputs", ticks=ticks)]
        if self._calls:
            calls = map(self._calls.unpack, list(read_rows(db, run, "model_calls", ticks=ticks)))
            found += [(row, Answer(row["reply"], _call_of(row))) for row in calls]
        else:
            found = [each for each in found if not each[0]["purpose"].endswith(DECISION)]
        return {tuple(row[name] for name in _KEY): answer for row, answer in found}


def _last_tick_asked(db: Database, run: StoredRun) -> int:
    """It can be well past the run's own tick, if the ticks between were lost in an outage."""
    with db.reading() as connection:
        return max(
            connection.scalar(select(func.max(table.c.tick)).where(table.c.run == run.id)) or 0
            for table in (tables.inputs, tables.model_calls)
        )


def first_unasked_tick(db: Database, run: StoredRun) -> int:
    return max(run.tick, _last_tick_asked(db, run)) + 1


def _call_of(row: Row) -> ModelCall | None:
    if "request" not in row:
        return None
    return ModelCall(row["model"], **row["request"], **{name: row[name] for name in _BILL})


def recorded_values(db: Database, run: str, purpose: str) -> Iterator[Any]:
    """What a run was told in answer to one kind of request, in order."""
    return (row["value"] for row in read_rows(db, get_run(db, run), "inputs", purpose=purpose))


def pauses_under(db: Database, shared: str) -> frozenset[str]:
    """The digests of the pauses recorded by the runs that pay into this shared account."""
    accounts, runs, c = tables.accounts, tables.runs.c, tables.inputs.c
    parent = select(accounts.c.id).filter_by(key=shared).correlate(None).scalar_subquery()
    paying = select(runs.id).join(accounts, accounts.c.id == runs.account)
    among = paying.where(accounts.c.parent == parent)
    query = select(c.digest).where(c.run.in_(among), c.tick == 0, c.purpose == PAUSE)
    with db.reading() as connection:
        return frozenset(connection.scalars(query))


def messages_by_tick(db: Database, run: StoredRun) -> dict[int, list[tuple[str, str]]]:
    """The operator's messages, as (agent, text), by the tick at which they enter."""
    found: dict[int, list[tuple[str, str]]] = {}
    for row in read_rows(db, run, "messages"):
        if row["tick"] is not None and row["agent"] != SHOCK:
            found.setdefault(row["tick"], []).append((row["agent"], row["text"]))
    return found


def post_message(db: Database, run: StoredRun, agent: str, *texts: str) -> None:
    """The run's next commit fixes the tick at which it enters."""
    c = tables.messages.c
    with db.writing() as connection:
        connection.execute(select(tables.runs.c.id).filter_by(id=run.id).with_for_update())
        last = connection.scalar(select(func.max(c.id)).where(c.run == run.id)) or 0
        for id, words in enumerate(texts, last + 1):
            message = {"run": run.id, "id": id, "agent": agent, "text": words}
            connection.execute(insert(tables.messages).values(message))


def post_shocks(db: Database, run: StoredRun, shocks: Iterable[Mapping[str, Any]]) -> None:
    post_message(db, run, SHOCK, *(orjson.dumps(shock).decode() for shock in shocks))


def waiting_shocks(db: Database, run: StoredRun) -> dict[int, dict[str, Any]]:
    """By the ids of their messages."""
    with db.reading() as connection:
        rows = connection.execute(_WAITING_SHOCKS, {"run": run.id})
        return {id: orjson.loads(shock) for id, shock in rows}


def adopt_shocks(db: Database, run: StoredRun, ids: Iterable[int]) -> None:
    """Under its claim: store `run.config`, which now holds the shocks of these messages."""
    c, config = tables.messages.c, orjson.dumps(run.config).decode()
    with db.writing() as connection:
        connection.execute(update(tables.runs).filter_by(id=run.id).values(config=config))
        connection.execute(delete(tables.messages).where(c.run == run.id, c.id.in_(list(ids))))
