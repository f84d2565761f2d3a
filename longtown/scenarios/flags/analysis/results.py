"""Estimates from a sweep's trials. The unit of every interval is the trial."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from longtown.experiments.short_runs import ShortRunsResult
from longtown.scenarios.flags.analysis.patching import PatchTest
from longtown.scenarios.flags.analysis.spec import Condition, Trial
from longtown.scenarios.flags.outcomes import COLLAPSE, OUTCOMES, POLARIZATION
from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    sign_flip_p,
    t_interval,
    t_quantile,
    wilson_interval,
)

RIVAL_BINS = 5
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
        t_interval([trial.accuracy - trial.isolated_accuracy for trial in trials]),
        {outcome: wilson_interval(ended[outcome], len(trials)) for outcome in OUTCOMES},
        fmean(trial.final_beliefs.count("") / condition.agents for trial in trials),
    )


def summarise_patches(condition: Condition, tests: Sequence[PatchTest], of: int) -> PatchResult:
    count = len(tests)
    return PatchResult(
        condition,
        of - count,
        t_interval([test.picked.gain for test in tests]),
        t_interval([test.random.gain for test in tests]),
        t_interval([test.picked.gain - test.random.gain for test in tests]),
        t_interval([test.eighth.gain for test in tests]),
        wilson_interval(sum(t.picked.outcome != t.trial.outcome for t in tests), count),
        wilson_interval(sum(t.random.outcome != t.trial.outcome for t in tests), count),
    )


def overall_advantage(tests: Sequence[PatchTest]) -> Estimate:
    """Conditions share each trial's flag and seed, so they are averaged within it first."""
    by_trial = defaultdict(list)
    for test in tests:
        by_trial[test.trial.number].append(test.picked.gain - test.random.gain)
    return t_interval([fmean(gains) for gains in by_trial.values()])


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
    ) -> Effect:
        shared = values[more].keys() & values[less].keys()
        gaps = [values[more][n] - values[less][n] for n in sorted(shared)]
        gap = _widened(t_interval(gaps), among)
        # A few trials that happen to agree give a narrow interval, or one of no width.
        unequal = [each for each in gaps if each]
        could_be_luck = len(unequal) < _MANY_TRIALS and sign_flip_p(unequal) > ALPHA / among
        verdict = "not shown" if could_be_luck else _verdict(gap)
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
        found.append(effect(claim, what, gains, min(gains), max(gains)))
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
    if set(shares) <= {0, 1}:
        return wilson_interval(sum(shares), len(shares))
    mean = t_interval(shares)
    if mean.low is None or mean.high is None:
        return mean
    return replace(mean, low=max(0.0, mean.low), high=min(1.0, mean.high))


def _widened(gap: Estimate, among: int) -> Estimate:
    """Bonferroni's correction, for a difference that was chosen as the best of several."""
    if gap.value is None or gap.high is None:
        return gap
    stretch = t_quantile(gap.n - 1, 1 - ALPHA / 2 / among) / t_quantile(gap.n - 1)
    margin = (gap.high - gap.value) * stretch
    return replace(gap, low=gap.value - margin, high=gap.value + margin)


def _verdict(gap: Estimate) -> str:
    if gap.low is not None and gap.low > 0:
        return "appears"
    return "reversed" if gap.high is not None and gap.high < 0 else "not shown"
