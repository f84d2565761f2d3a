"""The Study page's numbers and downloads, from the analysis that a study's report uses."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response

from longtown.errors import BadInput
from longtown.experiments.study import summaries
from longtown.experiments.study.comparisons import measures_of
from longtown.experiments.study.evidence import Evidence, read_outcomes
from longtown.files.numbers import number, percent
from longtown.reports.study import measures
from longtown.reports.toolkit.figures import Figure
from longtown.reports.toolkit.rows import swarm
from longtown.reports.toolkit.tables import Rows, Table
from longtown.reports.toolkit.text import Range, slug
from longtown.reports.toolkit.theme import BLUE, CONFIG, MOST_LINES, WIDTH, colors_of
from longtown.store.reads import Row
from longtown.telemetry.outcomes import COLLAPSED, OF_THE_ENDING, metric_in
from longtown.telemetry.statistics import WITHHELD
from longtown.viewer.parameters import Db, as_json

# A point's width, as a share of the narrowest strip that the page draws.
_POINT = 1 / 22
_MEDIA = {"csv": "text/csv", "svg": "image/svg+xml", "pdf": "application/pdf"}

router = APIRouter(prefix="/internal/study", include_in_schema=False)


@dataclass(frozen=True)
class Choice:
    """A metric, and `over` what it is taken: a day's number, or a summary such as "final"."""

    evidence: Evidence
    metrics: list[str]
    metric: str
    over: str

    @property
    def day(self) -> int | None:
        return int(self.over) if self.over.isdigit() else None

    @property
    def measure(self) -> str:
        return self.metric if self.day else f"{self.over} {self.metric}".strip()

    @property
    def title(self) -> str:
        when = f", {self.evidence.analysis.unit} {self.day}" if self.day else ""
        return measures.title_of(self.evidence.analysis, self.measure) + when

    @property
    def means(self) -> list[measures.ConditionMean]:
        return measures.means_of(self.evidence, self.measure, self.day)


def _choice(
    db: Db,
    study: str,
    metric: str = "",
    over: Annotated[str, Query(pattern=r"^(|total|final|highest|lowest|[1-9][0-9]{0,6})$")] = "",
) -> Choice:
    evidence = read_outcomes(db, study, measure=False)
    trials = evidence.trials
    measured = dict.fromkeys(name for t in trials for name in t.daily if t.can_tell(name))
    metrics = [*measured, *(OF_THE_ENDING if any(t.can_tell_collapse for t in trials) else ())]
    if metric not in metrics:
        usual = (each for each in measures_of(evidence) if metric_in(each) in measured)
        over, _, metric = next(usual, next(iter(metrics), "")).rpartition(" ")
    return Choice(evidence, metrics, metric, "" if metric in OF_THE_ENDING else over)


Chosen = Annotated[Choice, Depends(_choice)]


@router.get("")
def study(chosen: Chosen) -> Response:
    evidence, known = chosen.evidence, chosen.evidence.analysis.metrics

    def option(measure: str) -> Row:
        over, metric = ("", measure) if measure in OF_THE_ENDING else measure.rpartition(" ")[::2]
        family = known[metric].family if metric in known else "custom"
        return {
            "metric": metric,
            "over": over,
            "title": measures.title_of(evidence.analysis, measure),
            "family": "ending" if measure in OF_THE_ENDING else family,
        }

    few = len(evidence.conditions) <= MOST_LINES
    colours = colors_of(evidence.conditions) if few else dict.fromkeys(evidence.conditions, BLUE)
    return as_json(
        {
            **{key: getattr(chosen, key) for key in ("metric", "over", "day", "title")},
            "description": known[chosen.metric].description if chosen.metric in known else "",
            "is_daily": chosen.metric not in OF_THE_ENDING,
            "unit": evidence.analysis.unit,
            "days": math.ceil(evidence.horizon),
            "metrics": [option(name) for name in chosen.metrics],
            "usual": [
                o for o in map(option, measures_of(evidence)) if o["metric"] in chosen.metrics
            ],
            "withheld": WITHHELD,
            "shares": [
                {"condition": name, "ending": ending, "text": str(Range.of(share, percent=True))}
                for ending in summaries.endings(evidence)
                for name in evidence.conditions
                if (share := summaries.outcome_share(evidence, name, ending)).n
            ],
            **_strips(chosen, colours),
            "course": _course(chosen, colours),
            "in_one_chart": few,
        }
    )


