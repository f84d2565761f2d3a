"""Comparing a replayed tick with its record: what happened, apart from how it was worded."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from longtown.agents.custom.state import AgentState
from longtown.memory.minds import MemoryChain
from longtown.memory.records import Shelf
from longtown.memory.vectors import Vector
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.world.entities import Counter
from longtown.world.state import Change

# These follow from the words of memories and observations.
_OF_WORDS = {MemoryChain.table, Shelf.table, Vector.table, AgentState.table}
_COLUMNS = {
    "actions": ("agent", "tool", "args", "ok", "place", "parent", "result"),
    "events": ("kind", "actor", "target", "place", "importance", "seen_by", "data", "text"),
    "memories": ("kind", "importance", "topic", "about", "text"),
}
_PROSE = re.compile(r"\s|[.!?]$")


@dataclass(frozen=True)
class Difference:
    tick: int
    field: str
    recorded: Any
    replayed: Any


class Comparison:
    """Follows both worlds from a state that they share. `reworded` gathers where words differ."""

    def __init__(self, db: Database, run: StoredRun, shared: Iterable[Change]) -> None:
        self._db, self._run = db, run
        self._recorded = {(kind, id): orjson.loads(data or "null") for kind, id, data in shared}
        self._replayed = dict(self._recorded)
        self.reworded: dict[str, None] = {}

    def first_difference(self, record: TickRecord) -> Difference | None:
        for kind, name, recorded, replayed in (*self._entities(record), *self._rows(record)):
            for path, was, now in _unequal(recorded, replayed):
                if not _is_wording(kind, path, was, now):
                    return Difference(record.tick, name + path, was, now)
                self.reworded[f"{kind}.{path.split('.')[1]}"] = None
        return None

    def _entities(self, record: TickRecord) -> Iterator[tuple[str, str, Any, Any]]:
        rows = read_rows(self._db, self._run, "entities", ticks=(record.tick, record.tick))
        was = {(row["kind"], row["id"]): row["data"] for row in rows}
        now = {(kind, id): orjson.loads(data or "null") for kind, id, data in record.changes}
        self._recorded |= was
        self._replayed |= now
        # Counters differ whenever anything does, so they say the least.
        for key in sorted(was | now, key=lambda key: key[0] == Counter.table):
            if key[0] not in _OF_WORDS:
                yield (
                    key[0],
                    f"{key[0]}[{key[1]}]",
                    self._recorded.get(key),
                    self._replayed.get(key),
                )

    def _rows(self, record: TickRecord) -> Iterator[tuple[str, str, Any, Any]]:
        for table, columns in _COLUMNS.items():
            key = ("agent", "id") if table == "memories" else ("id",)
            rows = read_rows(self._db, self._run, table, ticks=(record.tick, record.tick))
            made = orjson.loads(
                orjson.dumps(getattr(record, table), option=orjson.OPT_NON_STR_KEYS)
            )
            was, now = (
                {" ".join(str(row[k]) for k in key): {c: row[c] for c in columns} for row in side}
                for side in (rows, made)
            )
            for id in was | now:
                yield table, f"{table}[{id}]", was.get(id), now.get(id)


def _unequal(was: Any, now: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if was == now:
        return
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _unequal(was.get(key), now.get(key), f"{path}.{key}")
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from _unequal(*pair, f"{path}.{index}")
    else:
        yield path, was, now


def _is_wording(kind: str, path: str, was: Any, now: Any) -> bool:
    """What agents are told is wording. Elsewhere a phrase is, and an id or a label is not."""
    if kind in _COLUMNS and path in (".text", ".result"):
        return True
    return all(isinstance(text, str) and _PROSE.search(text) for text in (was, now))
