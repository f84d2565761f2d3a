"""The charts on the Flag Game's page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import altair as alt

from longtown.files.numbers import percent
from longtown.reports.short_runs import short
from longtown.reports.toolkit import charts, theme
from longtown.scenarios.flags.analysis.patching import PatchTest
from longtown.scenarios.flags.analysis.results import (
    RIVAL_BINS,
    ConditionResult,
    PatchResult,
    outcomes_by_rival_share,
)
from longtown.scenarios.flags.analysis.spec import FlagSpec, Trial
from longtown.scenarios.flags.analysis.theory import Population, exact, simulate
from longtown.scenarios.flags.catalogue import (
    COLOUR_RGB,
    CROP_HEIGHT,
    CROP_WIDTH,
    HEIGHT,
    WIDTH,
    corner,
    draw,
)
from longtown.scenarios.flags.outcomes import OUTCOMES
from longtown.scenarios.flags.scenario import deal_crops
from longtown.telemetry.statistics import Estimate

_OUTCOME = alt.Color(
    "Outcome:N",
    title=None,
    scale={
        "domain": [outcome.replace("_", " ") for outcome in OUTCOMES],
        "range": [theme.SKY, theme.ORANGE, theme.PURPLE, "#c4cad1"],
    },
)
_SIZES = alt.X("Agents:O", axis={"labelAngle": 0})
_SHARE = {"scale": {"domain": [0, 1]}, "axis": {"format": "%"}}
_CELL = 14
_SIMULATED_POPULATIONS = 1000
_MOST_SIMULATED_ROUNDS = 100


def accuracy_chart(results: Sequence[ConditionResult], by: str = "agents") -> Any:
    """Against the `by` field of the conditions, with a colour for each mix of the other fields."""
    factors = [asdict(result.condition) for result in results]
    varied = [name for name in factors[0] if name != by and len({f[name] for f in factors}) > 1]

    def label(factor: Mapping[str, Any]) -> str:
        named = (f"{n} {factor[n]}" if n in ("awareness", "agents") else factor[n] for n in varied)
        return short(", ".join(named)) or "together"

    points = [(f[by], label(f), r.accuracy) for f, r in zip(factors, results, strict=True)]
    if not varied:
        points += [
            (f[by], "alone", r.isolated_accuracy) for f, r in zip(factors, results, strict=True)
        ]
    return _estimates(points, by.capitalize(), "Accuracy", _SHARE)


def patching_chart(results: Sequence[PatchResult]) -> Any:
    points = [
        (result.condition.agents, name, gain)
        for result in results
        for name, gain in (
            ("the agent picked", result.picked),
            ("a random agent", result.random),
            ("the top eighth", result.eighth),
        )
    ]
    return _estimates(points, "Agents", "Gain in accuracy", {"axis": {"format": "%"}})


def outcomes_chart(series: Mapping[str, Mapping[int, Mapping[str, float]]]) -> Any:
    """A panel for each series; or, where the size does not vary, a bar for each."""
    rows = [
        {
            "Series": name,
            "Agents": size,
            "Outcome": _spaced(outcome),
            "Share": shares[outcome],
            "order": at,
        }
        for name, by_size in series.items()
        for size, shares in by_size.items()
        for at, outcome in enumerate(OUTCOMES)
    ]
    share = {"shorthand": "Share:Q", "title": "Share of trials", **_SHARE}

    def bars(chosen: list[dict[str, Any]], **place: Any) -> Any:
        return charts.base(chosen).mark_bar().encode(color=_OUTCOME, order="order:Q", **place)

    if len({row["Agents"] for row in rows}) == 1:
        names = alt.Y("Series:N", title=None, scale={"domain": list(series)})
        return bars(rows, x=alt.X(**share), y=names).properties(width=400, height=24 * len(series))
    panels = [
        bars([row for row in rows if row["Series"] == name], x=_SIZES, y=alt.Y(**share)).properties(
            title=name, width=320, height=200
        )
        for name in series
    ]
    return charts.grid(panels, columns=2)


def phase_diagrams(spec: FlagSpec, trials: Sequence[Trial]) -> Any:
    populations = {
        (size, place): Population(size, spec.zealots, (place + 0.5) / RIVAL_BINS, spec.bias)
        for size in spec.agents
        for place in range(RIVAL_BINS)
    }
    rounds = min(spec.rounds, _MOST_SIMULATED_ROUNDS)
    stopped = partial(simulate, populations=_SIMULATED_POPULATIONS, rounds=rounds, seed=spec.seed)
    panels: dict[str, Mapping[tuple[int, int], Mapping[str, float]]] = {
        "Played": outcomes_by_rival_share(trials),
        "Theory, exact long run": {cell: asdict(exact(p)) for cell, p in populations.items()},
        f"Theory, simulated for {rounds} rounds, n = {_SIMULATED_POPULATIONS}": {
            cell: asdict(stopped(p)) for cell, p in populations.items()
        },
    }
    return charts.grid([_phases(cells, title) for title, cells in panels.items()], columns=2)


def patched_flag(test: PatchTest, seed: int) -> Any:
    """The flag with the picked agent's crop and the informative one, beside every agent's score."""
    trial, picked = test.trial, test.scores.index(max(test.scores))
    cells = [
        {"x": x, "x2": x + 1.05, "y": y, "y2": y + 1.05, "colour": f"#{COLOUR_RGB[letter].hex()}"}
        for y, row in enumerate(draw(trial.country))
        for x, letter in enumerate(row)
    ]
    own = deal_crops(seed, trial.condition.agents)[picked]
    frames = [
        {"x": x, "x2": x + CROP_WIDTH, "y": y, "y2": y + CROP_HEIGHT, "Crop": name}
        for name, (x, y) in (("its own crop", corner(own)), ("its patch", corner(test.position)))
    ]
    place = {
        "x": alt.X("x:Q", axis=None, scale={"domain": [0, WIDTH], "nice": False}),
        "y": alt.Y("y:Q", axis=None, scale={"domain": [HEIGHT, 0], "nice": False}),
        "x2": alt.X2(field="x2"),
        "y2": alt.Y2(field="y2"),
    }
    flag = charts.base(cells).mark_rect(aria=False, clip=True)
    edge = charts.base([{"x": 0, "x2": WIDTH, "y": 0, "y2": HEIGHT}])
    outline = charts.base(frames).mark_rect(filled=False, strokeWidth=4)
    stroke = alt.Stroke("Crop:N", title=None, scale={"range": [theme.GREY, theme.PURPLE]})
    picture = alt.layer(
        flag.encode(fill=alt.Fill("colour:N", scale=None), **place),
        edge.mark_rect(filled=False, stroke=theme.GREY, aria=False).encode(**place),
        outline.encode(stroke=stroke, **place),
    ).properties(width=WIDTH * _CELL, height=HEIGHT * _CELL)
    best = sorted(enumerate(test.scores), key=lambda pair: -pair[1])[:8]
    scores = [{"Agent": f"Agent {seat + 1}", "Score": score} for seat, score in best]
    title = f"The highest {len(best)} of {len(test.scores)} scores" * (len(best) < len(test.scores))
    bars = charts.bars(scores, "Agent", "Score", title=title, width=320)
    return charts.grid([picture, bars], columns=2)


def _estimates(
    points: Sequence[tuple[Any, str, Estimate]], x: str, y: str, y_settings: Mapping[str, Any]
) -> Any:
    rows = [
        {
            x: short(at) if isinstance(at, str) else at,
            "Series": name,
            y: e.value,
            "low": e.low,
            "high": e.high,
        }
        for at, name, e in points
    ]
    order = {"domain": list(dict.fromkeys(name for _, name, _ in points))}
    slant = -30 if isinstance(points[0][0], str) else 0  # Names would run into each other.
    chart = charts.base(rows).encode(
        x=alt.X(f"{x}:O", sort=None, axis={"labelAngle": slant}, scale={"paddingInner": 0.6}),
        xOffset=alt.XOffset("Series:N", scale=order),
        color=alt.Color("Series:N", title=None, scale=order, legend={"columns": 3}),
    )
    layers = [
        chart.mark_rule(clip=True).encode(
            y=alt.Y("low:Q", title=y, **y_settings), y2=alt.Y2(field="high")
        ),
        chart.mark_point().encode(y=alt.Y(f"{y}:Q", **y_settings)),
    ]
    if not isinstance(points[0][0], str):
        layers.append(chart.mark_line().encode(y=f"{y}:Q"))
    return alt.layer(*layers).properties(width=theme.WIDTH, height=theme.HEIGHT)


def _phases(cells: Mapping[tuple[int, int], Mapping[str, float]], title: str) -> Any:
    bins = [
        f"{place / RIVAL_BINS:.1f}–{(place + 1) / RIVAL_BINS:.1f}" for place in range(RIVAL_BINS)
    ]
    rows = []
    for (size, place), ended in cells.items():
        top = max(OUTCOMES, key=ended.__getitem__)
        total = sum(ended[outcome] for outcome in OUTCOMES)
        label = f"{ended[top]}/{total}" if isinstance(ended, Counter) else percent(ended[top])
        rows.append({"Agents": size, "Rival": bins[place], "Outcome": _spaced(top), "label": label})
    chart = charts.base(rows).encode(
        x=_SIZES,
        y=alt.Y("Rival:N", title="Rival's share of the evidence", scale={"domain": bins[::-1]}),
    )
    return alt.layer(
        chart.mark_rect(stroke="white").encode(color=_OUTCOME),
        chart.mark_text(color="black", fontSize=11).encode(text="label:N"),
    ).properties(title=title, width=320, height=200)


def _spaced(outcome: str) -> str:
    return outcome.replace("_", " ")
