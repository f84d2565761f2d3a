"""Put the recorded, model-played town into the database, as the run "played"."""

import lzma
import tempfile
from pathlib import Path

import longtown


def unpack(db: str | None = None) -> longtown.Run:
    if "played" in [run.name for run in longtown.list_runs(db=db)]:
        return longtown.open_run("played", db=db)
    with tempfile.TemporaryDirectory() as folder:
        recorded = Path(folder, "played.db")
        recorded.write_bytes(lzma.decompress(Path(__file__).with_name("played.db.xz").read_bytes()))
        return longtown.copy_run("played", db, db=recorded)


if __name__ == "__main__":
    run = unpack()
    print(f"\nBeside it is '{run.name}': {run.agents} citizens played by a language model.")
    print(f"See it with: longtown view {run.name}\nOr read it:  longtown transcript {run.name}")
