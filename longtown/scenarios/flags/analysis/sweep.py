"""Playing every trial of a sweep, and gathering what came of them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from longtown.experiments.short_runs.estimate import Planned
from longtown.experiments.short_runs.launcher import Launcher
from longtown.experiments.short_runs.results import ShortRunsResult
from longtown.experiments.short_runs.runners import Runner
from longtown.scenarios.flags.analysis import results
from longtown.scenarios.flags.analysis.patching import (
    CANDIDATE_CROPS,
    PatchTest,
    asked_alone,
    forks_at,
    informative_crop,
    patch_trial,
    shown_crop,
)
from longtown.scenarios.flags.analysis.results import ConditionResult, Effect, PatchResult
from longtown.scenarios.flags.analysis.spec import Condition, FlagSpec
from longtown.scenarios.flags.analysis.trial import Trial, read_trial
from longtown.telemetry.statistics import Estimate

_log = logging.getLogger("longtown")
_MOST_REHEARSED_ROUNDS = 10


@dataclass(frozen=True)
class FlagSweep(ShortRunsResult):
    name: str
    conditions: list[ConditionResult] = field(repr=False)
    effects: list[Effect] = field(repr=False)
    patching: list[PatchResult] = field(repr=False)
    patching_advantage: Estimate | None
    trials: list[Trial] = field(repr=False)
    patches: list[PatchTest] = field(repr=False)


def casts(spec: FlagSpec) -> list[dict[str, Any]]:
    """A game for each condition and for each team's crops, to check the models with."""
    return [*(spec.config(condition, 1) for condition in spec.conditions()), *_crop_probes(spec)]


def play(spec: FlagSpec, launcher: Launcher) -> FlagSweep:
    conditions = spec.conditions()
    _warn_of_unseated(spec)
    telling = _informative_crops(spec, launcher)

    def play_trial(runner: Runner, job: tuple[Condition, int]) -> tuple[Trial, PatchTest | None]:
        played = runner.play(spec.config(*job))
        trial = read_trial(*job, played)
        position = telling.get((job[0].team, trial.country)) if _patched(spec, job[0]) else None
        return trial, None if position is None else patch_trial(runner, trial, played, position)

    jobs = {
        f"{condition.series}, {condition.agents} agents, trial {number}": (condition, number)
        for number in range(1, spec.trials + 1)
        for condition in conditions
    }
    trials: dict[Condition, list[Trial]] = {condition: [] for condition in conditions}
    tests: dict[Condition, list[PatchTest]] = {condition: [] for condition in conditions}
    for trial, test in launcher.run("trials", play_trial, jobs):
        trials[trial.condition].append(trial)
        if test:
            tests[trial.condition].append(test)

    series = defaultdict(list)
    for condition in conditions:
        series[condition.series].append(condition)
    all_tests = [test for each in tests.values() for test in each]
    return FlagSweep(
        spec.name,
        [results.summarise(condition, trials[condition]) for condition in conditions],
        [
            effect
            for sizes in series.values()
            for effect in results.published_effects(
                [trial for condition in sizes for trial in trials[condition]],
                [test for condition in sizes for test in tests[condition]],
            )
        ],
        [
            results.summarise_patches(condition, tests[condition], spec.trials)
            for condition in conditions
            if _patched(spec, condition)
        ],
        results.overall_advantage(all_tests) if spec.patch else None,
        [trial for each in trials.values() for trial in each],
        all_tests,
        **launcher.totals(),
    )


def plan(spec: FlagSpec) -> Iterator[Planned]:
    """All that would be played, were no game to end early."""
    rounds = min(spec.rounds, _MOST_REHEARSED_ROUNDS)
    for condition in spec.conditions():
        # Awareness is one sentence of a prompt, so one rehearsal serves all its levels.
        config = spec.config(replace(condition, awareness=max(spec.awareness, default=None)), 1)
        config["rules"] |= {"rounds": rounds, "patience": rounds + 1}
        forks = forks_at(condition.agents) if _patched(spec, condition) else 0
        yield Planned(config, spec.trials * (1 + forks), spec.rounds / rounds)
        if forks:
            yield Planned(asked_alone(config), spec.trials)
    for config in _crop_probes(spec):
        yield Planned(config, CANDIDATE_CROPS * len(_countries(spec)))


def _crop_probes(spec: FlagSpec) -> list[dict[str, Any]]:
    teams = spec.all_teams().values() if spec.patch else ()
    return [asked_alone(shown_crop(list(team), spec.country(1), 0, spec.seed)) for team in teams]


def _countries(spec: FlagSpec) -> list[str]:
    return [spec.country(number + 1) for number in range(min(spec.trials, len(spec.countries)))]


def _warn_of_unseated(spec: FlagSpec) -> None:
    teams = spec.all_teams()
    for (team, size), condition in {(c.team, c.agents): c for c in spec.conditions()}.items():
        if left_out := sorted(teams[team].keys() - spec.members(condition)):
            _log.warning("At %d agents, '%s' has no seat for %s.", size, team, ", ".join(left_out))


def _informative_crops(spec: FlagSpec, launcher: Launcher) -> dict[tuple[str, str], int | None]:
    """By team and country."""
    if not spec.patch:
        return {}
    teams = spec.all_teams()
    countries = _countries(spec)
    jobs = {
        f"{team}, crops of {country}": (team, country) for team in teams for country in countries
    }

    def seek(runner: Runner, job: tuple[str, str]) -> int | None:
        return informative_crop(runner, list(teams[job[0]]), job[1], spec.seed)

    return dict(zip(jobs.values(), launcher.run("crops", seek, jobs), strict=True))


def _patched(spec: FlagSpec, condition: Condition) -> bool:
    return spec.patch and condition.organisation == "pairwise"
