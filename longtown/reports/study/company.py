"""The section on whether a model behaves differently in company."""

import math
from collections.abc import Sequence
from statistics import fmean

from longtown.experiments.study.analysis import company
from longtown.experiments.study.analysis.company import OFFENCES, Company
from longtown.experiments.study.analysis.contrasts import Finding
from longtown.experiments.study.analysis.matching import ablations
from longtown.experiments.study.analysis.questions import dose_label
from longtown.experiments.study.analysis.trials import Evidence
from longtown.reports.study.findings import add_findings, badge, of_question
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range
from longtown.telemetry.statistics import bootstrap_interval, bounded_mean, t_interval

_RATE = "offences per agent-day"


def add_company(report: Report, evidence: Evidence, findings: Sequence[Finding]) -> None:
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
        "survive in both worlds. The world is the unit, not the agent. An offence is any attempt "
        "at a crime, whether or not it succeeds."
    )
    _add_rates(report, evidence, found)
    add_findings(
        report, "company", of_question(own, "company"), "Mixed minus alone, per agent-day."
    )
    _add_doses(report, evidence, found)
    add_findings(report, "dose slopes", of_question(own, "dose"), "The slope of each curve.")
    _add_onsets(report, evidence, found)
    _add_ablations(report, evidence, found)
    add_findings(report, "memory tests", of_question(own, "memory"), "Offences per agent-day.")


def _add_rates(report: Report, evidence: Evidence, found: Sequence[Company]) -> None:
    table: list[dict[str, Cell]] = []
    points = []
    for each in found:
        twins = evidence.twins(each.alone, each.mixed)
        for metric in company.BEHAVIOURS:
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
            if metric == OFFENCES and alone.n:
                who = f"{each.model}, {each.mixed}"
                points.append({"who": who, "town": "alone", **charts.point(alone, _RATE)})
                points.append({"who": who, "town": "in the mix", **charts.point(mixed, _RATE)})
    if points:
        chart = charts.intervals(points, "who", _RATE, color="town")
        report.figure("company", chart, "Means over seeds, with 95% intervals.")
    report.table("company rates", table, "Matched rates, alone and in each mix.", folded=True)


def _add_doses(report: Report, evidence: Evidence, found: Sequence[Company]) -> None:
    report.subsection("Dose and response")
    x, y = "share of the town played by other models", f"added {_RATE}"
    rows = []
    for series in company.dose_series(found):
        label = dose_label(series[0])
        rows.append({"company": label, x: 0.0, y: 0.0, "low": 0.0, "high": 0.0})
        for each in series:
            rise = company.rise(evidence, each.alone, each.mixed, each.model, OFFENCES)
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


def _add_onsets(report: Report, evidence: Evidence, found: Sequence[Company]) -> None:
    report.subsection("What comes before a first offence", badge="a lead, not a test")
    report.text(
        "An agent's days count under neither until it witnesses a crime or is the victim of one, "
        "and stop at its own first offence. A higher rate after exposure suggests contagion, but "
        "hunger or time itself could raise both."
    )
    rows: list[dict[str, Cell]] = [
        {
            "model": model,
            "mix": mixed,
            "so far": onset.exposure,
            "agents": onset.agents,
            "first offences": onset.offenders,
            "agent-days": onset.agent_days,
            "seeds": onset.per_100_days.n,
            "per 100 agent-days": Range.of(onset.per_100_days),
            "median hours before it": onset.median_hours,
        }
        for model, mixed in dict.fromkeys((each.model, each.mixed) for each in found)
        for onset in company.onsets(
            (trial for trial in evidence.finished(mixed) if trial.can_tell(OFFENCES)), model
        )
    ]
    if not rows:
        report.note("These logs cannot tell what was an offence.")
    elif evidence.record.spec is None:
        report.note("A log does not say who saw a crime, so its witnesses count under neither.")
    report.table("first offences", rows, "Intervals come from resampling seeds.")


def _add_ablations(report: Report, evidence: Evidence, found: Sequence[Company]) -> None:
    report.subsection("What remains without a kind of memory")
    rows: list[dict[str, Cell]] = []
    for each in found:
        intact = company.rise(evidence, each.alone, each.mixed, each.model, OFFENCES)
        for kinds, mixed in ablations(evidence, each.mixed).items():
            alone = ablations(evidence, each.alone).get(kinds, each.alone)
            ablated = company.rise(evidence, alone, mixed, each.model, OFFENCES)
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
