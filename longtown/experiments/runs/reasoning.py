"""Which model calls made which decision. They share a tick, an agent, a purpose and a step."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from longtown.agents.replies.reading import reasoning_in
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.store.transcripts import TranscriptReader

_KEY = ("tick", "agent", "purpose", "step")
_key = itemgetter(*_KEY)


def with_reasoning(
    db: Database, run: StoredRun, decisions: Iterable[Row], **filters: Any
) -> Iterator[Row]:
    """Each decision with the `reasoning` of its last reply, which is the one that counted."""
    reader = TranscriptReader(db, run, requests=False)
    calls_in = _by_tick(map(reader.unpack, read_rows(db, run, "model_calls", **filters)))
    for tick, rows in groupby(decisions, itemgetter("tick")):
        replies = {_key(call): call["reply"] for call in calls_in(tick)}
        for row in rows:
            reply = replies.get(_key(row))
            yield row | {"reasoning": (reply and reasoning_in(reply)) or None}


def with_decisions(
    db: Database, run: StoredRun, calls: Iterable[Row], **filters: Any
) -> Iterator[Row]:
    """Each model call with the id of its `decision`. A probe or an embedding has none."""
    decisions_in = _by_tick(read_rows(db, run, "decisions", columns=(*_KEY, "id"), **filters))
    for tick, rows in groupby(calls, itemgetter("tick")):
        ids = {_key(decision): decision["id"] for decision in decisions_in(tick)}
        yield from (row | {"decision": ids.get(_key(row))} for row in rows)


def _by_tick(rows: Iterable[Row]) -> Callable[[int], list[Row]]:
    """For ticks that are asked for in rising order, so that only one tick is held at a time."""
    groups = ((tick, list(group)) for tick, group in groupby(rows, itemgetter("tick")))
    ahead = next(groups, None)

    def rows_in(tick: int) -> list[Row]:
        nonlocal ahead
        while ahead and ahead[0] < tick:
            ahead = next(groups, None)
        return ahead[1] if ahead and ahead[0] == tick else []

    return rows_in
