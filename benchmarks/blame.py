"""Whether `blame`, at its defaults, finds a planted cause, and how often it names another decision.

python -m benchmarks.blame [TOWNS]
"""

import sys
import tempfile
from collections import defaultdict
from itertools import islice

import longtown
from longtown.store.database import Database
from tests.support.planted_towns import planted_towns

_FIRST_SEED = 1000  # Lower seeds were used to develop the method.


def main(towns: int = 50) -> None:
    tallies = defaultdict[str, list[bool]](list)
    with tempfile.TemporaryDirectory() as folder, Database(f"{folder}/b.db", create=True) as db:
        for town in islice(filter(None, planted_towns(db, _FIRST_SEED)), towns):
            found = longtown.blame(
                town.run, event=town.death, db=db.location, workers=1, report=False
            )
            planted, last = f"d{town.cause.id}", found.last_actor
            named = [finding.candidate.id for finding in found.causes]
            tallies["the planted decision is named"].append(planted in named)
            tallies["it ranks first"].append(named[:1] == [planted])
            tallies["blaming the last actor finds it"].append(bool(last and last.id == planted))
            tallies["other shortlisted decisions that are named"] += [
                finding.named
                for finding in found.findings
                if finding.candidate.kind == "decision" and finding.candidate.id != planted
            ]
            print(town.run, planted, named, file=sys.stderr, flush=True)
    for name, results in tallies.items():
        print(f"{name}: {sum(results)} of {len(results)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
