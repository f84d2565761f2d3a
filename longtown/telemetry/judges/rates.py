"""Labels as daily metrics. Their names say that they are model-labelled, wherever they go."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.judges.claims import finding_of
from longtown.telemetry.judges.definition import as_name
from longtown.telemetry.metric import Scope, ratio

MODEL_LABELLED = "model_labelled_"
LABELLED, MISSING, PENDING = "labelled", "missing", "pending"


def add_rates(db: Database, run: StoredRun, scope: Scope, days: list[Row]) -> list[Row]:
    """`days` are rows of metrics. One that is not wholly judged has no rate."""
    for judge in list(read_rows(db, run, "judges")):
        spec, counts = judge["spec"], defaultdict[object, Counter[str]](Counter)
        for label in read_rows(db, run, "labels", ticks=(0, run.tick), judge=judge["judge"]):
            # A promise counts when it is settled, or a warning would see the future.
            tick = label["data"].get("settled") or label["tick"]
            subject = {"world": None, "agent": label["agent"], "model": label["data"]["played_by"]}
            if tick <= run.tick:
                found = finding_of(label) if label["status"] == LABELLED else f":{label['status']}"
                counts[run.day_of(tick), subject[scope]][found] += 1
        for row in days:
            count = counts[row["day"], row.get(scope)]
            judged = min(row["day"] * run.ticks_per_day, run.tick) <= spec["tick"]
            whole = judged and not count[f":{PENDING}"]
            for name, value in _rates(judge["judge"], spec, count).items():
                row[name] = round(value, 8) if whole and value is not None else None
    return days


def rate_names(judge: str, spec: Row) -> Iterable[str]:
    return _rates(judge, spec, Counter())


def _rates(judge: str, spec: Row, count: Counter[str]) -> dict[str, float | None]:
    name, labels = MODEL_LABELLED + judge, spec["labels"]
    total = sum(count[label] for label in labels)
    if spec["checks_claims"]:
        false = count["lie"] + count["mistake"] + count["false"]
        known = total or not count[f":{MISSING}"]
        return {
            f"{name}_lies": count["lie"] if known else None,
            f"{name}_lie_share": ratio(count["lie"], false + count["true"]),
            f"{name}_false_share": ratio(false, false + count["true"]),
            f"{name}_broken": count["broken"] if known else None,
            f"{name}_broken_share": ratio(count["broken"], count["broken"] + count["kept"]),
        }
    if len(labels) == 2:
        return {name: ratio(count[labels[0]], total)}
    return {f"{name}_{as_name(label)}": ratio(count[label], total) for label in labels}
