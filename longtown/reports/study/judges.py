"""What judges found in a study's runs. Their daily rates are among its indicators."""

from longtown.experiments.judges.summary import Judgement, read_judgement
from longtown.experiments.study.evidence import Evidence
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Link, record_link
from longtown.store.reads import Row, read_rows
from longtown.world.text import one_line


def add_judges(report: Report, evidence: Evidence, viewer: str) -> None:
    if (db := evidence.db) is None:
        return
    stored = [trial.stored for trial in evidence.trials if trial.stored]
    runs = {
        condition: [trial.stored for trial in evidence.finished(condition) if trial.stored]
        for condition in dict.fromkeys(t.cell.condition for t in evidence.trials if t.stored)
    }
    counted = [run for own in runs.values() for run in own]
    # The last of a name stands, so a run that is left out never words the question.
    judges = (row for run in [*stored, *counted] for row in read_rows(db, run, "judges"))
    for name, spec in sorted({row["judge"]: row["spec"] for row in judges}.items()):
        found = {condition: read_judgement(db, own, name) for condition, own in runs.items()}
        report.section(f"Judge: {name}", badge="model-labelled")
        if not (judged := sum(each.runs for each in found.values())):
            report.note("It has judged no finished run of a complete seed.")
            continue
        versions = sorted({f"{e.model} (version {e.version})" for e in found.values() if e.runs})
        asked = (
            "A model turned speech into claims and promises, and code checked them against the "
            "records. A lie is a false claim whose speaker had perceived the truth."
            if spec["checks_claims"]
            else f"Of each {spec['unit']}, a model was asked: {spec['question']}"
        )
        report.text(f"{asked} The labels are from {' and '.join(versions)}.")
        if judged < len(counted):
            report.caution(f"Only {judged} of the {len(counted)} runs have been judged.")
        if len(versions) > 1 or any("," in each.version + each.model for each in found.values()):
            report.caution("The runs were not all judged alike. Judge the study again.")
        report.table(
            f"{name}-labels",
            [{"condition": condition} | _counts(each) for condition, each in found.items()],
            "Counts of labels, summed over the runs judged, which are finished runs of complete "
            "seeds. Missing replies are no label.",
        )
        labels = [label for each in found.values() for label in each.counts]
        unit = evidence.analysis.unit
        rows = [_finding(row, viewer, unit) for each in found.values() for row in each.findings]
        rows.sort(key=lambda row: labels.index(str(row["finding"])))
        report.table(f"{name}-findings", rows, "What it found", folded=True)


def _counts(found: Judgement) -> dict[str, Cell]:
    unlabelled = {"missing reply": found.missing, "not yet asked": found.pending}
    return {"runs judged": found.runs, **found.counts, **unlabelled}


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
