"""What judges found in a study's runs. Their daily rates are among its indicators."""

from longtown.experiments.judges.summary import Judgement, read_judgement
from longtown.experiments.study.evidence import Evidence
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Link, record_link
from longtown.store.reads import Row, read_rows
from longtown.world.text import one_line


def add_judges(report: Report, evidence: Evidence, viewer: str) -> None:
    db = evidence.db
    runs = {trial.stored.name: trial for trial in evidence.trials if trial.stored}
    stored = [trial.stored for trial in runs.values() if trial.stored]
    if db is None:
        return
    specs = {row["judge"]: row["spec"] for run in stored for row in read_rows(db, run, "judges")}
    for name, spec in sorted(specs.items()):
        found = {
            condition: read_judgement(
                db, [run for run in stored if runs[run.name].cell.condition == condition], name
            )
            for condition in dict.fromkeys(trial.cell.condition for trial in runs.values())
        }
        versions = sorted({f"{e.model} (version {e.version})" for e in found.values() if e.runs})
        report.section(f"Judge: {name}", badge="model-labelled")
        asked = (
            "A model turned speech into claims and promises, and code checked them against the "
            "records. A lie is a false claim whose speaker had perceived the truth."
            if spec["checks_claims"]
            else f"Of each {spec['unit']}, a model was asked: {spec['question']}"
        )
        report.text(f"{asked} The labels are from {' and '.join(versions)}.")
        if (judged := sum(each.runs for each in found.values())) < len(stored):
            report.caution(f"Only {judged} of the {len(stored)} runs have been judged.")
        if len(versions) > 1 or any("," in each.version + each.model for each in found.values()):
            report.caution("The runs were not all judged alike. Judge the study again.")
        counts = [{"condition": condition} | _counts(each) for condition, each in found.items()]
        report.table(f"{name}-labels", counts, "Counts of labels. Missing replies are no label.")
        unit = evidence.analysis.unit
        rows = [_finding(row, viewer, unit) for each in found.values() for row in each.findings]
        rows.sort(key=lambda row: spec["labels"].index(row["finding"]))
        report.table(f"{name}-findings", rows, "What it found", folded=True)


def _counts(found: Judgement) -> dict[str, Cell]:
    return {**found.counts, "missing reply": found.missing, "not yet asked": found.pending}


def _finding(row: Row, viewer: str, unit: str) -> dict[str, Cell]:
    data, reason = row["data"], one_line(row["reason"], 300)
    cited = data.get("evidence")
    return {
        **{key: row[key] for key in ("finding", "run")},
        unit: row["day"],
        "agent": row["agent"],
        "record": Link(one_line(data["words"], 300) or row["unit"], record_link(row, viewer)),
        **({"claim": one_line(data["claim"]["quote"], 300)} if "claim" in data else {}),
        "why": Link(reason, record_link(row, viewer, cited)) if cited else reason,
    }
