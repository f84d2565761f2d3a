"""The private routes, which serve the page and change with it."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from longtown.errors import BadInput
from longtown.experiments.runs.transcript import LineReader
from longtown.store import viewer_reads
from longtown.store.reads import read_rows
from longtown.store.runs import get_run
from longtown.viewer import charts, documents, laws
from longtown.viewer.lines import Wording, transcript_lines
from longtown.viewer.parameters import Cursor, Db, Limit, NamedRun, Number, Store, Words, as_json

_MARKS_AT_ONCE = 5000

router = APIRouter(prefix="/internal", include_in_schema=False)


@router.get("/database")
def database(store: Store) -> Response:
    return as_json({"label": store.label})


@router.get("/run")
def run(db: Db, run: NamedRun) -> Response:
    """A run's summary, with its clock, colours and settings."""
    return as_json(documents.description_of(db, run))


@router.get("/state")
def state(
    db: Db,
    run: NamedRun,
    tick: Number,
    kind: Words = None,
    ward: Annotated[int | None, Query(ge=1)] = None,
    agent: str | None = None,
) -> Response:
    """The agents, and the entities of each `kind`, at the end of a tick."""
    return as_json(documents.state_of(db, run, min(tick, run.tick), kind or (), ward, agent))


@router.get("/marks")
def marks(db: Db, run: NamedRun, after: Number = 0) -> Response:
    return as_json(documents.marks_of(db, run, after, _MARKS_AT_ONCE))


@router.get("/exits")
def exits(db: Db, run: NamedRun, first_tick: Number = 0) -> Response:
    return as_json(documents.exits_of(db, run, first_tick))


@router.get("/causes")
def causes(db: Db, run: NamedRun, tick: Number) -> Response:
    """What led to the events of a tick, by their ids."""
    events = list(read_rows(db, run, "events", ticks=(tick, tick)))
    return as_json(Wording(db, run).causes(events))


@router.get("/proposals")
def proposals(db: Db, run: NamedRun) -> Response:
    return as_json(laws.proposals_of(db, run))


@router.get("/proposal")
def proposal(db: Db, run: NamedRun, id: str) -> Response:
    return as_json(laws.proposal_of(db, run, id))


@router.get("/constitution")
def constitution(db: Db, run: NamedRun) -> Response:
    return as_json(laws.constitution_of(db, run))


@router.get("/transcript")
def transcript(
    db: Db, run: NamedRun, first_tick: Number = 0, after: Cursor = None, limit: Limit = 100
) -> Response:
    """A page of its lines, as `/api/rows` gives rows."""
    last = tuple(map(int, after.split("."))) if after else (first_tick, -1)
    lines = transcript_lines(LineReader(db, run), (last[0], run.tick))
    found = list(islice((each for each in lines if (each["tick"], each["seq"]) > last), limit + 1))
    following = "{tick}.{seq}".format(**found[limit - 1]) if found[limit:] else None
    return as_json({"rows": found[:limit], "next": following})


@router.get("/tools")
def tools(db: Db, run: NamedRun) -> Response:
    """The names of the tools that were called."""
    return as_json(viewer_reads.tools_used(db, run, documents.MAX_TOOLS))


@router.get("/parting")
def parting(db: Db, a: str, b: str) -> Response:
    """The first tick after which two runs differ; null if they agree as far as both go."""
    return as_json(documents.parting_of(db, get_run(db, a), get_run(db, b)))


@router.get("/metrics")
def metrics(db: Db, run: Words = None) -> Response:
    """The metrics that are stored for some runs."""
    return as_json(charts.metrics_of(db, [get_run(db, name) for name in run or ()]))


@router.get("/chart")
def chart(
    db: Db,
    metric: str,
    run: Words = None,
    scope: Literal["world", "model"] = "world",
) -> Response:
    """A metric by day as a Vega-Lite specification, with its data."""
    runs = [get_run(db, name) for name in dict.fromkeys(run or ())]
    if not runs:
        raise BadInput("Pass a `run`.")
    if scope == "model":
        return as_json(charts.chart_of_models(db, runs[0], metric))
    return as_json(charts.chart_of_runs(db, runs, metric))


@router.get("/risk")
def risk(request: Request, db: Db, run: NamedRun) -> Response:
    """The early-warning risk by day."""
    return as_json(charts.risk_of(db, run, request.app.state.warning))
