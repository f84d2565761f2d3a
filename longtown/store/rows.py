"""From a tick's records to rows, in each table's column order."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from longtown.store.pieces import Cutter
from longtown.store.records import InputRecord, TickRecord
from longtown.world.state import Change
from longtown.world.text import canonical

Rows = dict[str, list[tuple[Any, ...]]]


class RowMaker:
    def __init__(self, run: int, ticks_per_day: int, cutter: Cutter, last_seq: int = 0) -> None:
        self._run = run
        self._ticks_per_day = ticks_per_day
        self._cutter = cutter
        self._seq = last_seq
        self._offers: dict[tuple[Any, ...], int] = {}

    def of_inputs(self, records: Sequence[InputRecord]) -> Rows:
        inputs, calls = [], []
        for record in records:
            self._seq += 1
            key = (self._run, *record.key, record.digest, self._seq, record.reused)
            value, call = orjson.dumps(record.answer.value).decode(), record.answer.call
            if call is None:
                inputs.append((*key, value))
                continue
            day = max(record.key.tick - 1, 0) // self._ticks_per_day + 1
            tokens = (call.prompt_tokens, call.completion_tokens, call.cached_tokens)
            bill = (0.0 if record.reused else call.cost_usd, call.latency_ms)
            request = self._cutter.request(call)
            calls.append((*key, day, call.model, call.served_model, *tokens, *bill, request, value))
        return {"inputs": inputs, "model_calls": calls, "pieces": self._new_pieces()}

    def of_tick(
        self, record: TickRecord, inputs: Sequence[InputRecord], snapshot: Iterable[Change] | None
    ) -> Rows:
        run, tick, day = self._run, record.tick, record.day
        rows: Rows = {
            "ticks": [(run, tick, day, record.state_hash, record.alive, len(record.actions))],
            "entities": [(run, tick, seq, *change) for seq, change in enumerate(record.changes)],
            "seats": [(run, tick, *seat) for seat in dict(record.seats).items()],
            "decisions": self._decisions(record),
            "actions": [
                (
                    *(run, tick, a.id, day, a.agent, a.tool, a.category, canonical(a.args)),
                    *(a.ok, a.result, a.place, a.decision, a.parent),
                )
                for a in record.actions
            ],
            "events": [
                (
                    *(
                        run,
                        tick,
                        e.id,
                        day,
                        e.kind,
                        e.text,
                        e.actor,
                        e.target,
                        e.place,
                        e.importance,
                    ),
                    *(canonical(e.seen_by), e.action, canonical(e.data)),
                )
                for e in record.events
            ],
            "memories": [
                (
                    *(run, m.agent, m.id, m.tick, m.kind, m.text, m.importance, m.topic, m.about),
                    *(m.target, m.event, canonical(m.sources) if m.sources else None),
                )
                for m in record.memories
            ],
        }
        if snapshot is not None:
            rows["snapshots"] = [(run, tick, pack(snapshot))]
        return rows | self.of_inputs(inputs)

    def _decisions(self, record: TickRecord) -> list[tuple[Any, ...]]:
        rows = []
        for d in record.decisions:
            # A model's stored prompt already shows what it saw.
            unprompted = d.view is not None and d.model.startswith("scripted/")
            rows.append(
                (
                    *(self._run, record.tick, d.id, d.agent, d.purpose, d.step, d.model, d.reason),
                    canonical(d.troubles) if d.troubles else None,
                    orjson.dumps(d.view).decode() if unprompted else None,
                    self._offers.get(d.tools) or self._offer(d.tools),
                    *(d.news_from, d.news_to),
                )
            )
        return rows

    def _offer(self, tools: tuple[Any, ...]) -> int | None:
        if not tools:
            return None
        if len(self._offers) > 4096:
            self._offers.clear()
        self._offers[tools] = self._cutter.piece(" ".join(tool.name for tool in tools).encode())
        return self._offers[tools]

    def _new_pieces(self) -> list[tuple[Any, ...]]:
        new, self._cutter.new = self._cutter.new, []
        return [(self._run, *piece) for piece in new]


def pack(snapshot: Iterable[Change]) -> bytes:
    # JSON never holds a raw tab or line end.
    return zlib.compress("\n".join([f"{c.table}\t{c.data}" for c in snapshot]).encode(), 1)


def unpack(packed: bytes) -> list[tuple[str, str]]:
    """Each entity's table and JSON."""
    lines = zlib.decompress(packed).decode().split("\n")
    return [(table, data) for table, _, data in (line.partition("\t") for line in lines) if data]
