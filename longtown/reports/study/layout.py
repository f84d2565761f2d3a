"""The order of a study report's sections."""

from collections.abc import Mapping, Sequence

from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.trials import Evidence
from longtown.files.numbers import counted
from longtown.reports.study import (
    company,
    interventions,
    methods,
    outcomes,
    overview,
    reliability,
    variance,
)
from longtown.reports.study.findings import of_question
from longtown.reports.toolkit.page import Report
from longtown.telemetry.metric import Metric


def lay_out(
    evidence: Evidence, findings: Sequence[Finding], metrics: Mapping[str, Metric], viewer: str
) -> Report:
    days = max((trial.planned_days for trial in evidence.trials), default=0)
    seeds = len({trial.cell.seed for trial in evidence.trials})
    size = f"{counted(len(evidence.conditions), 'condition')} × {counted(seeds, 'seed')}"
    page = Report(f"Study: {evidence.name}", f"{size}, {counted(days, 'day')}")
    overview.add_overview(page, evidence, findings)
    outcomes.add_outcomes(page, evidence)
    outcomes.add_differences(page, evidence, of_question(findings, "conditions"))
    company.add_company(page, evidence, findings)
    variance.add_variance(page, evidence)
    interventions.add_shocks(page, evidence, of_question(findings, "shock"), viewer)
    interventions.add_appeal(page, of_question(findings, "appeal"))
    reliability.add_reliability(page, evidence)
    outcomes.add_indicators(page, evidence, metrics)
    methods.add_methods(page, evidence, viewer)
    return page
