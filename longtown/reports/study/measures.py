"""Each condition's mean beside its runs, and by day. The report and the viewer both draw these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longtown.experiments.study import summaries
from longtown.experiments.study.evidence import SHARE_ENDING, Evidence, Trial, mean_by_seed
from longtown.reports.toolkit.figures import Grid
from longtown.reports.toolkit.rows import Dot, Mark, Row, row_chart
from longtown.reports.toolkit.text import Cell, Range, Shown, titled, viewer_link
from longtown.reports.toolkit.theme import MOST_LINES, PANEL_WIDTH, colors_of
from longtown.telemetry.analysis import Analysis
from longtown.telemetry.outcomes import COLLAPSED, DAYS_STANDING, limits_of, metric_in
from longtown.telemetry.statistics import Estimate, mean_interval

Points = Sequence[Mapping[str, Any]]
# Beyond so many runs in a condition, a figure's points would crowd out its mean.
MOST_DOTS = 60


def words_for(analysis: Analysis, measure: str) -> str:
    """Such as "final number alive" for `final alive`."""
    if measure == COLLAPSED:
        return "share of worlds that collapsed"
    if measure == DAYS_STANDING:
        return f"{analysis.unit}s standing"
    if measure.startswith(SHARE_ENDING):
        return f"share of worlds that ended as {measure.removeprefix(SHARE_ENDING)}"
    metric = metric_in(measure)
    return (measure.removesuffix(metric) + analysis.label_of(metric)).replace("_", " ")


def title_of(analysis: Analysis, measure: str) -> str:
    return titled(words_for(analysis, measure))


@dataclass(frozen=True)
class ConditionMean:
    """`runs` has every run with a value. The mean is over those of them that are `counted`."""

    condition: str
    mean: Estimate
    runs: Sequence[tuple[Trial, float]]
    counted: Sequence[Trial]
    is_share: bool

    @property
    def range(self) -> Range:
        return Range.of(self.mean, percent=self.is_share)


def means_of(evidence: Evidence, measure: str, day: int | None = None) -> list[ConditionMean]:
    """Of a measure over whole runs, or of a metric on one `day`."""

    def value(trial: Trial) -> float | None:
        if day is None:
            return evidence.measure(measure, trial)
        return summaries.value_on(trial, measure, day)

    found = []
    for condition in evidence.conditions:
        counted = evidence.finished(condition)
        seeds = list(mean_by_seed((trial, value(trial)) for trial in counted).values())
        mean = mean_interval(seeds, *limits_of(measure, evidence.analysis))
        runs = [(t, v) for t in evidence.all_of(condition) if (v := value(t)) is not None]
        found.append(ConditionMean(condition, mean, runs, counted, measure == COLLAPSED))
    return found


def means_chart(
    means: Sequence[ConditionMean], title: str, viewer: str | None, width: int = PANEL_WIDTH
) -> Grid:
    """With no `viewer`, the points are no links."""

    def link(trial: Trial) -> str:
        return viewer_link("town", viewer, run=trial.run) if viewer else ""

    rows = []
    for each in means:
        names, mean = {trial.run for trial in each.counted}, each.mean
        dots = [
            Dot(value, f"{t.run}: {Range(value)}", link(t))
            for t, value in each.runs
            if t.run in names and len(names) <= MOST_DOTS
        ]
        mark = Mark(mean.value, f"{each.condition}: {each.range}", mean.low, mean.high)
        rows.append(Row(each.condition, [mark], dots))
    return row_chart(rows, "Mean over seeds, and each run", title=title, width=width)


def unit_of(evidence: Evidence) -> str:
    """The title of an axis of time: "Day", or what the scenario calls one."""
    return titled(evidence.analysis.unit)


def course_rows(evidence: Evidence, metric: str) -> list[dict[str, Cell]]:
    """The table of a metric's daily means."""
    indicator = Shown(title_of(evidence.analysis, metric), metric)
    unit = evidence.analysis.unit
    return [
        {"indicator": indicator, "condition": c, unit: d, "seeds": m.n, "mean": Range.of(m)}
        for c, d, m in _course(evidence, metric)
    ]


def course_points(evidence: Evidence, metric: str) -> list[dict[str, Any]]:
    return [
        {"condition": condition, unit_of(evidence): day, "Mean": mean.value}
        | {"low": mean.low, "high": mean.high}
        for condition, day, mean in _course(evidence, metric)
    ]


def _course(evidence: Evidence, metric: str) -> list[tuple[str, int, Estimate]]:
    return [
        (condition, day, mean)
        for condition in evidence.conditions
        for day, mean in enumerate(summaries.course(evidence, condition, metric), 1)
        if mean.value is not None
    ]


def band_domain(points: Points) -> tuple[float, float]:
    """A band from two or three seeds can be many times the data's range, so it is cut to fit."""
    means = [0, *(point["Mean"] for point in points)]
    ends = [*means, *(p[end] for p in points for end in ("low", "high") if p[end] is not None)]
    least, most = max(min(ends), 2 * min(means)), min(max(ends), 2 * max(means))
    return least, most if most > least else 1


def curves(points: Points, y: str, evidence: Evidence, **style: Any) -> Grid:
    """A line for each condition, always in the same colour. Many conditions get a panel each."""
    # Altair takes a second to import, and the viewer starts without it.
    from longtown.reports.toolkit import charts

    x = unit_of(evidence)
    days = {point[x] for point in points}
    style |= {"x_domain": (min(days), max(days))} if len(days) > 1 else {"dots": True}
    if len(evidence.conditions) <= MOST_LINES:
        colors = colors_of(evidence.conditions)
        return Grid([charts.lines(points, x, y, color="condition", colors=colors, **style)])
    style |= {"width": 230, "height": 110}
    style.pop("title", None)
    return Grid(
        [
            charts.lines(own, x, y, title=condition, **style)
            for condition in evidence.conditions
            if (own := [point for point in points if point["condition"] == condition])
        ]
    )
