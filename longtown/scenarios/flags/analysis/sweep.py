"""`longtown.flags` and `longtown.estimate_flags`: the trials of a sweep, and what came of them."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from longtown.experiments.estimate import Planned, RunsEstimate
from longtown.experiments.runs.configs import ConfigSource, ModelChoice
from longtown.experiments.short_runs import Launcher, ShortRuns, estimate_short_runs, load_settings
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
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
from longtown.scenarios.flags.analysis.results import FlagSweep
from longtown.scenarios.flags.analysis.spec import Condition, FlagSpec, Trial, read_trial
from longtown.store.database import Location

_log = logging.getLogger("longtown")
_MOST_REHEARSED_ROUNDS = 10


def flags(
    config: ConfigSource = None,
    *,
    name: str | None = None,
    model: ModelChoice = None,
    budget: float | None = None,
    report: bool | StrPath = True,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> FlagSweep:
    """Play the Flag Game over a range of settings, and write a report.

    The arguments are those of `crossplay`.
    """
    spec = load_settings(FlagSpec, config, model, {"name": name, "budget": budget})
    folder = report_folder(report, spec.name)
    result = _play(spec, Launcher(spec, _casts(spec), db, workers, scheduler))
    if folder is None:
        return result
    from longtown.scenarios.flags.analysis.report import write_report

    return replace(result, report=write_report(spec, result, folder))


def estimate_flags(
    config: ConfigSource = None, *, model: ModelChoice = None, workers: int | None = None
) -> RunsEstimate:
    """Estimate the calls, tokens and cost of `flags`. It pays and stores nothing."""
    spec = load_settings(FlagSpec, config, model, {})
    return estimate_short_runs(spec, _casts(spec), _plan(spec), workers)


def _casts(spec: FlagSpec) -> list[dict[str, Any]]:
    """A game for each condition and for each team's crops, to check the models with."""
    return [*(spec.config(condition, 1) for condition in spec.conditions()), *_crop_probes(spec)]


def _play(spec: FlagSpec, launcher: Launcher) -> FlagSweep:
    conditions = spec.conditions()
    _warn_of_unseated(spec)
    telling = _informative_crops(spec, launcher)

    async def play_trial(
        runs: ShortRuns, job: tuple[Condition, int]
    ) -> tuple[Trial, PatchTest | None]:
        played = await runs.play(spec.config(*job))
        trial = read_trial(*job, played)
        position = telling.get((job[0].team, trial.country)) if _patched(spec, job[0]) else None
        return trial, None if position is None else await patch_trial(runs, trial, played, position)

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


def _plan(spec: FlagSpec) -> Iterator[Planned]:
    """All that would be played, were no game to end early."""
    rounds = min(spec.rounds, _MOST_REHEARSED_ROUNDS)
    for condition in spec.conditions():
        # Awareness is one sentence of a prompt, so one rehearsal serves all its levels.
        config = spec.config(replace(condition, awareness=max(spec.awareness, default=None)), 1)
        config["rules"] |= {"rounds": rounds, "patience": rounds + 1}
        forks = forks_at(condition.agents) if _patched(spec, condition) else 0
        yield Planned(spec.whole(config), spec.trials * (1 + forks), spec.rounds / rounds)
        if forks:
            yield Planned(spec.whole(asked_alone(config)), spec.trials)
    for config in _crop_probes(spec):
        yield Planned(spec.whole(config), CANDIDATE_CROPS * len(_countries(spec)))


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

    async def seek(runs: ShortRuns, job: tuple[str, str]) -> int | None:
        return await informative_crop(runs, list(teams[job[0]]), job[1], spec.seed)

    return dict(zip(jobs.values(), launcher.run("crops", seek, jobs), strict=True))


def _patched(spec: FlagSpec, condition: Condition) -> bool:
    return spec.patch and condition.organisation == "pairwise"
