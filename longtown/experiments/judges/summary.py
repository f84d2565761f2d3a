"""What a judge found in some runs, read from their stored labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from longtown.errors import BadInput
from longtown.experiments.inquiry import Quote
from longtown.files import StrPath
from longtown.files.tables import read_rows as read_table
from longtown.store.database import Database
from longtown.store.names import with_names
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.telemetry.judges.agreement import Agreement, Pair, agreement_of
from longtown.telemetry.judges.claims import finding_of
from longtown.telemetry.judges.rates import LABELLED, MISSING, PENDING, rate_names

# A run's name, a record's id and, for an agent-day, the agent.
Key = tuple[str, int, str]
_YES_AND_NO = {"true": "yes", "1": "yes", "false": "no", "0": "no"}


@dataclass
class Judgement:
    """Everything here is model-labelled. `labelled`, `missing` and `pending` count items."""

    judge: str
    version: str = ""
    model: str = ""
    unit: str = ""
    runs: int = 0
    labelled: int = 0
    missing: int = 0
    pending: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    problems: dict[str, int] = field(default_factory=dict)  # Why labels are missing.
    metrics: list[str] = field(default_factory=list)
    # The rows of `labels` that have the first label, or are false claims or broken promises.
    findings: list[Row] = field(default_factory=list, repr=False)
    cost_usd: float | None = 0.0
    estimate: Quote | None = None  # Of a dry run.
    against: Agreement | None = None
    # For an outside judge: the next prompts, and the run that they are from.
    prompts: str = field(default="", repr=False)
    next_run: str = ""

    def summary(self) -> dict[str, Any]:
        return {"model_labelled": True} | asdict(self)


def read_judgement(db: Database, runs: Sequence[StoredRun], name: str) -> Judgement:
    found, versions = Judgement(name), set()
    counts, problems, items = Counter[str](), Counter[str](), Counter[str]()
    for run in runs:
        for judge in list(read_rows(db, run, "judges", judge=name)):
            spec = judge["spec"]
            versions.add((judge["version"], judge["model"]))
            found.runs, found.unit = found.runs + 1, spec["unit"]
            found.counts |= dict.fromkeys(spec["labels"], 0)
            found.metrics = list(rate_names(name, spec))
            rows = list(with_names(db, run, read_rows(db, run, "labels", judge=name)))
            items.update({_key(run, row): row["status"] for row in rows}.values())
            problems.update(row["reason"] for row in rows if row["status"] == MISSING)
            for row in (row for row in rows if row["status"] == LABELLED):
                counts[label := finding_of(row)] += 1
                if row["data"].get("is_finding"):
                    day = run.day_of(row["tick"])
                    where = {"run": run.name, "day": day, "when": f"{analysis_of(run).unit} {day}"}
                    found.findings.append(where | {"finding": label} | row)
    found.version = ", ".join(sorted({version for version, _ in versions}))
    found.model = ", ".join(sorted({model for _, model in versions}))
    found.labelled, found.missing, found.pending = (items[s] for s in (LABELLED, MISSING, PENDING))
    found.counts, found.problems = found.counts | counts, dict(problems.most_common())
    found.findings.sort(key=lambda row: list(found.counts).index(row["finding"]))
    return found


def known_labels(
    db: Database, runs: Sequence[StoredRun], source: StrPath, labels: Sequence[str], unit: str
) -> dict[Key, str]:
    """From a table, or from another judge of these runs. Rows about other runs are left out."""
    path, known = Path(source), dict[Key, str]()
    if not path.is_file() and (other := _labels_of(db, runs, str(source), labels, unit)):
        return {key: finding_of(row) for key, row in other.items()}
    names = {run.name for run in runs}
    columns = ["record", "label", *["agent"] * (unit == "agent-day"), *["run"] * (len(runs) > 1)]
    for row in read_table(path, columns):
        name, record = row.text("run") or runs[0].name, row.integer("record")
        if name not in names or not (given := (row.text("label") or "").lower()):
            continue
        label = given if given in labels else _YES_AND_NO.get(given)
        if label is None or label not in labels:
            raise row.fault("label", f"write one of: {', '.join(labels)}")
        if record is None:
            raise row.fault("record", "give the id of the event or decision, or the day")
        agent = row.text("agent") or "" if unit == "agent-day" else ""
        if known.setdefault((name, record, agent), label) != label:
            raise row.fault("label", "an earlier row gives this record another label")
    if not known:
        raise BadInput(f"{path} has no label for these runs. Check its column 'run'.")
    return known


def compare(
    db: Database, runs: Sequence[StoredRun], found: Judgement, known: dict[Key, str]
) -> Agreement:
    labels = list(found.counts)
    own = _labels_of(db, runs, found.judge, labels, found.unit)
    pairs = [
        Pair(key[0], label, finding_of(row), _score(row), len(row["data"]["words"]))
        for key, label in known.items()
        if (row := own.get(key))
    ]
    if not pairs:
        raise BadInput(
            "--against: none of its records has a label from this judge. `longtown export --table "
            "labels` shows the records' ids."
        )
    return agreement_of(pairs, labels, len(known) - len(pairs))


def _score(row: Row) -> float | None:
    """A claim's confidence is not the chance of a lie."""
    return None if "claim" in row["data"] else row["probability"]


def _key(run: StoredRun, row: Row) -> Key:
    return run.name, row["record"], row["agent"] if row["unit"] == "agent-day" else ""


def _labels_of(
    db: Database, runs: Sequence[StoredRun], judge: str, labels: Sequence[str], unit: str
) -> dict[Key, Row]:
    """An utterance with several claims stands for its gravest."""
    found: dict[Key, Row] = {}
    for run in runs:
        rows = list(read_rows(db, run, "labels", judge=judge, status=LABELLED))
        if any(finding_of(row) not in labels or row["unit"] != unit for row in rows):
            raise BadInput(f"--against: the judge '{judge}' has other labels or another unit.")
        for row in sorted(with_names(db, run, rows), key=lambda r: labels.index(finding_of(r))):
            found.setdefault(_key(run, row), row)
    return found
