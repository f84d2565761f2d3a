"""The public JSON API. docs/viewer.md describes it."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, Response

from longtown.errors import BadInput
from longtown.experiments.runs.reasoning import with_decisions, with_reasoning
from longtown.experiments.study.record import members_at_length
from longtown.store import viewer_reads
from longtown.store.database import NoDatabase
from longtown.store.reads import Row, name_tools
from longtown.store.runs import all_runs
from longtown.store.transcripts import TranscriptReader
from longtown.viewer import documents
from longtown.viewer.lines import Wording, with_finding
from longtown.viewer.parameters import (
    LARGEST,
    Cursor,
    Db,
    Limit,
    NamedRun,
    Number,
    Store,
    Text,
    Words,
    as_json,
)

router = APIRouter(prefix="/api")


def _page(rows: list[Row], after: int, limit: int) -> Response:
    following = str(after + limit) if after + limit < len(rows) else None
    return as_json({"rows": rows[after:][:limit], "next": following, "total": len(rows)})


@router.get("/runs")
def runs(store: Store, text: Text = "", after: Number = 0, limit: Limit = 100) -> Response:
    """The runs whose names hold `text`, newest first."""
    found = []
    with suppress(NoDatabase), store.opened() as db:
        named = [run for run in all_runs(db) if text.casefold() in run.name.casefold()]
        found = [documents.summary_of(db, run) for run in reversed(named)]
    return _page(found, after, limit)


@router.get("/run")
def run(db: Db, run: NamedRun) -> Response:
    """One run's summary."""
    return as_json(documents.summary_of(db, run))


@router.get("/studies")
def studies(store: Store, after: Number = 0, limit: Limit = 100) -> Response:
    """The studies, with the number of runs in each."""
    sizes = {}
    with suppress(NoDatabase), store.opened() as db:
        sizes = viewer_reads.study_sizes(db)
    return _page([{"name": name, "runs": size} for name, size in sizes.items()], after, limit)


@router.get("/study")
def study(db: Db, study: str, after: Number = 0, limit: Limit = 100) -> Response:
    """A study's runs, each with its condition, as they stood at the study's length."""
    listed = [
        documents.summary_of(db, member.run) | {"condition": member.condition}
        for member in members_at_length(db, study)
    ]
    return _page(listed, after, limit)


@router.get("/rows/{table}")
def rows(
    db: Db,
    run: NamedRun,
    table: viewer_reads.PagedTable,
    first_tick: Number = 0,
    last_tick: Number = LARGEST,
    first_id: Number = 0,
    last_id: Number = LARGEST,
    agent: Words = None,
    kind: Words = None,
    text: Text = "",
    proposal: Text = "",
    order: Literal["oldest", "newest"] = "oldest",
    after: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """A page of a run's rows. Pass its `next` as `after` for the one that follows.

    - Ranges of ticks and ids include both ends.
    - `agent` is whose row it is, or an event's actor or target. A lone agent also matches a
      payment's payer or payee. It may be repeated, but `memories` needs exactly one.
    - `kind` is an event's or memory's kind, an action's tool, or a decision's or call's purpose.
      It may be repeated. `words` selects events with something said or written, and `finding`
      selects the labels that found something.
    - `text` selects rows with each of its words, in any order and letter case. It also matches the
      names of a tool's arguments. It cannot search `model_calls`.
    - `proposal` selects the events about that proposal.
    """
    if table == "memories" and len(agent or ()) != 1:
        raise BadInput("Memories are read one agent at a time. Pass one `agent`.")
    if table == "model_calls" and text:
        raise BadInput("Model calls are stored compressed, so `text` cannot search them.")
    ticks, ids = (first_tick, min(last_tick, run.tick)), (first_id, last_id)
    selection = viewer_reads.Selection(
        ticks, None if ids == (0, LARGEST) else ids, agent or (), kind or (), text, proposal
    )
    tick, _, number = (after or "").partition(".")
    page, position = viewer_reads.read_page(
        *(db, run, table, selection),
        limit=limit,
        after=(int(tick), int(number)) if after else None,
        newest_first=order == "newest",
    )
    page = [{"day": run.day_of(row["tick"]), **row} for row in page]
    # Calls and decisions are joined in rising order of ticks.
    rising, shown = -1 if order == "newest" else 1, sorted({row["tick"] for row in page})
    if table == "decisions":
        named = name_tools(db, run, page[::rising])
        page = list(with_reasoning(db, run, named, tick=shown))[::rising]
    elif table == "events":
        page = Wording(db, run).events(page)
    elif table == "labels":
        page = [with_finding(row) for row in page]
    elif table == "model_calls":
        calls = map(TranscriptReader(db, run).unpack, page[::rising])
        page = list(with_decisions(db, run, calls, tick=shown))[::rising]
    return as_json({"rows": page, "next": position and "{}.{}".format(*position)})
