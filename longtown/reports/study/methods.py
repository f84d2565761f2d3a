"""The closing sections: the design, the statistics and every run."""

from collections import defaultdict

import orjson

from longtown.experiments.study.analysis.trials import Evidence, Trial
from longtown.experiments.study.roster import FINISHED
from longtown.reports.toolkit.links import viewer_link
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Link

_STATISTICS = (
    "The seed is the unit. A seed's repeats and feed seeds are averaged first.",
    "A difference is the mean of paired differences, with Student's 95% interval. Its effect size "
    "is that mean in standard deviations of the differences, with Hedges' correction.",
    "p comes from flipping the signs of whole seeds: every arrangement up to 14 seeds, 10,000 "
    "beyond. Adjusted p is Westfall and Young's step-down: planned comparisons among themselves, "
    "exploratory ones among all in this report.",
    "A comparison differs at an adjusted p of 0.05 or less. Beside a plan, an exploratory one that "
    "does so is only a lead. Open means undecided, not equal.",
    "More seeds is the number to add for 80% power, if the effect is as large as it looks; it is "
    "often smaller. Adding seeds until a result appears raises the rate of false claims, so fix "
    "the number first.",
)


def tool_modes(evidence: Evidence) -> dict[str, set[str]]:
    """How each model called tools, as its runs' probes settled it."""
    modes = defaultdict(set)
    for trial in evidence.trials:
        for model in trial.models:
            if mode := trial.config.get("endpoints", {}).get(model, {}).get("tool_mode"):
                modes[model].add(mode)
    return modes


def add_methods(report: Report, evidence: Evidence, viewer: str) -> None:
    report.section("Design and methods")
    settings = evidence.settings
    keys = dict.fromkeys(key for each in settings.values() for key in each)
    varied = [k for k in keys if len({_text(each.get(k)) for each in settings.values()}) > 1]
    report.table(
        "conditions",
        [
            {"condition": name, **{key: _text(each.get(key)) for key in ("models", *varied)}}
            for name, each in settings.items()
            if each
        ],
        "The settings in which the conditions differ.",
    )
    report.table(
        "models",
        [
            {"model": model, "tool mode": ", ".join(sorted(modes))}
            for model, modes in tool_modes(evidence).items()
        ],
        "How each model called tools.",
    )
    report.bullets(_STATISTICS)
    report.section("Runs")
    rows = [_row(trial, viewer) for trial in evidence.trials]
    stopped = [row for row in rows if row["reason"]]
    report.table("unfinished runs", stopped, "Runs that failed or paused.")
    report.table("runs", rows, "Every run. Its link works while `longtown view` runs.", folded=True)


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{k} × {v}" if len(value) > 1 else k for k, v in value.items())
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _row(trial: Trial, viewer: str) -> dict[str, Cell]:
    cell = trial.cell
    return {
        "run": trial.run and Link(trial.run, viewer_link("town", viewer, run=trial.run)),
        "condition": cell.condition,
        "seed": str(cell.seed) if cell.seed >= 0 else None,
        "feed seed": None if cell.feed_seed is None else str(cell.feed_seed),
        "repeat": cell.repeat,
        "status": trial.status,
        "days": trial.days,
        "outcome": trial.outcome,
        "collapse day": trial.collapse_day,
        "cost (USD)": trial.cost_usd,
        "hash": trial.state_hash and trial.state_hash[:12],
        "reason": None if trial.status == FINISHED else trial.reason,
    }
