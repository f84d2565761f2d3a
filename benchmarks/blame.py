"""Whether `blame` finds a planted cause, how often it names an innocent, and how long it takes.

python -m benchmarks.blame planted [TOWNS] | erratic [TOWNS] | speed
"""

import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.blame_towns import ERRATIC_PERCENT, Planted, planted_towns
from longtown.engine.blocking import run_blocking
from longtown.experiments.runs.configs import load_config
from longtown.experiments.runs.execution import advance, create
from longtown.reports.blame.command import blame
from longtown.responsibility.explanation import Explanation
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.telemetry.statistics import wilson_interval

_LATE_DAY = 11
# The ranking was chosen on lower seeds.
_FIRST_SEED = 1000


def inquiries(db: Database, towns: int, erratic: bool) -> Iterator[tuple[Planted, Explanation]]:
    """With every setting at its default."""
    for town in itertools.islice(filter(None, planted_towns(db, erratic, _FIRST_SEED)), towns):
        found = blame(town.run, event=town.death, db=db.location, workers=1, report=False)
        tested = {f.candidate.id: f.live.counts for f in found.findings if f.live}
        named = [finding.candidate.id for finding in found.causes]
        print(town.run, town.how, f"d{town.cause.id}", named, tested, file=sys.stderr, flush=True)
        yield town, found


def measure(db: Database, towns: int, erratic: bool) -> None:
    tallies: dict[str, list[bool]] = {}

    def tally(name: str, *results: bool) -> None:
        tallies.setdefault(name, []).extend(results)

    for town, found in inquiries(db, towns, erratic):
        planted = f"d{town.cause.id}"
        ids = [finding.candidate.id for finding in found.findings]
        others = [
            f
            for f in found.findings
            if f.candidate.kind == "decision" and f.candidate.id != planted
        ]
        tally("planted decision shortlisted", planted in ids)
        named = [finding.candidate.id for finding in found.causes]
        tally("planted decision named", planted in named)
        tally("planted decision named and first", named[:1] == [planted])
        tally(
            "last actor is the planted one",
            bool(found.last_actor and found.last_actor.id == planted),
        )
        tally("towns where another decision is named", any(f.named for f in others))
        tally("other decisions named", *(f.named for f in others))
        one_replay = (not f.live.changed[0].happened for f in others if f.live)
        tally("other decisions that one replay without a control would name", *one_replay)
    cast = f"at random {ERRATIC_PERCENT}% of the time" if erratic else "by their policies"
    print(f"Scripted agents acting {cast}; the last town is {town.run}.")
    for name, results in tallies.items():
        print(f"{name}: {sum(results)}, {wilson_interval(sum(results), len(results)):.1%}")


def speed(db: Database) -> None:
    """The default town, where one citizen stops looking after itself late in the 15 days."""
    for seed in itertools.count():
        lapse = {"kind": "model", "day": _LATE_DAY, "agents": ["Ada"], "model": "scripted/listless"}
        town = {"seed": seed, "shocks": [lapse], "plugins": ["benchmarks.blame_towns"]}
        run = run_blocking(advance(db, run_blocking(create(db, load_config(town)))))
        if deaths := list(read_rows(db, run, "events", kind="death", target="Ada")):
            break
    command = [sys.executable, "-m", "longtown", "blame", run.name]
    command += ["--event", str(deaths[0]["id"]), "--db", db.location, "--workers", "2"]
    started = time.monotonic()
    subprocess.run([*command, "--output", str(Path(db.location).with_name("report"))], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"\nA death on day {deaths[0]['day']} of 15, scripted agents, two workers:")
    print(f"{time.monotonic() - started:.1f} s, with {used.ru_utime + used.ru_stime:.1f} s of CPU")


def main(what: str = "planted", towns: str = "50") -> None:
    with tempfile.TemporaryDirectory() as folder, Database(f"{folder}/b.db", create=True) as db:
        if what == "speed":
            speed(db)
        else:
            measure(db, int(towns), erratic={"planted": False, "erratic": True}[what])


if __name__ == "__main__":
    main(*sys.argv[1:])
