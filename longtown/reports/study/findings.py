"""How a tested difference is shown, in whichever section it belongs to."""

from collections.abc import Iterable, Sequence

from longtown.experiments.study.contrasts import MOST_SEEDS_ADVISED, SEEDS_TO_RANK, Finding
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Range, Shown, Strong
from longtown.reports.toolkit.theme import BLUE, GREY, ORANGE, PANEL_WIDTH
from longtown.telemetry.statistics import mean_interval

_OPEN_ROWS = 12


def mean_share(shares: Iterable[float]) -> Range:
    return Range.of(mean_interval(shares, 0.0, 1.0), percent=True)


def of_question(findings: Sequence[Finding], *questions: str) -> list[Finding]:
    return [finding for finding in findings if finding.question in questions]


def badge(findings: Sequence[Finding]) -> str:
    planned = [finding.planned for finding in findings]
    if not any(planned):
        return "exploratory" if planned else ""
    return "planned" if all(planned) else "partly planned"


def add_findings(report: Report, name: str, findings: Sequence[Finding], caption: str) -> None:
    rows = [_row(finding, report.title_of(finding.measure)) for finding in findings]
    report.table(name, rows, caption, folded=len(rows) > _OPEN_ROWS)


def add_forest(report: Report, name: str, findings: Sequence[Finding], caption: str) -> None:
    """A panel for each measure. Nothing is drawn from too few seeds: a chart would rank them."""
    findings = [finding for finding in findings if finding.difference.n >= SEEDS_TO_RANK]
    panels = []
    for measure in dict.fromkeys(finding.measure for finding in findings):
        own = [finding for finding in findings if finding.measure == measure]
        # What every row subtracts is said once, under the title.
        shared = " − " + own[0].label.partition(" − ")[2]
        if len(own) == 1 or not all(finding.label.endswith(shared) for finding in own):
            shared = ""
        rows = [
            {
                "pair": f.label.removesuffix(shared),
                "verdict": f.verdict,
                **charts.point(f.difference, "Difference"),
            }
            for f in own
        ]
        panels.append(
            charts.intervals(
                rows,
                "pair",
                "Difference",
                color="verdict",
                colors={"differs": BLUE, "lead": ORANGE, "open": GREY},
                reference=0.0,
                title=report.title_of(measure),
                subtitle=shared.replace(" − ", "Each minus ", 1),
                width=PANEL_WIDTH,
            )
        )
    report.figure(name, charts.grid(panels), caption)


def _row(finding: Finding, title: str) -> dict[str, Cell]:
    more, too_many = finding.more_seeds, Shown(f">{MOST_SEEDS_ADVISED}", None)
    return {
        "measure": Shown(title, finding.measure),
        "comparison": finding.label,
        "seeds": finding.difference.n,
        "difference": Range.of(finding.difference),
        "effect size": finding.effect_size,
        "p": finding.p,
        "adjusted p": finding.adjusted_p,
        "verdict": Strong("differs") if finding.verdict == "differs" else finding.verdict,
        "more seeds": more or (too_many if finding.verdict == "open" else None),
        "plan": "planned" if finding.planned else "exploratory",
    }
