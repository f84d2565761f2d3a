"""How well the first steps foretell collapse in three public sets of runs of real models.

    python -m benchmarks.real_logs FOLDER [--db logs.db]

FOLDER holds escalaition, agora-12 and govsim, each as a folder or a .tar.xz archive, from
github.com/jprivera44/EscalAItion, github.com/JihoonJeong/agora-12 and github.com/pedrocurvo/GovSim.
Each is imported with its shipped mapping, which names the signals. It prints the table of
docs/warning.md. With `--db` the studies are kept, and a second call does not import them again.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import longtown
from longtown.store.database import Database
from longtown.store.studies import study_names

# The step up to which each is seen. Runs that have collapsed by then are left out.
SEEN_UP_TO = {
    "escalaition": ("EscalAItion, day", 3),
    "agora-12": ("agora-12, step", 12),
    "govsim": ("GovSim, month", 1),
}
HEADINGS = (
    *("seen up to", "runs (collapse later)", "Brier score", "best baseline's", "gain"),
    *("AUROC within condition", "best baseline's", "gain", "beats baseline"),
    "Brier score, condition unseen (base rate's)",
)


def import_source(folder: Path, name: str, scratch: Path, db: str) -> None:
    logs = next((p for p in folder.iterdir() if p.is_dir() and p.name.casefold() == name), None)
    if logs is None:
        logs = scratch / name
        with tarfile.open(folder / f"{name}.tar.xz") as archive:
            archive.extractall(logs, filter="data")
    print(longtown.import_logs(logs, mapping=name, db=db), flush=True)


def row(label: str, result: dict[str, Any]) -> list[str]:
    size = f"{result['n_worlds']} ({result['n_collapsed']})"
    if not result["fitted"]:
        return [label, size, f"not fitted: {result['reason']}"]
    cells = [label, size]
    for scope, digits in (("overall", 3), ("within_condition", 2)):
        if not (best := result["best_baseline"][scope]):
            cells += ["–"] * 3
            continue
        name = f"`{best['signal']}`" if best["signal"] else best["baseline"].replace("_", " ")
        ends = best["gain_ci"] and ", ".join(f"{end:.{digits}f}" for end in best["gain_ci"])
        cells += [
            f"{best['forecast_score']:.{digits}f}",
            f"{best['baseline_score']:.{digits}f} ({name})",
            f"{best['gain']:.{digits}f} [{ends or 'withheld'}]",
        ]
    unseen = result["unseen_condition"]
    new = f"{unseen['brier']:.3f} ({unseen['base_rate_brier']:.3f})" if unseen else "–"
    return [*cells, "yes" if result["beats_baseline"] else "no", new]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--db")
    args = parser.parse_args()
    present = {p.name.casefold().removesuffix(".tar.xz") for p in args.folder.glob("*")}
    if missing := sorted(SEEN_UP_TO.keys() - present):
        parser.error(f"{args.folder} has no folder or .tar.xz archive for: {', '.join(missing)}")
    rows = [list(HEADINGS), ["---"] * len(HEADINGS)]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        db = args.db or str(scratch / "logs.db")
        with Database(db, create=True) as database:
            imported = study_names(database)
        for name, (label, step) in SEEN_UP_TO.items():
            if name not in imported:
                import_source(args.folder, name, scratch, db)
            saved = scratch / f"{name}.warning.json"
            fit = longtown.fit_warning(name, day=step, to=saved, report=False, db=db)
            rows.append(row(f"{label} {step}", fit.summary()))
    print("\n".join(f"| {' | '.join(cells)} |" for cells in rows))


if __name__ == "__main__":
    main()
