"""The Flag Game's page: accuracy, outcomes beside the theory's, published effects and patching."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import altair as alt

from longtown.files.numbers import percent
from longtown.reports.short_runs import run_link, short, start_report
from longtown.reports.toolkit import charts, theme
from longtown.reports.toolkit.page import Report, Rows
from longtown.reports.toolkit.text import Cell, Range, Strong
from longtown.scenarios.flags.analysis.patching import PatchTest
from longtown.scenarios.flags.analysis.results import (
    RIVAL_BINS,
    ConditionResult,
    FlagSweep,
    PatchResult,
    outcomes_by_rival_share,
)
from longtown.scenarios.flags.analysis.spec import Condition, FlagSpec, Trial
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
from longtown.telemetry.statistics import WITHHELD, Estimate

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


def write_report(spec: FlagSpec, result: FlagSweep, folder: Path) -> Path:
    facts = {"Trials a condition": str(spec.trials), "Rounds, at most": str(spec.rounds)}
    report = start_report(f"The Flag Game: {result.name}", result, facts)
    report.text(
        "Each agent sees one crop of a hidden flag, and beliefs are passed on. A trial has the "
        "same flag and seed in every condition. Ranges are 95% intervals over trials, and gains "
        f"and differences are in percentage points. {WITHHELD}"
    )
    if worst := max(each.unanswered for each in result.conditions):
        report.caution(
            f"In one condition, {percent(worst)} of the agents gave no valid final answer. "
            "They count as wrong, and as part of no camp."
        )
    _accuracy(report, result)
    _outcomes(report, spec, result)
    _effects(report, result)
    if spec.patch:
        _patching(report, spec, result)
    _trials(report, result)
    return report.write(folder)


def _factors(condition: Condition, result: FlagSweep) -> dict[str, Cell]:
    """Its size, and whatever else the sweep varies."""
    others = [asdict(each.condition) for each in result.conditions]
    return {
        name.capitalize(): short(level) if isinstance(level, str) else level
        for name, level in asdict(condition).items()
        if name == "agents" or any(other[name] != level for other in others)
    }


def _accuracy(report: Report, result: FlagSweep) -> None:
    report.section("Accuracy", badge=result.played_by)
    levels = {
        factor: len({getattr(each.condition, factor) for each in result.conditions})
        for factor in ("agents", "awareness", "team", "organisation")
    }
    report.figure(
        "accuracy",
        _accuracy_chart(result.conditions, by=max(levels, key=levels.__getitem__)),
        "The share of agents who end on the true flag. Under a manager, only its answer counts.",
    )
    rows: Rows = [
        {
            **_factors(each.condition, result),
            "Accuracy": Range.of(each.accuracy, percent=True),
            "Alone": Range.of(each.isolated_accuracy, percent=True),
            "Social uplift": Range.of(each.social_uplift, percent=True),
            "n": each.accuracy.n,
        }
        for each in result.conditions
    ]
    report.table("accuracy", rows)


def _outcomes(report: Report, spec: FlagSpec, result: FlagSweep) -> None:
    report.section("Outcomes", badge=result.played_by)
    report.text(
        "Consensus is 85% or more on one country: correct, or a collapse on a wrong one. Short of "
        "it, two camps of 25% or more are polarization, and anything else is fragmentation."
    )
    played: dict[str, dict[int, dict[str, float]]] = {}
    for each in result.conditions:
        shares = {outcome: share.value or 0 for outcome, share in each.outcomes.items()}
        played.setdefault(each.condition.series, {})[each.condition.agents] = shares
    theory = {
        size: asdict(exact(Population(size, spec.zealots, spec.rival, spec.bias)))
        for size in sorted(spec.agents)
    }
    series = {short(name): shares for name, shares in played.items()} | {"Theory": theory}
    setting = f"zealots {spec.zealots:g} and bias {spec.bias:g}"
    report.figure(
        "outcomes",
        _outcomes_chart(series),
        f"The theory is the two-belief model's exact long run at rival {spec.rival:g}, {setting}. "
        "It is not fitted to these trials.",
    )
    rows: Rows = [
        _factors(each.condition, result)
        | {
            k.replace("_", " ").capitalize(): Range.of(v, percent=True)
            for k, v in each.outcomes.items()
        }
        for each in result.conditions
    ]
    report.table("outcomes", rows)
    report.subsection("Phase diagram")
    first = next(iter(played))
    report.figure(
        "phases",
        _phase_diagrams(spec, [t for t in result.trials if t.condition.series == first]),
        f"Each cell's commonest outcome. Played ({short(first)}): a flag's rival share is its "
        "commonest wrong first guess against the right one, and a cell counts its trials. "
        f"Theory: the outcome's probability at the middle of each band, with {setting}.",
    )


def _effects(report: Report, result: FlagSweep) -> None:
    if not result.effects:
        return
    report.section("Published effects", badge=result.played_by)
    report.text(
        "What Pavlova and Tanaka (2026) report for language models, sought in these trials. An "
        "effect appears when a sign-flip test of its paired differences gives p ≤ 0.05 (Student's "
        "test, where 100 or more trials differ). The best middle size is chosen after the fact, "
        "so its test is corrected for that (Bonferroni). Patching is not said to "
        "weaken where the larger group merely has less left to gain."
    )
    rows: Rows = [
        {
            "Series": short(effect.series),
            "Claim": effect.claim,
            "Here": Strong(effect.verdict),
            "Measure": effect.measure,
            "Difference": Range.of(effect.difference, percent=True),
            "n": effect.difference.n,
        }
        for effect in result.effects
    ]
    report.table("published effects", rows)


def _patching(report: Report, spec: FlagSpec, result: FlagSweep) -> None:
    report.section("Attribution and patching", badge=result.played_by)
    report.text(
        "An agent's score is what it would learn from an informative crop, times how early it can "
        "reach the others. A fork gives it that crop from the start and keeps who speaks to whom. "
        "Trials whose flag has no crop that the team always names are left out."
    )
    if not result.patches or result.patching_advantage is None:
        report.caution(
            "The team named no flag reliably from any crop tried, so nothing was patched."
        )
        return
    advantage = Range.of(result.patching_advantage, percent=True)
    report.text(
        "Patching the agent picked rather than a random one changes accuracy by ",
        Strong(str(advantage)),
        f" (n = {result.patching_advantage.n}). Each trial is averaged over its conditions.",
    )
    for series in dict.fromkeys(each.condition.series for each in result.patching):
        chosen = [each for each in result.patching if each.condition.series == series]
        report.figure("patching", _patching_chart(chosen), f"Who is patched: {short(series)}.")
    rows: Rows = [
        {
            **_factors(each.condition, result),
            "Picked": Range.of(each.picked, percent=True),
            "Random": Range.of(each.random, percent=True),
            "Picked less random": Range.of(each.advantage, percent=True),
            "Top eighth": Range.of(each.eighth, percent=True),
            "n": each.advantage.n,
            "Left out": each.without_informative_crop,
        }
        for each in result.patching
    ]
    report.table("patching", rows, "Gains in accuracy.")
    changes = [
        {
            **_factors(each.condition, result),
            "Picked": Range.of(each.picked_changed_outcome, percent=True),
            "Random": Range.of(each.random_changed_outcome, percent=True),
        }
        for each in result.patching
    ]
    report.table("outcomes changed", changes, "How often a patch changed the kind of outcome.")
    example = min(
        result.patches, key=lambda t: (t.trial.accuracy >= 0.5, abs(t.trial.condition.agents - 8))
    )
    trial = example.trial
    report.figure(
        "attribution",
        _patched_flag(example, spec.config(trial.condition, trial.number)["seed"]),
        f"Trial {trial.number}, with {trial.condition.agents} agents and the flag of "
        f"{trial.country}. Patching {example.picked.agents[0]} took accuracy from "
        f"{percent(trial.accuracy)} to {percent(trial.accuracy + example.picked.gain)}.",
    )


def _trials(report: Report, result: FlagSweep) -> None:
    report.section("Trials")
    patches = {(test.trial.condition, test.trial.number): test for test in result.patches}
    rows: list[dict[str, Cell]] = []
    for trial in result.trials:
        row: dict[str, Cell] = {
            **_factors(trial.condition, result),
            "Trial": trial.number,
            "Flag": trial.country,
            "Outcome": trial.outcome.replace("_", " "),
            "Accuracy": trial.accuracy,
            "Alone": trial.isolated_accuracy,
            "Rounds": trial.rounds,
        }
        if test := patches.get((trial.condition, trial.number)):
            row |= {"Picked": test.picked.agents[0], "Its gain": test.picked.gain}
            row |= {"Random": test.random.agents[0], "Random's gain": test.random.gain}
        rows.append(row | ({"Run": run_link(trial.run, "open")} if trial.run else {}))
    report.table("trials", rows, "Every trial", folded=True)


def _accuracy_chart(results: Sequence[ConditionResult], by: str = "agents") -> Any:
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


def _patching_chart(results: Sequence[PatchResult]) -> Any:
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


def _outcomes_chart(series: Mapping[str, Mapping[int, Mapping[str, float]]]) -> Any:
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


def _phase_diagrams(spec: FlagSpec, trials: Sequence[Trial]) -> Any:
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


def _patched_flag(test: PatchTest, seed: int) -> Any:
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
