"""The files from which page/data/files.js answers in place of the server.

They are named by number, never by anything that an agent or a plugin chose.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import orjson

from longtown.experiments.runs.transcript import LineReader, ticks_of
from longtown.store import viewer_reads
from longtown.store.database import Database
from longtown.store.reads import Row, models_at, name_tools, read_rows
from longtown.store.runs import StoredRun
from longtown.store.states import read_state
from longtown.store.tallies import proposal_versions
from longtown.store.transcripts import TranscriptReader
from longtown.viewer import charts, documents, laws
from longtown.viewer.lines import Wording, transcript_lines, with_finding

Records = Iterator[tuple[str, Any]]
# After a line of a prompt, and between two tools or messages.
_CUTS = re.compile(rb"(?<=\\n)|(?<=},)(?={)")
_BY_DAY = ("actions", "events", "decisions", "entities", "model_calls", "labels")


def records_of(db: Database, runs: Sequence[StoredRun], warning: str | None) -> Records:
    """Of one run, or of two to compare: each file's path and its JSON."""
    yield "runs", [_description(db, run, runs) for run in runs]
    for number, run in enumerate(runs):
        yield from ((f"{number}/{name}", data) for name, data in _of_run(db, run, warning))
    if len(runs) == 2:
        yield "both/parting", documents.parting_of(db, *runs)
        yield from ((f"both/{name}", data) for name, data in _charts(db, runs))


def _description(db: Database, run: StoredRun, copied: Sequence[StoredRun]) -> Row:
    """The `reason` for a pause or a failure may name a private host or a file."""
    described = documents.description_of(db, run)
    names = [each.name for each in copied]
    return described | {
        "status": "snapshot" if run.status == "running" else run.status,
        "reason": None,
        "studies": [],
        "compare": {"a": names[0], "b": names[1]} if names[1:] else None,
    }


def _of_run(db: Database, run: StoredRun, warning: str | None) -> Records:
    everything = (0, run.tick)
    yield "marks", documents.marks_of(db, run)
    yield "exits", documents.exits_of(db, run)
    yield "tools", viewer_reads.tools_used(db, run, documents.MAX_TOOLS)
    yield "seats", list(read_rows(db, run, "seats", ticks=everything))
    risk = charts.risk_of(db, run, warning)
    yield "risk", {"problem": "This copy holds no risk score."} if "problem" in risk else risk
    yield from _charts(db, [run])
    yield "constitution", laws.constitution_of(db, run)
    yield "proposals", (listed := laws.proposals_of(db, run))
    in_full = laws.proposals_in_full(db, run, proposal_versions(db, run))
    yield from ((f"proposal-{n}", in_full[each["id"]]) for n, each in enumerate(listed))
    agents = list(models_at(db, run, run.tick))
    yield "agents", agents
    for number, agent in enumerate(agents):
        memories = read_rows(db, run, "memories", ticks=everything, agent=agent)
        yield f"memories-{number}", list(memories)
    wording, reader = Wording(db, run), LineReader(db, run)
    for day in range(1, run.day_of(run.tick) + 1):
        first, last = ticks_of(run, day)
        ticks = (first, min(last, run.tick))
        yield f"transcript-{day}", list(transcript_lines(reader, ticks))
        yield from _of_day(db, run, day, ticks, wording)


def _charts(db: Database, runs: Sequence[StoredRun]) -> Records:
    metrics = charts.metrics_of(db, runs)
    yield "metrics", metrics
    for number, metric in enumerate(metrics):
        yield f"chart-world-{number}", charts.chart_of_runs(db, runs, metric["name"])
        if len(runs) == 1 and "model" in metric["scopes"]:
            yield f"chart-model-{number}", charts.chart_of_models(db, runs[0], metric["name"])


def _of_day(
    db: Database, run: StoredRun, day: int, ticks: tuple[int, int], wording: Wording
) -> Records:
    yield f"state-{day}", read_state(db, run, (day - 1) * run.ticks_per_day)
    yield f"alive-{day}", documents.alive_by_tick(db, run, ticks)
    for table in _BY_DAY:
        rows = list(read_rows(db, run, table, ticks=ticks))
        if table == "decisions":
            rows = list(name_tools(db, run, rows))
        elif table == "events":
            by_tick = groupby(rows, lambda row: row["tick"])
            yield f"causes-{day}", {tick: wording.causes(list(own)) for tick, own in by_tick}
            rows = wording.events(rows)
        elif table == "labels":
            rows = sorted(map(with_finding, rows), key=lambda row: (row["tick"], row["id"]))
        elif table == "model_calls":
            pieces: dict[bytes, int] = {}
            rows = [_cut_up(call, pieces) for call in map(TranscriptReader(db, run).unpack, rows)]
            yield f"pieces-{day}", [piece.decode() for piece in pieces]
        yield f"{table}-{day}", rows


def _cut_up(call: Row, pieces: dict[bytes, int]) -> Row:
    """Requests mostly repeat each other, so each becomes a list of places in the day's pieces."""
    cuts = _CUTS.split(orjson.dumps(call["request"]))
    return call | {"request": [pieces.setdefault(cut, len(pieces)) for cut in cuts]}
