"""The order of a study report's sections."""

from collections.abc import Sequence

from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.trials import Evidence
from longtown.experiments.study.roster import FINISHED
from longtown.files.numbers import counted
from longtown.reports.study import (
    company,
    interventions,
    methods,
    outcomes,
    overview,
    reliability,
)
from longtown.reports.study.findings import of_question
from longtown.reports.toolkit.page import Report


def lay_out(evidence: Evidence, findings: Sequence[Finding], viewer: str) -> Report:
    days = max((trial.planned_days for trial in evidence.trials), default=0)
    if all(trial.status == FINISHED for trial in evidence.trials):
        days = evidence.horizon
    seeds = len({trial.cell.seed for trial in evidence.trials})
    size = f"{counted(len(evidence.conditions), 'condition')} × {counted(seeds, 'seed')}"
    page = Report(f"Study: {evidence.name}", f"{size}, {counted(days, 'day')}")
    overview.add_overview(page, evidence, findings)
    outcomes.add_outcomes(page, evidence)
    outcomes.add_differences(page, evidence, of_question(findings, "conditions"))
    company.add_company(page, evidence, findings)
    reliability.add_variance(page, evidence)
    interventions.add_shocks(page, evidence, of_question(findings, "shock"), viewer)
    if scenario := evidence.analysis.scenario:
        scenario.add_sections(page, evidence, findings)
    elif evidence.analysis.has_sections:
        page.note("The scenario has sections of its own. To run their code, pass --plugin FILE.")
    reliability.add_reliability(page, evidence)
    outcomes.add_indicators(page, evidence)
    methods.add_methods(page, evidence, viewer)
    return page
