"""Vega-Lite specifications of stored metrics. Nothing is measured here, as that would write."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlencode

from longtown.errors import BadInput, require_address_space
from longtown.experiments.runs.transcript import unit_of
from longtown.files.numbers import counted
from longtown.reports.toolkit.theme import CONFIG
from longtown.reports.warning.score import score_run
from longtown.store.database import Database
from longtown.store.metrics import measured_days
from longtown.store.reads import Row
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import shared_analysis
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.judges.rates import add_rates
from longtown.telemetry.outcomes import charted_measures, metric_in
from longtown.viewer.documents import colours_of

Spec = dict[str, Any]
# In the order of the figures' outlines on the map.
_SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross")


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and vega-embed, as vl-convert ships them."""
    import vl_convert

    require_address_space()
    return str(vl_convert.javascript_bundle())


def metrics_of(db: Database, runs: Sequence[StoredRun]) -> list[Row]:
    """Those that have a value on some day, built-in ones first. `show` has the `charted` ones."""
    analysis = shared_analysis(runs)
    known, charted = analysis.metrics, [metric_in(each) for each in charted_measures(analysis)]
    measured = {
        name
        for run in runs
        for day in _days(db, run).values()
        for name, value in day.items()
        if value is not None
    }
    built_in = [
        {"name": m.name, "family": m.family, "description": m.description, "scopes": m.scopes}
        for m in known.values()
        if m.name in measured
    ]
    listed = built_in + [
        {"name": name, "family": "custom", "description": "", "scopes": ("world",)}
        for name in sorted(measured - known.keys())
    ]
    return [each | {"charted": each["name"] in charted} for each in listed]


def chart_of_runs(db: Database, runs: Sequence[StoredRun], metric: str) -> Spec:
    points = [point for run in runs for point in _points(db, run, metric)]
    return _lines(runs[0], points, "Run" if len(runs) > 1 else None)


def chart_of_models(db: Database, run: StoredRun, metric: str) -> Spec:
    points = [
        _point(run, row["day"], row.get(metric)) | {"Model": row["model"]}
        for row in read_metrics(db, run, "model", measure=False)
    ]
    return _lines(run, points, "Model", colours_of(db, run))


def risk_of(db: Database, run: StoredRun, warning: str | None) -> Row:
    """What `warn score` gives, with a chart; or in `problem`, why there is no score."""
    try:
        score = score_run(db, run, warning, measure=False)
    except BadInput as error:
        return {"problem": str(error)}
    questions = (f"By {score.unit} {score.horizon}", f"Within {counted(score.within, score.unit)}")
    points = [
        _point(run, day.day, round(forecast.risk, 4))
        | {"Risk": question, "Alarm": forecast.alarm, "Why": "; ".join(map(str, forecast.reasons))}
        for day in score.by_day
        for question, forecast in zip(questions, (day.fixed_day, day.rolling), strict=True)
        if forecast
    ]
    return {
        "outcome": score.outcome,
        "collapse_day": score.collapse_day,
        "cautions": score.cautions,
        "alarms": [{"day": p["Day"], "reasons": p["Why"]} for p in points if p["Alarm"]],
        "spec": _lines(run, points, "Risk", shares=True),
    }


def _days(db: Database, run: StoredRun) -> dict[int, Row]:
    days = [{"day": each.day} | each.values for each in measured_days(db, run)]
    return {row.pop("day"): row for row in add_rates(db, run, "world", days)}


def _points(db: Database, run: StoredRun, metric: str) -> list[Row]:
    return [_point(run, day, values.get(metric)) for day, values in _days(db, run).items()]


def _point(run: StoredRun, day: int, value: float | None) -> Row:
    link = "#/town?" + urlencode({"run": run.name, "day": day})
    return {"Run": run.name, "Day": day, "Value": value, "link": link}


def _lines(
    run: StoredRun,
    points: list[Row],
    by: str | None,
    colours: dict[str, str] | None = None,
    shares: bool = False,
) -> Spec:
    # Altair takes a second to import, and the map needs none of it.
    from longtown.reports.toolkit.charts import lines

    known = [point for point in points if point["Value"] is not None]
    domain = (0, 1) if shares else None
    chart = lines(known, "Day", "Value", color=by, colors=colours, link="link", y_domain=domain)
    spec: Spec = chart.to_dict(validate=False)
    line, dots = spec["layer"]
    line["encoding"]["detail"] = {"field": "Run", "type": "nominal"}
    told = [name for name in (known[0] if known else ()) if name != "link"]
    dots["encoding"]["tooltip"] = [{"field": name} for name in told]
    if by:
        # So that colour is never the only difference.
        colour = dots["encoding"]["color"]
        shapes = {"domain": colour["scale"]["domain"], "range": _SHAPES}
        dots["encoding"]["shape"] = colour | {"scale": shapes}
    for layer in (line, dots):
        layer["encoding"]["x"]["title"] = unit_of(run).capitalize()
        layer["encoding"]["y"]["title"] = None
        layer["encoding"]["y"]["axis"] |= {"tickCount": 4} | ({"format": "%"} if shares else {})
    return spec | {"config": CONFIG}
