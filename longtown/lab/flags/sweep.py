"""Playing every trial of a sweep, and gathering what came of them."""

import logging
from collections import defaultdict
from dataclasses import dataclass

from longtown.lab.flags import results
from longtown.lab.flags.patching import (
    CANDIDATE_CROPS,
    PROBES,
    PatchTest,
    informative_crop,
    patch_trial,
)
from longtown.lab.flags.results import ConditionResult, Effect, PatchResult
from longtown.lab.flags.spec import Condition, FlagSpec
from longtown.lab.flags.trial import Trial, read_trial
from longtown.lab.trials.bench import Bench, Usage
from longtown.lab.trials.campaign import Campaign, Plan
from longtown.telemetry.statistics import Estimate

_log = logging.getLogger("longtown")


@dataclass(frozen=True)
class FlagSweep:
    name: str
    agents: str  # "scripted agents", or the like.
    conditions: list[ConditionResult]
    effects: list[Effect]
    patching: list[PatchResult]
    patching_advantage: Estimate | None
    trials: list[Trial]
    patches: list[PatchTest]
    usage: Usage
    report: str | None = None


def sweep(spec: FlagSpec, campaign: Campaign) -> FlagSweep:
    conditions = spec.conditions()
    campaign.check([spec.config(condition, 0) for condition in conditions])
    _warn_of_unseated(spec)
    telling = _informative_crops(spec, campaign)

    def play(bench: Bench, job: tuple[Condition, int]) -> tuple[Trial, PatchTest | None]:
        played = bench.play(spec.config(*job))
        trial = read_trial(*job, played)
        position = telling.get((job[0].team, trial.country)) if _patched(spec, job[0]) else None
        return trial, None if position is None else patch_trial(bench, trial, played, position)

    jobs = {
        f"{condition.series}, {condition.agents} agents, trial {number + 1}": (condition, number)
        for number in range(spec.trials)
        for condition in conditions
    }
    trials: dict[Condition, list[Trial]] = {condition: [] for condition in conditions}
    tests: dict[Condition, list[PatchTest]] = {condition: [] for condition in conditions}
    for trial, test in campaign.run("trials", play, jobs):
        trials[trial.condition].append(trial)
        if test:
            tests[trial.condition].append(test)

    series = defaultdict(list)
    for condition in conditions:
        series[condition.series].append(condition)
    all_tests = [test for each in tests.values() for test in each]
    return FlagSweep(
        spec.name,
        campaign.kind_of_agents,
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
        campaign.usage,
    )


def plan(spec: FlagSpec) -> Plan:
    """The most that the sweep could play, were no game to end early."""
    runs = decisions = 0
    for condition in spec.conditions():
        size = condition.agents
        each_round = {"manager": size + 1, "alone": size}.get(condition.organisation, 2 * size)
        games = 4 if _patched(spec, condition) else 1
        runs += games
        decisions += games * (size + spec.rounds * each_round)
        if _patched(spec, condition):
            runs, decisions = runs + 1, decisions + (PROBES + 1) * size
    crops = spec.patch * CANDIDATE_CROPS * min(spec.trials, len(spec.countries))
    teams = spec.all_teams().values()
    return Plan(
        spec.name,
        runs * spec.trials + crops * len(teams),
        decisions * spec.trials + crops * (PROBES + 1) * sum(map(len, teams)),
    )


def _warn_of_unseated(spec: FlagSpec) -> None:
    teams = spec.all_teams()
    for (team, size), condition in {(c.team, c.agents): c for c in spec.conditions()}.items():
        if left_out := sorted(teams[team].keys() - spec.members(condition)):
            _log.warning("At %d agents, '%s' has no seat for %s.", size, team, ", ".join(left_out))


def _informative_crops(spec: FlagSpec, campaign: Campaign) -> dict[tuple[str, str], int | None]:
    """By team and country."""
    if not spec.patch:
        return {}
    teams = spec.all_teams()
    countries = dict.fromkeys(map(spec.country, range(min(spec.trials, len(spec.countries)))))
    jobs = {
        f"{team}, crops of {country}": (team, country) for team in teams for country in countries
    }

    def seek(bench: Bench, job: tuple[str, str]) -> int | None:
        return informative_crop(bench, list(teams[job[0]]), job[1], spec.seed)

    return dict(zip(jobs.values(), campaign.run("crops", seek, jobs), strict=True))


def _patched(spec: FlagSpec, condition: Condition) -> bool:
    return spec.patch and condition.organisation == "pairwise"
