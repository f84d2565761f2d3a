"""How the reports on short runs open, and how they write a player and a run."""

from collections.abc import Mapping

from longtown.experiments.played_by import SCRIPTED
from longtown.experiments.short_runs import ShortRunsResult
from longtown.files.numbers import dollars
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import SCRIPTED_CAUTION, Link, viewer_link


def start_report(title: str, result: ShortRunsResult, facts: Mapping[str, str]) -> Report:
    report = Report(title, f"Played by {result.played_by}.")
    bill = {"Model calls": f"{result.model_calls:,}", "Cost": dollars(result.cost_usd)}
    report.facts({**facts, "Runs": f"{result.runs:,}", **(bill if result.model_calls else {})})
    if result.played_by == SCRIPTED:
        report.caution(SCRIPTED_CAUTION)
    for caution in result.cautions:
        report.caution(caution)
    return report


def short(models: str) -> str:
    return models.replace("scripted/", "")


def run_link(run: str, text: str = "") -> Link:
    return Link(text or run, viewer_link("search", run=run))
