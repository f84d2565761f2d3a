"""The section on where the variance comes from."""

from longtown.experiments.study.analysis.questions import crossed, measures_of
from longtown.experiments.study.analysis.trials import Evidence
from longtown.experiments.study.analysis.variance import variance_shares
from longtown.reports.toolkit import charts
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import Cell, Code, Range


def add_variance(report: Report, evidence: Evidence) -> None:
    cubes = [
        (condition, measure, cube)
        for condition in evidence.conditions
        for measure in measures_of(evidence)
        if (cube := crossed(evidence, condition, measure)) is not None
    ]
    planned = "variance" in evidence.record.first_plan.questions
    badge = "planned" if planned else "exploratory"
    report.section("Outside events or inner dynamics?", badge=badge if cubes else "")
    if not cubes:
        report.note(
            "This study cannot tell. It needs two complete seeds with ",
            Code("feed_seeds = 3"),
            " and ",
            Code("repeats = 2"),
            ", which cross the weather and news with each world's own luck.",
        )
        return
    report.text(
        "The variance between runs, split by its source. The world seed fixes the start, all luck "
        "and which model plays whom; the feed seed fixes weather and news; repeats differ only in "
        "the models' sampling, of which scripted agents have none."
    )
    table: list[dict[str, Cell]] = []
    bars = []
    for condition, measure, cube in cubes:
        feed_seeds = {t.config.get("feeds", {}).get("seed") for t in evidence.finished(condition)}
        shares = variance_shares(cube, feeds_follow_seed=len(feed_seeds) > cube.shape[1])
        table.append(
            {"condition": condition, "measure": measure}
            | {"seeds × feeds × repeats": " × ".join(map(str, cube.shape))}
            | {source: Range.of(share, percent=True) for source, share in shares.items()}
        )
        bars += [
            {"what": f"{condition}: {measure}", "source": source, "share of variance": share.value}
            for source, share in shares.items()
        ]
    if bars:
        chart = charts.bars(
            bars, "what", "share of variance", color="source", stacked=True, domain=(0, 1)
        )
        report.figure("variance", chart, "Shares of variance. The table has their intervals.")
    report.table("variance", table, "With 95% intervals. A dash: the measure never varied.")
