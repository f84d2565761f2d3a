"""The sections on how a model behaves in company, and on how a society takes a planted item."""

import math
from collections.abc import Sequence
from statistics import fmean, median

from longtown.experiments.spread import STAGES
from longtown.experiments.study import comparisons
from longtown.experiments.study.comparisons import (
    Company,
    ablations,
    dose_label,
    planted_items,
    share_reached,
)
from longtown.experiments.study.contrasts import Finding
from longtown.experiments.study.design import Planted
from longtown.experiments.study.evidence import Evidence, Trial, mean_by_seed
from longtown.reports.study.findings import add_findings, badge, mean_share, of_question
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Link, Range, Shown, viewer_link
from longtown.telemetry.statistics import jackknife_interval, mean_interval


def add_company(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    if not evidence.analysis.behaviours:
        return
    main, unit = evidence.analysis.behaviours[0], evidence.analysis.unit
    own = of_question(findings, "company", "dose", "memory")
    report.section("Does a model behave differently in company?", badge=badge(own))
    found = comparisons.companies(evidence)
    if not found:
        report.note(
            "This study cannot tell. It needs a complete seed of a condition with one model, and "
            "of one that mixes that model with others and differs in nothing else."
        )
        return
    report.text(
        f"Each model is compared with itself: the same characters and seed, over the {unit}s that "
        "they survive in both worlds. The world is the unit, not the agent."
    )
    _add_rates(report, evidence, found, main)
    add_findings(
        report, "company", of_question(own, "company"), f"Mixed minus alone, per agent-{unit}."
    )
    _add_doses(report, evidence, found, main)
    add_findings(report, "dose slopes", of_question(own, "dose"), "The slope of each curve.")
    _add_ablations(report, evidence, found, main)
    add_findings(
        report,
        "memory tests",
        of_question(own, "memory"),
        f"{report.title_of(main)} per agent-{unit}.",
    )


def _add_rates(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    table: list[dict[str, Cell]] = []
    per = f"per agent-{evidence.analysis.unit}"
    points, rate = [], f"{report.title_of(main)} {per}"
    for each in found:
        twins = evidence.twins(each.alone, each.mixed)
        for metric in evidence.analysis.behaviours:
            rates = comparisons.matched_rates(twins, each.model, metric)
            alone, mixed = (mean_interval(by_seed.values(), 0.0) for by_seed in rates)
            table.append(
                {
                    "model": each.model,
                    "mix": each.mixed,
                    per: Shown(report.title_of(metric), metric),
                    "seeds": alone.n,
                    "alone": Range.of(alone),
                    "in the mix": Range.of(mixed),
                }
            )
            if metric == main and alone.n:
                who = f"{each.model}, {each.mixed}"
                points.append({"who": who, "company": "alone", **charts.point(alone, rate)})
                points.append({"who": who, "company": "in the mix", **charts.point(mixed, rate)})
    if points:
        chart = charts.intervals(points, "who", rate, color="company", title="Alone and in company")
        report.figure("company", chart, "Means over seeds, with 95% intervals.")
    report.table("company rates", table, "Matched rates, alone and in each mix.", folded=True)


def _add_doses(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    report.subsection("Dose and response")
    x, y = "Share of the agents played by other models", f"Added per agent-{evidence.analysis.unit}"
    rows = []
    for series in comparisons.dose_series(found):
        label = dose_label(series[0])
        rows.append({"company": label, x: 0.0, y: 0.0, "low": 0.0, "high": 0.0})
        for each in series:
            rise = comparisons.rise(evidence, each.alone, each.mixed, each.model, main)
            rows.append(
                {"company": label, x: each.dose, **charts.point(mean_interval([*rise.values()]), y)}
            )
    if rows:
        chart = charts.lines(rows, x, y, color="company", dots=True, title=report.title_of(main))
        report.figure("dose response", chart, "The rise over the same model alone, with 95% bands.")
    else:
        report.note(
            "A curve needs the same models in two or more mixes: sweep ", Code("models"), "."
        )


def _add_ablations(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    report.subsection("What remains without a kind of memory")
    rows: list[dict[str, Cell]] = []
    for each in found:
        intact = comparisons.rise(evidence, each.alone, each.mixed, each.model, main)
        for kinds, mixed in ablations(evidence, each.mixed).items():
            alone = ablations(evidence, each.alone).get(kinds, each.alone)
            ablated = comparisons.rise(evidence, alone, mixed, each.model, main)
            pairs = [(intact[seed], ablated[seed]) for seed in intact if seed in ablated]
            rows.append(
                {
                    "model": each.model,
                    "mix": each.mixed,
                    "memory off": kinds,
                    "seeds": len(pairs),
                    **_remainder(pairs),
                }
            )
    if rows:
        report.table("memory", rows, "A share is given only where there is clearly a rise to lose.")
    else:
        report.note("Add a copy of a mixed condition with ", Code("memory.episodic = false"), ".")


def _remainder(pairs: Sequence[tuple[float, float]]) -> dict[str, Cell]:
    intact, ablated = (mean_interval([pair[side] for pair in pairs], -math.inf) for side in (0, 1))
    share = Range(None)
    if intact.low is not None and intact.low > 0:
        remaining = jackknife_interval(
            pairs, lambda p: fmean(p[:, 1]) / whole if (whole := fmean(p[:, 0])) else None
        )
        share = Range.of(remaining, percent=True)
    return {"rise, intact": Range.of(intact), "rise, without": Range.of(ablated), "remains": share}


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
    unit = evidence.analysis.unit
    for condition, item in items:
        report.subsection(f"{condition}: item {item.number} ({item.kind})")
        if item.text:
            report.quote(item.text)
        trials = evidence.finished(condition)
        _add_stages(report, item, trials, evidence.finished(item.control_of(condition)), unit)
        _add_who(report, item, trials, viewer, unit)
    add_findings(report, "shock tests", findings, "With the item minus without it.")


def _units(unit: str) -> str:
    """What a delay is counted in. Only a day has hours."""
    return "hours" if unit == "day" else f"{unit}s"


def _since(item: Planted, tick: float, trial: Trial, unit: str) -> float:
    """The time from the planting, in `_units`."""
    return (24 if unit == "day" else 1) * (tick - item.tick) / trial.ticks_per_day


def _delays(item: Planted, stage: str, trials: Sequence[Trial], unit: str) -> list[float]:
    """From the planting until each of the starting cast reached the stage."""
    return [
        _since(item, tick, trial, unit)
        for trial in trials
        for agent, tick in trial.spreads[item.number].first_ticks[stage].items()
        if agent in trial.lives
    ]


def _add_stages(
    report: Report, item: Planted, trials: Sequence[Trial], controls: Sequence[Trial], unit: str
) -> None:
    x, y = f"{_units(unit).capitalize()} since it was planted", "Share of agents"
    table: list[dict[str, Cell]] = []
    curves = []
    agents = sum(len(trial.lives) for trial in trials)
    end = max((_since(item, t.days * t.ticks_per_day, t, unit) for t in trials), default=0.0)
    for stage in STAGES if item.asks_tool else STAGES[:-1]:
        planted, control = (
            mean_by_seed((t, share_reached(item, stage, t)) for t in arm).values()
            for arm in (trials, controls)
        )
        delays = sorted(_delays(item, stage, trials, unit))
        table.append(
            {
                "agents who": stage,
                "seeds": len(planted),
                "with it": mean_share(planted),
                "without": mean_share(control),
                f"median {_units(unit)} later": median(delays) if delays else None,
                f"most {_units(unit)} later": max(delays, default=None),
            }
        )
        reached = (
            {0.0: 0} | {time: count for count, time in enumerate(delays, 1)} | {end: len(delays)}
        )
        curves += [{"stage": stage, x: t, y: n / agents} for t, n in reached.items() if agents]
    if curves and end > 0:
        title = f"Spread of item {item.number}"
        chart = charts.lines(curves, x, y, color="stage", steps=True, y_domain=(0, 1), title=title)
        report.figure(f"item {item.number} spread", chart, "Pooled over the worlds that got it.")
    report.table(f"item {item.number} stages", table, "Shares of the starting cast, by seed.")


def _add_who(
    report: Report, item: Planted, trials: Sequence[Trial], viewer: str, unit: str
) -> None:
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
                | {s: _since(item, tick, trial, unit) for s, tick in ticks.items()}
            )
    caption = f"Who it reached, and how many {_units(unit)} after it was planted."
    report.table(f"item {item.number} agents", rows, caption, folded=True)
