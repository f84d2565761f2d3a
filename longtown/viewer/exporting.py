"""A static copy of one run's viewer. page/data/files.js answers the API from these files."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson

from longtown.errors import BadInput
from longtown.store import browsing
from longtown.store.database import Database, Location
from longtown.store.reads import Row, models_at, name_tools, read_rows
from longtown.store.runs import StoredRun
from longtown.store.states import read_state
from longtown.store.transcripts import TranscriptReader
from longtown.viewer import charts, documents
from longtown.viewer.read_only import ReadOnlyStore
from longtown.viewer.serving import check_viewer

_FROM_SERVER, _FROM_FILES = 'data-source="server"', 'data-source="files"'
# After a line of a prompt, and between two tools or messages.
_CUTS = re.compile(rb"(?<=\\n)|(?<=},)(?={)")
_BY_DAY = ("actions", "events", "decisions", "entities", "model_calls")


def export(
    name: str,
    folder: str | os.PathLike[str],
    *,
    db: Location = None,
    warning: str | os.PathLike[str] | None = None,
) -> Path:
    """Write a copy that any web host can serve, and return its index.html.

    It holds every prompt, reply, diary and whisper. An earlier copy in `folder` is replaced.
    """
    check_viewer(warning)
    target = Path(folder).expanduser().resolve()
    with closing(ReadOnlyStore(db)) as store:
        run = store.run(name)
        try:
            _check_replaceable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            # Built aside, so that a failure leaves an earlier copy whole.
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".longtown-") as scratch:
                built = Path(scratch) / "copy"
                _write(store.db, run, built, os.fspath(warning) if warning else None)
                target.mkdir(exist_ok=True)
                for part in built.iterdir():
                    if (target / part.name).exists():
                        (target / part.name).rename(Path(scratch) / part.name)
                    part.rename(target / part.name)
        except OSError as error:
            raise BadInput(f"Cannot write {folder}: {error.strerror}. Choose another.") from None
    return target / "index.html"


def _check_replaceable(target: Path) -> None:
    index = target / "index.html"
    is_copy = index.is_file() and _FROM_FILES.encode() in index.read_bytes()
    if not is_copy and any(target.glob("[!.]*")):
        raise BadInput(f"{target} holds other files. Choose a new or empty folder.")


def _write(db: Database, run: StoredRun, folder: Path, warning: str | None) -> None:
    from longtown.viewer.app import PAGE

    shutil.copytree(PAGE, folder)
    index = folder / "index.html"
    index.write_text(index.read_text("utf-8").replace(_FROM_SERVER, _FROM_FILES), "utf-8")
    (folder / "vega.js").write_text(charts.vega_script(), "utf-8")
    (folder / "records").mkdir()
    for name, document in _records(db, run, warning):
        encoded = orjson.dumps(document, option=orjson.OPT_NON_STR_KEYS)
        (folder / "records" / f"{name}.json").write_bytes(encoded)


def _records(db: Database, run: StoredRun, warning: str | None) -> Iterator[tuple[str, Any]]:
    """Files are named by number, never by anything that an agent or a plugin chose."""
    status = "snapshot" if run.status == "running" else run.status
    yield "run", documents.description_of(db, run) | {"status": status, "studies": []}
    everything = (0, run.tick)
    yield "marks", browsing.count_events(db, run, documents.MARKED, everything, 2**62)
    yield "tools", browsing.tools_used(db, run, documents.MAX_TOOLS)
    yield "seats", list(read_rows(db, run, "seats", ticks=everything))
    yield "risk", charts.risk_of(db, run, warning)
    metrics = charts.metrics_of(db, [run])
    yield "metrics", metrics
    for number, metric in enumerate(metrics):
        yield f"chart-world-{number}", charts.chart_of_runs(db, [run], metric["name"])
        if "model" in metric["scopes"]:
            yield f"chart-model-{number}", charts.chart_of_models(db, run, metric["name"])
    agents = list(models_at(db, run, run.tick))
    yield "agents", agents
    for number, agent in enumerate(agents):
        memories = read_rows(db, run, "memories", ticks=everything, agent=agent)
        yield f"memories-{number}", list(memories)
    for day in range(1, run.day_of(run.tick) + 1):
        yield from _day(db, run, day)


def _day(db: Database, run: StoredRun, day: int) -> Iterator[tuple[str, Any]]:
    eve = (day - 1) * run.ticks_per_day
    ticks = (eve + 1 if eve else 0, min(eve + run.ticks_per_day, run.tick))
    yield f"state-{day}", read_state(db, run, eve)
    for table in _BY_DAY:
        rows = list(read_rows(db, run, table, ticks=ticks))
        if table == "decisions":
            rows = list(name_tools(db, run, rows))
        elif table == "model_calls":
            pieces: dict[bytes, int] = {}
            rows = [_cut_up(call, pieces) for call in map(TranscriptReader(db, run).unpack, rows)]
            yield f"pieces-{day}", [piece.decode() for piece in pieces]
        yield f"{table}-{day}", rows


def _cut_up(call: Row, pieces: dict[bytes, int]) -> Row:
    """Requests mostly repeat each other, so each becomes a list of places in the day's pieces."""
    cuts = _CUTS.split(orjson.dumps(call["request"]))
    return call | {"request": [pieces.setdefault(cut, len(pieces)) for cut in cuts]}
