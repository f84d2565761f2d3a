"""Estimates from a sweep's trials. The unit of every interval is the trial."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from longtown.experiments.short_runs import ShortRunsResult
from longtown.files.numbers import percent
from longtown.scenarios.flags.analysis.patching import PatchTest
from longtown.scenarios.flags.analysis.spec import Condition, Trial
from longtown.scenarios.flags.outcomes import COLLAPSE, OUTCOMES, POLARIZATION
from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    mean_interval,
    paired_difference,
    positive_mean_p,
    sign_flip_p,
    wilson_interval,
)

RIVAL_BINS = 5
NOT_SHOWN = "not shown"
_MANY_TRIALS = 100


@dataclass(frozen=True)
class ConditionResult:
    condition: Condition
    accuracy: Estimate
    isolated_accuracy: Estimate
    social_uplift: Estimate
    outcomes: dict[str, Estimate]
    unanswered: float  # The share of agents with no valid answer in the last poll.


@dataclass(frozen=True)
class PatchResult:
    """Gains in accuracy. `advantage` is the picked agent's less the random one's, paired."""

    condition: Condition
    without_informative_crop: int
    picked: Estimate
    random: Estimate
    advantage: Estimate
    eighth: Estimate
    picked_changed_outcome: Estimate
    random_changed_outcome: Estimate


@dataclass(frozen=True)
class Effect:
    """A published effect as a difference between two sizes, signed so that positive agrees."""

    series: str
    claim: str
    measure: str
    difference: Estimate
    verdict: str


@dataclass(frozen=True)
class FlagSweep(ShortRunsResult):
    """Results by condition and by trial. `patching_advantage` is over all conditions.

    A condition's `isolated_accuracy` is that of the first guesses, and `social_uplift` what talk
    added. An effect's `verdict` is `appears`, `reversed` or `not shown`.
    """

    name: str
    conditions: list[ConditionResult] = field(repr=False)
    effects: list[Effect] = field(repr=False)
    patching: list[PatchResult] = field(repr=False)
    patching_advantage: Estimate | None
    trials: list[Trial] = field(repr=False)
    patches: list[PatchTest] = field(repr=False)


def summarise(condition: Condition, trials: Sequence[Trial]) -> ConditionResult:
    ended = Counter(trial.outcome for trial in trials)
    return ConditionResult(
        condition,
        _mean_share([trial.accuracy for trial in trials]),
        _mean_share([trial.isolated_accuracy for trial in trials]),
        _mean_gain([trial.accuracy - trial.isolated_accuracy for trial in trials]),
        {outcome: wilson_interval(ended[outcome], len(trials)) for outcome in OUTCOMES},
        fmean(trial.final_beliefs.count("") / condition.agents for trial in trials),
    )


def summarise_patches(condition: Condition, tests: Sequence[PatchTest], of: int) -> PatchResult:
    count = len(tests)
    return PatchResult(
        condition,
        of - count,
        _mean_gain([test.picked.gain for test in tests]),
        _mean_gain([test.random.gain for test in tests]),
        mean_interval([test.picked.gain - test.random.gain for test in tests]),
        _mean_gain([test.eighth.gain for test in tests]),
        wilson_interval(sum(t.picked.outcome != t.trial.outcome for t in tests), count),
        wilson_interval(sum(t.random.outcome != t.trial.outcome for t in tests), count),
    )


def overall_advantage(tests: Sequence[PatchTest]) -> Estimate:
    """Conditions share each trial's flag and seed, so they are averaged within it first."""
    by_trial = defaultdict(list)
    for test in tests:
        by_trial[test.trial.number].append(test.picked.gain - test.random.gain)
    return mean_interval([fmean(gains) for gains in by_trial.values()])