def _strips(chosen: Choice, colours: dict[str, str]) -> Row:
    """Places are shares of the axis, which all conditions have in common."""
    means = chosen.means
    ends = [end for each in means for end in (each.mean.low, each.mean.high) if end is not None]
    ends += [value for each in means for _, value in each.runs]
    ticks = _ticks(min(ends, default=0), max(ends, default=0))

    def place(value: float | None) -> float | None:
        return None if value is None else (value - ticks[0]) / (ticks[-1] - ticks[0])

    def strip(each: measures.ConditionMean) -> Row:
        counted = {trial.run for trial in each.counted}
        lanes = swarm([place(value) or 0 for _, value in each.runs], _POINT)
        return {
            "condition": each.condition,
            "colour": colours[each.condition],
            "seeds": each.mean.n,
            "mean": each.range.estimate,
            "interval": each.range.interval,
            **{end: place(getattr(each.mean, end)) for end in ("value", "low", "high")},
            "points": [
                {"run": t.run, "value": number(value), "counted": t.run in counted}
                | {"at": place(value), "lane": lane}
                for (t, value), lane in zip(each.runs, lanes, strict=True)
            ],
        }

    write = percent if chosen.metric == COLLAPSED else "{:,.10g}".format
    return {
        "ticks": [{"at": place(tick), "text": write(tick)} for tick in ticks],
        "conditions": [strip(each) for each in means],
    }


def _ticks(least: float, most: float) -> list[float]:
    """A few round numbers, from below the least to above the most."""
    if math.isclose(least, most):
        least, most = min(least, 0), max(most, 0) or -least or 1
    power = 10 ** math.floor(math.log10((most - least) / 4))
    step = next(power * each for each in (1, 2, 5, 10) if (most - least) / (power * each) <= 5)
    return [n * step for n in range(math.floor(least / step), math.ceil(most / step) + 1)]


def _course(chosen: Choice, colours: dict[str, str]) -> dict[str, Any] | None:
    """The means by day, as Vega-Lite. The page draws the legend, in which no name is cut."""
    unit = measures.unit_of(chosen.evidence)
    points = measures.course_points(chosen.evidence, chosen.metric)
    if not points:
        return None
    last = max(point[unit] for point in points)
    days = {"scale": {"domain": [1, last], "nice": False, "padding": 8}}
    days["axis"] = {"values": list(range(1, last + 1, math.ceil(last / 8))), "format": "d"}
    scale = {"domain": measures.band_domain(points)}
    y = {"type": "quantitative", "title": None, "scale": scale, "axis": {"tickCount": 4}}
    colour = {"domain": list(colours), "range": list(colours.values())}
    band = {"type": "area", "opacity": 0.14} if last > 1 else {"type": "rule"}
    return {
        "data": {"values": [p | {"day": p[unit], "Value": p["Mean"]} for p in points]},
        "encoding": {
            "x": {"field": "day", "type": "quantitative", "title": unit, **days},
            "color": {"field": "condition", "scale": colour, "legend": None},
        },
        "layer": [
            {
                "mark": band | {"clip": True},
                "encoding": {"y": {"field": "low", **y}, "y2": {"field": "high"}},
            },
            {"mark": {"type": "line", "point": True}, "encoding": {"y": {"field": "Value", **y}}},
        ],
        "config": CONFIG,
    }


@router.get("/download")
def download(
    chosen: Chosen,
    what: Literal["means", "runs", "course"],
    form: Literal["csv", "svg", "pdf"],
) -> Response:
    evidence = chosen.evidence
    if not (rows := _rows(chosen, what) if chosen.metric else []):
        raise BadInput("No run of this study has such a value yet. Choose another metric.")
    if form == "csv":
        content = Table(what, rows).as_csv()
    elif what == "course":
        points = measures.course_points(evidence, chosen.metric)
        title = measures.title_of(evidence.analysis, chosen.metric)
        domain = measures.band_domain(points)
        chart = measures.curves(points, "Mean", evidence, title=title, y_domain=domain)
        content = Figure(what, chart).file(form)
    else:
        chart = measures.means_chart(chosen.means, chosen.title, None, WIDTH)
        content = Figure(what, chart).file(form)
    subject = chosen.metric if what == "course" else chosen.title
    name = "-".join(map(slug, (evidence.name, subject, what))).encode("ascii", "ignore").decode()
    saved = {"Content-Disposition": f'attachment; filename="{name}.{form}"'}
    return Response(content, media_type=_MEDIA[form], headers=saved)


def _rows(chosen: Choice, what: str) -> Rows:
    if what == "course":
        return measures.course_rows(chosen.evidence, chosen.metric)
    unit = chosen.evidence.analysis.unit
    column = f"{chosen.metric} on {unit} {chosen.day}" if chosen.day else chosen.measure
    if what == "means":
        return [
            {"condition": each.condition, "seeds": each.mean.n, column: each.range}
            for each in chosen.means
        ]
    return [
        {
            "run": t.run,
            "condition": each.condition,
            "seed": t.stored.seed if t.stored else None,
            "status": t.status,
            "in the mean": any(t is other for other in each.counted),
            column: value,
        }
        for each in chosen.means
        for t, value in each.runs
    ]
