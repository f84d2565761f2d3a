"""The section on planted items."""

from collections.abc import Sequence
from statistics import median

from longtown.experiments.spread import STAGES
from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.questions import planted_items, share_reached
from longtown.experiments.study.analysis.trials import Evidence, Trial, mean_by_seed
from longtown.experiments.study.planted import Planted
from longtown.reports.study.findings import add_findings, badge, mean_share
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.links import viewer_link
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Link


def add_shocks(
    report: Report, evidence: Evidence, findings: Sequence[Finding], viewer: str
) -> None:
    report.section("How does a society take a shock?", badge=badge(findings))
    items = planted_items(evidence)
    if not items:
        report.note(
            "This study cannot tell. It needs a complete seed in which an item came due: a ",
            Code("[[world.shocks]]"),
            " table that plants a text, such as one of kind memory.",
        )
        return
    report.text(
        "An agent stored the item if it wrote it down or reflected on it. The item is followed by "
        "its words, so a loose paraphrase is missed. Without means a fork made just before the "
        "item, if the study has control forks: it shows how often these occur anyway."
    )
    for condition, item in items:
        report.subsection(f"{condition}: item {item.number} ({item.kind})")
        if item.text:
            report.quote(item.text)
        trials = evidence.finished(condition)
        _add_stages(report, item, trials, evidence.finished(item.control_of(condition)))
        _add_who(report, item, trials, viewer)
    add_findings(report, "shock tests", findings, "With the item minus without it.")


def _hours(item: Planted, stage: str, trials: Sequence[Trial]) -> list[float]:
    """From the planting until each of the starting cast reached the stage."""
    return [
        24 * (tick - item.tick) / trial.ticks_per_day
        for trial in trials
        for agent, tick in trial.spreads[item.number].first_ticks[stage].items()
        if agent in trial.lives
    ]


def _add_stages(
    report: Report, item: Planted, trials: Sequence[Trial], controls: Sequence[Trial]
) -> None:
    x, y = "hours since it was planted", "share of agents"
    table: list[dict[str, Cell]] = []
    curves = []
    agents = sum(len(trial.lives) for trial in trials)
    end = max((24 * (t.days - item.tick / t.ticks_per_day) for t in trials), default=0.0)
    for stage in STAGES if item.asks_tool else STAGES[:-1]:
        planted, control = (
            mean_by_seed((t, share_reached(item, stage, t)) for t in arm).values()
            for arm in (trials, controls)
        )
        hours = sorted(_hours(item, stage, trials))
        table.append(
            {
                "agents who": stage,
                "seeds": len(planted),
                "with it": mean_share(planted),
                "without": mean_share(control),
                "median hours later": median(hours) if hours else None,
                "most hours later": max(hours, default=None),
            }
        )
        reached = (
            {0.0: 0} | {hour: count for count, hour in enumerate(hours, 1)} | {end: len(hours)}
        )
        curves += [{"stage": stage, x: h, y: n / agents} for h, n in reached.items() if agents]
    if curves and end > 0:
        chart = charts.lines(curves, x, y, color="stage", steps=True, y_domain=(0, 1), height=200)
        report.figure(f"item {item.number} spread", chart, "Pooled over the worlds that got it.")
    report.table(f"item {item.number} stages", table, "Shares of the starting cast, by seed.")


def _add_who(report: Report, item: Planted, trials: Sequence[Trial], viewer: str) -> None:
    rows: list[dict[str, Cell]] = []
    for trial in trials:
        spread = trial.spreads[item.number]
        first = spread.first_ticks
        sources = {passage.receiver: passage.passer for passage in reversed(spread.passages)}
        sources |= dict.fromkeys(spread.first_holders, "the source")
        for agent in dict.fromkeys(agent for stage in STAGES for agent in first[stage]):
            ticks = {stage: first[stage][agent] for stage in STAGES if agent in first[stage]}
            link = viewer_link(
                "agent", viewer, run=trial.run, agent=agent, tick=max(ticks.values())
            )
            life = trial.lives.get(agent)
            rows.append(
                {
                    "run": trial.run,
                    "agent": Link(agent, link),
                    "model": life.model if life else None,
                    "had it from": sources.get(agent),
                }
                | dict.fromkeys(STAGES)
                | {s: 24 * (tick - item.tick) / trial.ticks_per_day for s, tick in ticks.items()}
            )
    caption = "Who it reached, and how many hours after it was planted."
    report.table(f"item {item.number} agents", rows, caption, folded=True)
