"""How the instruments' reports write an estimate, a player, a run and a bill."""

import math

from longtown.lab.reporting.links import viewer_link
from longtown.lab.reporting.text import Link, Range
from longtown.lab.trials.bench import Usage
from longtown.telemetry.statistics import Estimate


def spread(estimate: Estimate, *, percent: bool = False) -> Range:
    if math.isclose(estimate.low or 0, estimate.high or 0, abs_tol=1e-9):
        return Range(estimate.value, percent=percent)
    return Range(estimate.value, estimate.low, estimate.high, percent)


def short(models: str) -> str:
    return models.replace("scripted/", "")


def run_link(run: str, text: str = "") -> Link:
    return Link(text or run, viewer_link("search", run=run))


def usage_facts(usage: Usage) -> dict[str, str]:
    cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd:,.2f}"
    return {"Runs": f"{usage.runs:,}", "Model calls": f"{usage.model_calls:,}", "Cost": cost}
