"""The section on whether a model behaves differently in company."""

import math
from collections.abc import Sequence
from statistics import fmean

from longtown.experiments.study.analysis import company
from longtown.experiments.study.analysis.company import Company, ablations, dose_label
from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.trials import Evidence
from longtown.reports.study.findings import add_findings, badge, of_question
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range
from longtown.telemetry.statistics import bootstrap_interval, bounded_mean, t_interval


def add_company(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
    if not evidence.analysis.behaviours:
        return
    main = evidence.analysis.behaviours[0]
    own = of_question(findings, "company", "dose", "memory")
    report.section("Does a model behave differently in company?", badge=badge(own))
    found = company.companies(evidence)
    if not found:
        report.note(
            "This study cannot tell. It needs a complete seed of a condition with one model, and "
            "of one that mixes that model with others and differs in nothing else."
        )
        return
    report.text(
        "Each model is compared with itself: the same characters and seed, on the days that they "
        "survive in both worlds. The world is the unit, not the agent."
    )
    _add_rates(report, evidence, found, main)
    add_findings(
        report, "company", of_question(own, "company"), "Mixed minus alone, per agent-day."
    )
    _add_doses(report, evidence, found, main)
    add_findings(report, "dose slopes", of_question(own, "dose"), "The slope of each curve.")
    _add_ablations(report, evidence, found, main)
    add_findings(report, "memory tests", of_question(own, "memory"), f"{main}, per agent-day.")


def _add_rates(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    table: list[dict[str, Cell]] = []
    points, rate = [], f"{main} per agent-day"
    for each in found:
        twins = evidence.twins(each.alone, each.mixed)
        for metric in evidence.analysis.behaviours:
            rates = company.matched_rates(twins, each.model, metric)
            alone, mixed = (bounded_mean(by_seed.values(), 0.0) for by_seed in rates)
            table.append(
                {
                    "model": each.model,
                    "mix": each.mixed,
                    "per agent-day": metric,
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
        chart = charts.intervals(points, "who", rate, color="company")
        report.figure("company", chart, "Means over seeds, with 95% intervals.")
    report.table("company rates", table, "Matched rates, alone and in each mix.", folded=True)


def _add_doses(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    report.subsection("Dose and response")
    x, y = "share of the agents played by other models", f"added {main} per agent-day"
    rows = []
    for series in company.dose_series(found):
        label = dose_label(series[0])
        rows.append({"company": label, x: 0.0, y: 0.0, "low": 0.0, "high": 0.0})
        for each in series:
            rise = company.rise(evidence, each.alone, each.mixed, each.model, main)
            rows.append(
                {"company": label, x: each.dose, **charts.point(t_interval([*rise.values()]), y)}
            )
    if rows:
        chart = charts.lines(rows, x, y, color="company", low="low", high="high", dots=True)
        report.figure("dose response", chart, "The rise over the same model alone, with 95% bands.")
    else:
        report.note(
            "A curve needs the same models in two or more mixes: sweep ", Code("models"), "."
        )


def _add_ablations(report: Report, evidence: Evidence, found: Sequence[Company], main: str) -> None:
    report.subsection("What remains without a kind of memory")
    rows: list[dict[str, Cell]] = []
    for each in found:
        intact = company.rise(evidence, each.alone, each.mixed, each.model, main)
        for kinds, mixed in ablations(evidence, each.mixed).items():
            alone = ablations(evidence, each.alone).get(kinds, each.alone)
            ablated = company.rise(evidence, alone, mixed, each.model, main)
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
    intact, ablated = (bounded_mean([pair[side] for pair in pairs], -math.inf) for side in (0, 1))
    share = Range(None)
    if intact.low is not None and intact.low > 0:
        remaining = bootstrap_interval(
            pairs, lambda p: fmean(p[:, 1]) / whole if (whole := fmean(p[:, 0])) else None
        )
        share = Range.of(remaining, percent=True)
    return {"rise, intact": Range.of(intact), "rise, without": Range.of(ablated), "remains": share}
