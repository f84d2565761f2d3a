"""The JSON API. docs/viewer.md describes it."""

from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response

from longtown.errors import BadInput
from longtown.store import browsing
from longtown.store.database import Database, NoDatabase
from longtown.store.reads import name_tools
from longtown.store.runs import StoredRun, all_runs
from longtown.store.studies import members
from longtown.store.transcripts import TranscriptReader
from longtown.viewer import charts, documents
from longtown.viewer.read_only import ReadOnlyStore

MAX_PAGE = 1000
_LARGEST = 2**62

router = APIRouter(prefix="/api")


def _store(request: Request) -> ReadOnlyStore:
    store: ReadOnlyStore = request.app.state.store
    return store


def _database(request: Request) -> Database:
    return _store(request).db


def _run(request: Request, run: str) -> StoredRun:
    return _store(request).run(run)


Db = Annotated[Database, Depends(_database)]
Run = Annotated[StoredRun, Depends(_run)]
Number = Annotated[int, Query(ge=0, le=_LARGEST)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Words = Annotated[list[str] | None, Query(max_length=500)]
Text = Annotated[str, Query(max_length=500)]


def as_json(document: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(document), status, media_type="application/json")


def _page(rows: list[Any], after: int, limit: int, **more: Any) -> Response:
    following = after + limit if after + limit < len(rows) else None
    return as_json({"rows": rows[after:][:limit], "next": following, "total": len(rows), **more})


@router.get("/runs")
def runs(request: Request, text: Text = "", after: Number = 0, limit: Limit = 100) -> Response:
    """The runs whose names hold `text`, newest first."""
    store = _store(request)
    try:
        found = [run for run in all_runs(store.db) if text.casefold() in run.name.casefold()]
    except NoDatabase:
        found = []
    summaries = [documents.summary_of(run) for run in reversed(found)]
    return _page(summaries, after, limit, database=store.label)


@router.get("/run")
def run(db: Db, run: Run) -> Response:
    """One run: its summary, clock, colours and settings."""
    return as_json(documents.description_of(db, run))


@router.get("/state")
def state(
    db: Db,
    run: Run,
    tick: Number,
    kind: Words = None,
    ward: Annotated[int | None, Query(ge=1)] = None,
    agent: str | None = None,
) -> Response:
    """The agents, and the entities of each `kind`, at the end of a tick."""
    return as_json(documents.state_of(db, run, min(tick, run.tick), kind or (), ward, agent))


@router.get("/rows/{table}")
def rows(
    db: Db,
    run: Run,
    table: browsing.PagedTable,
    first_tick: Number = 0,
    last_tick: Number = _LARGEST,
    first_id: Number = 0,
    last_id: Number = _LARGEST,
    agent: Words = None,
    kind: Words = None,
    text: Text = "",
    proposal: Text = "",
    order: Literal["oldest", "newest"] = "oldest",
    after: Annotated[str | None, Query(pattern=r"^[0-9]{1,18}\.[0-9]{1,18}$")] = None,
    limit: Limit = 100,
) -> Response:
    """A page of a run's rows. Pass its `next` as `after` for the one that follows."""
    if table == "memories" and len(agent or ()) != 1:
        raise BadInput("Memories are read one agent at a time. Pass one `agent`.")
    ticks, ids = (first_tick, min(last_tick, run.tick)), (first_id, last_id)
    selection = browsing.Selection(
        ticks, None if ids == (0, _LARGEST) else ids, agent or (), kind or (), text, proposal
    )
    tick, _, number = (after or "").partition(".")
    page, position = browsing.read_page(
        *(db, run, table, selection),
        limit=limit,
        after=(int(tick), int(number)) if after else None,
        newest_first=order == "newest",
    )
    if table == "decisions":
        page = list(name_tools(db, run, page))
    elif table == "model_calls":
        page = list(map(TranscriptReader(db, run).unpack, page))
    return as_json({"rows": page, "next": position and "{}.{}".format(*position)})


@router.get("/marks")
def marks(db: Db, run: Run, after: Number = 0) -> Response:
    """Deaths, crimes, laws and shocks, counted by tick, from the tick after `after`."""
    found = browsing.count_events(db, run, documents.MARKED, (after + 1, run.tick), 5 * MAX_PAGE)
    # A full page may have been cut within its last tick.
    last = found[-1]["tick"] - 1 if len(found) == 5 * MAX_PAGE else None
    whole = [mark for mark in found if last is None or mark["tick"] <= last]
    return as_json({"rows": whole, "next": last, "through": last or run.tick})


@router.get("/tools")
def tools(db: Db, run: Run) -> Response:
    """The names of the tools that were called."""
    return as_json(browsing.tools_used(db, run, documents.MAX_TOOLS))


@router.get("/parting")
def parting(request: Request, db: Db, a: str, b: str) -> Response:
    """The first tick after which two runs differ; null if they agree as far as both go."""
    one, other = map(_store(request).run, (a, b))
    return as_json({"tick": browsing.parting_tick(db, one, other)})


@router.get("/studies")
def studies(request: Request, after: Number = 0, limit: Limit = 100) -> Response:
    """The studies, with the number of runs in each."""
    try:
        sizes = browsing.study_sizes(_database(request))
    except NoDatabase:
        sizes = {}
    return _page([{"name": name, "runs": size} for name, size in sizes.items()], after, limit)


@router.get("/study")
def study(db: Db, name: str, after: Number = 0, limit: Limit = 100) -> Response:
    """A study's runs, each with its condition."""
    listed = [
        documents.summary_of(member.run) | {"condition": member.condition}
        for member in members(db, name)
    ]
    return _page(listed, after, limit)


@router.get("/metrics")
def metrics(request: Request, db: Db, run: Words = None, study: str | None = None) -> Response:
    """The metrics that are stored for some runs, or for a study's."""
    names = run or ()
    chosen = [m.run for m in members(db, study)] if study else map(_store(request).run, names)
    return as_json(charts.metrics_of(db, list(chosen)))


@router.get("/chart")
def chart(
    request: Request,
    db: Db,
    metric: str,
    run: Words = None,
    study: str | None = None,
    scope: Literal["world", "model"] = "world",
) -> Response:
    """A metric by day as a Vega-Lite specification, with its data."""
    if study:
        return as_json(charts.chart_of_study(db, members(db, study), metric))
    chosen = [_store(request).run(name) for name in run or ()]
    if not chosen:
        raise BadInput("Pass a `run` or a `study`.")
    if scope == "model":
        return as_json(charts.chart_of_models(db, chosen[0], metric))
    return as_json(charts.chart_of_runs(db, chosen, metric))


@router.get("/risk")
def risk(request: Request, db: Db, run: Run) -> Response:
    """The early-warning risk by day."""
    return as_json(charts.risk_of(db, run, request.app.state.warning))
