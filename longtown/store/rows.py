"""From a tick's records to rows, in each table's column order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from longtown.store.ranges import as_ranges
from longtown.store.records import DecisionRecord, InputRecord, TickRecord
from longtown.store.states import pack_snapshot
from longtown.store.transcripts import TranscriptWriter
from longtown.world.clock import day_of
from longtown.world.state import Change
from longtown.world.text import canonical

Rows = dict[str, list[tuple[Any, ...]]]
_REMEMBERED_OFFERS = 4096


@dataclass
class Numbering:
    """The last `seq` that a run has used in two tables, and the id that it gave each tool."""

    inputs: int = 0
    model_calls: int = 0
    tools: dict[str, int] = field(default_factory=dict)


class RowMaker:
    """Gathers rows until they are taken. Later rows cite earlier ones, so none may be dropped."""

    def __init__(self, run: int, ticks_per_day: int, last: Numbering) -> None:
        self._run = run
        self._ticks_per_day = ticks_per_day
        self._last = last
        self._rows: Rows = defaultdict(list)
        self._transcripts = TranscriptWriter()
        self._offers: dict[tuple[Any, ...], str] = {}

    def take(self) -> Rows:
        rows, self._rows = self._rows, defaultdict(list)
        return rows

    def add_input(self, record: InputRecord) -> None:
        key, answer, last = record.key, record.answer, self._last
        asked = (*key, record.digest, record.reused)
        if (call := answer.call) is None:
            last.inputs += 1
            value = orjson.dumps(answer.value).decode()
            self._rows["inputs"].append((self._run, last.inputs, *asked, value))
            return
        last.model_calls += 1
        self._rows["model_calls"].append(
            (
                *(self._run, last.model_calls, *asked, day_of(key.tick, self._ticks_per_day)),
                *(call.model, call.served_model),
                *(call.prompt_tokens, call.completion_tokens, call.cached_tokens),
                *(0.0 if record.reused else call.cost_usd, call.latency_ms),
                *(call.sent_ms, call.response_id),
                *self._transcripts.pack(last.model_calls, record, call),
            )
        )

    def add_tick(
        self, record: TickRecord, inputs: Sequence[InputRecord], snapshot: Iterable[Change] | None
    ) -> None:
        rows, run, tick, day = self._rows, self._run, record.tick, record.day
        totals = (record.alive, len(record.actions))
        rows["ticks"].append((run, tick, day, record.state_hash, *totals, record.outcome))
        rows["entities"] += [
            (run, tick, seq, kind, id, data) for seq, (kind, id, data) in enumerate(record.changes)
        ]
        rows["seats"] += [(run, tick, *seat) for seat in dict(record.seats).items()]
        rows["decisions"] += [self._decision(tick, decision) for decision in record.decisions]
        # fmt: off
        rows["actions"] += [
            (run, tick, a.id, day, a.agent, a.tool, a.category, canonical(a.args), a.ok, a.result,
             a.place, a.decision, a.parent)
            for a in record.actions
        ]
        rows["events"] += [
            (run, tick, e.id, day, e.kind, e.text, e.actor, e.target, e.place, e.importance,
             canonical(e.seen_by), e.action, canonical(e.data))
            for e in record.events
        ]
        # fmt: on
        self._add_memories(record)
        if snapshot is not None:
            rows["snapshots"] += [(run, tick, *part) for part in pack_snapshot(snapshot)]
        for each in inputs:
            self.add_input(each)

    def _add_memories(self, record: TickRecord) -> None:
        """A perceived event stays in `events` alone: each witness only cites it."""
        rows, run, tick = self._rows, self._run, record.tick
        done = {a.result: a.id for a in record.actions}
        remembered: dict[int, str] = {}
        perceived: dict[str, tuple[int, int, list[int | None]]] = {}
        for m in record.memories:
            cited = perceived.get(m.agent)
            if event := m.event:
                remembered[event] = m.text
                if cited:
                    cited[2].append(event - cited[1])
                else:
                    perceived[m.agent] = (m.id, event, [0])
                continue
            if cited:
                cited[2].append(None)
            action = done.get(m.text)
            sources = canonical(m.sources) if m.sources else None
            rows["memory_rows"].append(
                (run, m.agent, m.id, tick, m.kind, None if action else m.text, m.importance,
                 m.topic, m.about, m.target, None, sources, action)
            )  # fmt: skip
        rows["perceptions"] += [
            (run, agent, id, tick, event, orjson.dumps(offsets).decode())
            for agent, (id, event, offsets) in perceived.items()
        ]
        rows["excerpts"] += [
            (run, tick, e.id, remembered[e.id])
            for e in record.events
            if remembered.get(e.id, e.text) != e.text
        ]

    def _decision(self, tick: int, d: DecisionRecord) -> tuple[Any, ...]:
        # A model's stored prompt already shows what it saw.
        unprompted = d.view is not None and d.model.startswith(("scripted/", "agent/"))
        return (
            *(self._run, tick, d.id, d.agent, d.purpose, d.step, d.model, d.reason),
            canonical(d.troubles) if d.troubles else None,
            orjson.dumps(d.view).decode() if unprompted else None,
            self._offers.get(d.tools) or self._offer(d.tools),
            *(d.news_from, d.news_to),
            None if d.shown is None else canonical(d.shown),
            None if d.left_out is None else canonical(d.left_out),
        )

    def _offer(self, tools: tuple[Any, ...]) -> str | None:
        if not tools:
            return None
        if len(self._offers) > _REMEMBERED_OFFERS:
            self._offers.clear()
        known = self._last.tools.get
        ids = self._offers[tools] = as_ranges([known(t.name) or self._tool(t.name) for t in tools])
        return ids

    def _tool(self, name: str) -> int:
        id = self._last.tools[name] = max(self._last.tools.values(), default=0) + 1
        self._rows["tools"].append((self._run, id, name))
        return id