def published_effects(trials: Sequence[Trial], tests: Sequence[PatchTest]) -> list[Effect]:
    """The effects of size that Pavlova and Tanaka report, sought in one series of conditions."""

    def table(value: Callable[[Trial], float]) -> dict[int, dict[int, float]]:
        by_size: dict[int, dict[int, float]] = defaultdict(dict)
        for trial in trials:
            by_size[trial.condition.agents][trial.number] = value(trial)
        return by_size

    def effect(
        claim: str,
        what: str,
        values: dict[int, dict[int, float]],
        more: int,
        less: int,
        among: int = 1,
        span: float = 1.0,
    ) -> Effect:
        shared = values[more].keys() & values[less].keys()
        gaps = [values[more][n] - values[less][n] for n in sorted(shared)]
        p = among * _p_value(gaps)
        gap = paired_difference(gaps, span, p)
        verdict = NOT_SHOWN if p > ALPHA else "appears" if sum(gaps) > 0 else "reversed"
        measure = f"{what} at {more} agents, less that at {less}"
        return Effect(trials[0].condition.series, claim, measure, gap, verdict)

    accuracy = table(lambda trial: trial.accuracy)
    if len(accuracy) < 2:
        return []
    smallest, *middle, largest = sorted(accuracy)
    found = []
    if middle:
        best = max(middle, key=lambda size: fmean(accuracy[size].values()))
        end = max(smallest, largest, key=lambda size: fmean(accuracy[size].values()))
        claim = "A middle size is most accurate"
        found.append(effect(claim, "accuracy", accuracy, best, end, among=len(middle)))
    collapse = table(lambda trial: trial.outcome == COLLAPSE)
    split = table(lambda trial: trial.outcome == POLARIZATION)
    found.append(effect("Collapse fades with size", "collapse", collapse, smallest, largest))
    found.append(effect("Polarization grows with size", "polarization", split, largest, smallest))
    gains: dict[int, dict[int, float]] = defaultdict(dict)
    for test in tests:
        if test.trial.condition.agents >= 8:
            gains[test.trial.condition.agents][test.trial.number] = test.eighth.gain
    if len(gains) > 1:
        claim, what = "Patching weakens with size", "gain from patching an eighth"
        small, large = min(gains), max(gains)
        weakens = effect(claim, what, gains, small, large, span=2.0)
        room = {size: 1 - fmean(accuracy[size][n] for n in gains[size]) for size in gains}
        if weakens.verdict == "appears" and room[large] < room[small]:
            # A group that is right more often has less to gain, however strong the patch.
            scaled = {n: gain * room[large] / room[small] for n, gain in gains[small].items()}
            fair = effect(claim, what, gains | {small: scaled}, small, large)
            if room[large] < fmean(gains[small].values()) or fair.verdict != "appears":
                measure = (
                    f"{weakens.measure} (a ceiling: only {percent(room[large])} is left to gain)"
                )
                weakens = replace(weakens, measure=measure, verdict=NOT_SHOWN)
        found.append(weakens)
    return found


def outcomes_by_rival_share(trials: Sequence[Trial]) -> dict[tuple[int, int], Counter[str]]:
    """Outcomes by size and by bin of the flag's rival share, the counterpart of the theory's ρ.

    That share is the commonest wrong first guess against the right one, over a flag's trials.
    """
    guesses: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in trials:
        guesses[trial.country].update(filter(None, trial.first_guesses))
    cells: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
    for trial in trials:
        named = guesses[trial.country]
        if named:
            rival = max((n for country, n in named.items() if country != trial.country), default=0)
            place = min(RIVAL_BINS - 1, RIVAL_BINS * rival // (rival + named[trial.country]))
            cells[trial.condition.agents, place][trial.outcome] += 1
    return cells


def _mean_share(shares: Sequence[float]) -> Estimate:
    return mean_interval(shares, 0.0, 1.0)


def _mean_gain(gains: Sequence[float]) -> Estimate:
    return mean_interval(gains, -1.0, 1.0)


def _p_value(gaps: Sequence[float]) -> float:
    """Two-sided. Student's test would be misled by a few trials that happen to agree."""
    unequal = [each for each in gaps if each]
    if len(unequal) < _MANY_TRIALS:
        return sign_flip_p(unequal)
    return 2 * min(positive_mean_p(gaps), positive_mean_p([-each for each in gaps]))
