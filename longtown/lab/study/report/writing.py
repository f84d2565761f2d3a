"""Analysing a stored study and writing its report."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from longtown.errors import require_extra
from longtown.lab.reporting.links import VIEWER
from longtown.lab.reporting.text import slug
from longtown.lab.study.analysis import outcomes
from longtown.lab.study.analysis.contrasts import Finding, judge
from longtown.lab.study.analysis.questions import all_contrasts
from longtown.lab.study.evidence import read_evidence
from longtown.store.database import Database, Location
from longtown.telemetry.catalogue import catalogue
from longtown.telemetry.statistics import Estimate


@dataclass(frozen=True)
class StudyReport:
    path: Path
    complete_seeds: int
    smallest_p: float
    highlights: list[str] = field(repr=False)
    """The cautions and the main findings, as sentences."""
    outcomes: dict[str, dict[str, Estimate]] = field(repr=False)
    findings: list[Finding] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        """Everything, as plain data."""
        data: dict[str, Any] = asdict(self) | {"path": str(self.path)}
        data["findings"] = [finding.pop("contrast") | finding for finding in data["findings"]]
        return data


def report(
    study: str,
    folder: str | os.PathLike[str] | None = None,
    *,
    plugins: Sequence[str] = (),
    viewer: str | None = None,
    db: Location = None,
) -> StudyReport:
    """Write a study's report into a folder, by default reports/STUDY. It runs nothing.

    `plugins` add metrics, measured from the stored rows. `viewer` is the address that links open.
    """
    require_extra("lab", "altair", "jinja2", "scipy", "vl_convert")
    from longtown.lab.study.report import layout, overview

    with Database(db) as database:
        evidence = read_evidence(database, study, plugins)
    findings = judge(all_contrasts(evidence))
    target = Path(folder) if folder else Path("reports", slug(study))
    endings = outcomes.endings(evidence)
    return StudyReport(
        layout.lay_out(evidence, findings, catalogue(plugins), viewer or VIEWER).write(target),
        len(evidence.complete_seeds),
        overview.smallest_p(evidence),
        [*overview.cautions(evidence), *overview.highlights(evidence, findings)],
        {
            condition: {each: outcomes.outcome_share(evidence, condition, each) for each in endings}
            for condition in evidence.conditions
        },
        findings,
    )
