"""Vega-Lite specifications of stored metrics. Nothing is measured here, as that would write."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlencode

from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun
from longtown.store.studies import Member
from longtown.telemetry.catalogue import catalogue
from longtown.viewer.documents import colours_of

Spec = dict[str, Any]


@cache
def vega_script() -> str:
    """Vega, Vega-Lite and vega-embed, as vl-convert ships them."""
    import vl_convert

    return str(vl_convert.javascript_bundle())


def metrics_of(db: Database, runs: Sequence[StoredRun]) -> list[Row]:
    """Those that have a value on some day, built-in ones first."""
    known = catalogue()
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
    return built_in + [
        {"name": name, "family": "custom", "description": "", "scopes": ("world",)}
        for name in sorted(measured - known.keys())
    ]


def chart_of_runs(db: Database, runs: Sequence[StoredRun], metric: str) -> Spec:
    points = [point for run in runs for point in _points(db, run, metric)]
    return _lines(points, "Run" if len(runs) > 1 else None)


def chart_of_models(db: Database, run: StoredRun, metric: str) -> Spec:
    points = [
        _point(run, row["day"], row["data"].get(metric)) | {"Model": row["subject"]}
        for row in read_rows(db, run, "metrics", scope="model")
    ]
    return _lines(points, "Model", colours_of(db, run))


def chart_of_study(db: Database, members: Sequence[Member], metric: str) -> Spec:
    points = [
        point | {"Condition": member.condition}
        for member in members
        for point in _points(db, member.run, metric)
    ]
    return _lines(points, "Condition")


def risk_of(db: Database, run: StoredRun, model_file: str | None) -> Row:
    """The daily risk by a saved early-warning model, or in `problem` why there is none."""
    from longtown.telemetry.warning.model import RunKind, load_model

    path = model_file or (run.config.get("warning") or {}).get("model")
    if not path:
        return {
            "problem": "This run has no early-warning model. Fit one with `longtown warn fit "
            "STUDY`, and pass its file to `longtown view --warning FILE`."
        }
    try:
        model = load_model(path)
    except BadInput as error:
        return {"problem": str(error)}
    days, points = _days(db, run), []
    for day in days:
        if formula := model.rolling or model.by_day.get(day):
            forecast = formula.forecast(days, day)
            reasons = "; ".join(map(str, forecast.reasons))
            point = _point(run, day, round(forecast.risk, 4))
            points.append(point | {"Alarm": forecast.alarm, "Reasons": reasons})
    kind = RunKind.of([run], models_at(db, run, run.tick).values())
    when = f"within {model.within} days" if model.rolling else f"by day {model.horizon}"
    return {
        "question": f"The risk of {model.outcome} {when}",
        "cautions": model.cautions(kind, [name for day in days.values() for name in day]),
        "alarms": [{"day": p["Day"], "reasons": p["Reasons"]} for p in points if p["Alarm"]],
        "spec": _lines(points, None, shares=True),
    }


def _days(db: Database, run: StoredRun) -> dict[int, Row]:
    return {row["day"]: row["data"] for row in read_rows(db, run, "metrics", scope="world")}


def _points(db: Database, run: StoredRun, metric: str) -> list[Row]:
    return [_point(run, day, values.get(metric)) for day, values in _days(db, run).items()]


def _point(run: StoredRun, day: int, value: float | None) -> Row:
    link = "#/town?" + urlencode({"run": run.name, "day": day})
    return {"Run": run.name, "Day": day, "Value": value, "link": link}


def _lines(
    points: list[Row], by: str | None, colours: dict[str, str] | None = None, shares: bool = False
) -> Spec:
    from longtown.lab.reporting.charts import lines
    from longtown.lab.reporting.theme import CONFIG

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
        dots["encoding"]["shape"] = colour | {"scale": {"domain": colour["scale"]["domain"]}}
    for layer in (line, dots):
        layer["encoding"]["y"]["title"] = None
        layer["encoding"]["y"]["axis"] |= {"tickCount": 4} | ({"format": "%"} if shares else {})
    if by == "Condition":
        line["mark"] |= {"opacity": 0.45, "strokeWidth": 1.5}
    return spec | {"config": CONFIG}
