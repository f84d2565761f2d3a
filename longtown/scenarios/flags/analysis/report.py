"""The Flag Game's page: accuracy, outcomes beside the theory's, published effects and patching."""

from dataclasses import asdict
from pathlib import Path

from longtown.files.numbers import percent
from longtown.reports.short_runs import run_link, short, start_report
from longtown.reports.toolkit.page import Report, Rows
from longtown.reports.toolkit.text import Cell, Range, Strong
from longtown.scenarios.flags.analysis.figures import (
    accuracy_chart,
    outcomes_chart,
    patched_flag,
    patching_chart,
    phase_diagrams,
)
from longtown.scenarios.flags.analysis.results import (
    FlagSweep,
)
from longtown.scenarios.flags.analysis.spec import Condition, FlagSpec
from longtown.scenarios.flags.analysis.theory import Population, exact
from longtown.telemetry.statistics import WITHHELD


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
        accuracy_chart(result.conditions, by=max(levels, key=levels.__getitem__)),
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
        outcomes_chart(series),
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
        phase_diagrams(spec, [t for t in result.trials if t.condition.series == first]),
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
        report.figure("patching", patching_chart(chosen), f"Who is patched: {short(series)}.")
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
        patched_flag(example, spec.config(trial.condition, trial.number)["seed"]),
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
