"""Makes the fixture of the current format: `python -m tests.support.released`."""

import json
import lzma
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import longtown
from longtown.experiments.runs.tables import TABLES
from longtown.store.listing import SCHEMA_VERSION
from longtown.world.text import digest

FIXTURES = Path(__file__).parents[1] / "fixtures"
RUMOUR = {"kind": "rumour", "day": 1, "hour": 10, "agents": ["Ada"], "text": "The well is dry."}
STUDY = {
    "name": "pair",
    "seeds": 1,
    "days": 1,
    "world": {"agents": 2},
    "conditions": {name: {"models": {f"scripted/{name}": 2}} for name in ("civic", "hostile")},
}


def exported(run, table, columns=None):
    """A table's size and digest. A later version may add columns, and may correct a metric."""
    with tempfile.TemporaryDirectory() as folder:
        longtown.export(run, table, to=Path(folder, "out.jsonl"))
        rows = [json.loads(line) for line in Path(folder, "out.jsonl").read_bytes().splitlines()]
    if columns is None:
        columns = "day" if "metrics" in table else " ".join(rows[0] if rows else ())
    values = [[row.get(column) for column in columns.split()] for row in rows]
    return {"rows": len(rows), "columns": columns, "digest": digest(values)}


def fill(db):
    town = longtown.run(
        db=db, name="town", model="mock", agents=4, days=1.5, seed=1, shocks=[RUMOUR]
    )
    longtown.answer_question(town, agent="Ada", text="Carry on.")
    longtown.resume(town, days=2)
    no_theft = {"kind": "rule", "rule": "theft_limit", "value": 1}
    longtown.fork(town, day=1, days=1.25, name="branch", shocks=[no_theft])
    longtown.study(STUDY, db=db, workers=1)
    with chdir(Path(__file__).parents[2] / "examples" / "imports"):
        longtown.import_log("market.csv", name="log", mapping="market.toml", db=db)


def main():
    stem = FIXTURES / f"format-{SCHEMA_VERSION}"
    if stem.with_suffix(".db.xz").exists():
        raise SystemExit(f"{stem.name} exists, and a released format's fixture never changes.")
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "runs.db")
        fill(db)
        recorded = {
            run.name: {"summary": run.summary(), "tables": {t: exported(run, t) for t in TABLES}}
            for run in longtown.list_runs(db=db)
        }
        with closing(sqlite3.connect(db)) as connection:
            connection.execute("VACUUM")
        stem.with_suffix(".db.xz").write_bytes(lzma.compress(db.read_bytes()))
    stem.with_suffix(".json").write_text(json.dumps(recorded, indent=1) + "\n")


if __name__ == "__main__":
    main()
