"""Analysing a stored study and writing its report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from longtown.experiments.study import summaries
from longtown.experiments.study.comparisons import all_contrasts
from longtown.experiments.study.contrasts import Finding, judge
from longtown.experiments.study.evidence import read_evidence
from longtown.experiments.study.handle import Study, opened_study
from longtown.files import StrPath, as_list
from longtown.reports.toolkit.folder import writable_folder
from longtown.reports.toolkit.text import VIEWER
from longtown.store.database import Location
from longtown.telemetry.statistics import Estimate


@dataclass(frozen=True)
class StudyReport:
    study: str
    report: Path
    complete_seeds: list[int]
    smallest_p: float
    cautions: list[str] = field(repr=False)
    highlights: list[str] = field(repr=False)
    """The main findings, as sentences."""
    outcomes: dict[str, dict[str, Estimate]] = field(repr=False)
    findings: list[Finding] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        data: dict[str, Any] = asdict(self) | {"report": str(self.report)}
        for finding in data["findings"]:
            finding["by_seed"] = {str(seed): gap for seed, gap in finding["by_seed"].items()}
        return data


def report(
    study: str | Study,
    to: StrPath | None = None,
    *,
    plugins: Sequence[StrPath] = (),
    viewer: str | None = None,
    db: Location = None,
) -> StudyReport:
    """Write a study's report into a folder, by default reports/STUDY. It runs nothing.

    `plugins` add metrics, measured from the stored rows. `viewer` is the address that links open.
    """
    files = as_list(plugins)
    with opened_study(study, db) as (database, name):
        folder = writable_folder(to, name)
        evidence = read_evidence(database, name, files)
        # These need the extra that was just checked for.
        from longtown.reports.study import overview

        findings = judge(all_contrasts(evidence), evidence.analysis)
        page = overview.lay_out(evidence, findings, viewer or VIEWER)
    endings = summaries.endings(evidence)
    return StudyReport(
        name,
        page.write(folder),
        list(evidence.complete_seeds),
        overview.smallest_p(evidence),
        overview.cautions(evidence),
        overview.highlights(evidence, findings),
        {
            condition: {
                each: summaries.outcome_share(evidence, condition, each) for each in endings
            }
            for condition in evidence.conditions
        },
        findings,
    )
