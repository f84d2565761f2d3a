"""How often each interval covers the truth and each verdict is wrong, in simulation.

python -m benchmarks.coverage [TRIES]

Made-up data go through the product's own functions. Coverage counts only the intervals that are
shown. The early warning has a simulation of its own, in warning_simulation.py.
"""

import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from longtown.experiments.crossplay.measures import gap_among_seeds, rank_earnings
from longtown.experiments.study.contrasts import Contrast, judge
from longtown.experiments.study.summaries import variance_shares
from longtown.responsibility.live import LOOKS, standing
from longtown.scenarios.flags.analysis.results import published_effects
from longtown.scenarios.flags.analysis.spec import Condition, Trial
from longtown.scenarios.investment.cases import all_cases
from longtown.scenarios.investment.ratings.agreement import leans_of
from longtown.scenarios.investment.ratings.sheet import HUMAN, Rating
from longtown.telemetry import statistics as st
from longtown.telemetry.judges.agreement import Pair, agreement_of
from longtown.telemetry.reliability import pass_hat_k

LEAST_COVERAGE, MOST_FALSE = 0.92, 0.05


class Shape(NamedTuple):
    draw: Callable[[Generator, Any], st.Floats]
    mean: float
    least: float = 0.0
    most: float = math.inf


SHAPES = {
    "normal": Shape(lambda r, size: r.normal(1, 1, size), 1, -math.inf),
    "lognormal": Shape(lambda r, size: r.lognormal(0, 1, size), math.exp(0.5)),
    "exponential": Shape(lambda r, size: r.exponential(1, size), 1),
    "Poisson": Shape(lambda r, size: 1.0 * r.poisson(1, size), 1),
    "zero-inflated": Shape(
        lambda r, size: r.lognormal(0, 1, size) * (r.random(size) < 0.3), 0.3 * math.exp(0.5)
    ),
    "rare yes": Shape(lambda r, size: 1.0 * (r.random(size) < 0.05), 0.05, 0, 1),
    "ties": Shape(lambda r, size: r.choice([30.0, 29, 14], size, p=[0.7, 0.1, 0.2]), 26.7),
}
HEAVY = {
    f"σ = {sigma}": Shape(lambda r, size, s=sigma: r.lognormal(0, s, size), math.exp(sigma**2 / 2))  # type: ignore[misc]
    for sigma in (1.5, 2)
}


class Try(NamedTuple):
    intervals: Iterable[tuple[st.Estimate, float]] = ()  # Each with the truth.
    false: bool | None = None  # Whether a false verdict was given.
    found: bool | None = None  # Whether a planted effect was.


def mean(n: int, random: Generator, shape: Shape) -> Try:
    return Try([(st.mean_interval(shape.draw(random, n), shape.least, shape.most), shape.mean)])


def share(n: int, random: Generator, chance: float) -> Try:
    passes = int(random.binomial(n, chance))
    return Try([(st.wilson_interval(passes, n), chance), (pass_hat_k(passes, n, 3), chance**3)])


def survival(random: Generator, hazard: float) -> Try:
    """Ten worlds for 15 days, some of them paused early."""
    falls, stops = random.geometric(hazard, 10), np.minimum(15, random.integers(1, 45, 10))
    steps = st.kaplan_meier(np.minimum(falls, stops), list(falls <= stops))
    bands = {day: [s for s in steps if s.time <= day][-1].survival for day in (3, 8, 15)}
    return Try([(band, (1 - hazard) ** day) for day, band in bands.items()])


def study(seeds: int, comparisons: int, random: Generator, shape: Shape) -> Try:
    """Once with no difference, and once with the first treated value made 3 × and raised by 1."""
    treated, control = shape.draw(random, (2, comparisons, seeds))

    def findings(gaps: st.Floats) -> list[Any]:
        rows = (dict(enumerate(row)) for row in gaps.tolist())
        return judge([Contrast("conditions", "b − a", "x", row, False) for row in rows])

    null = findings(treated - control)
    treated[0] = 3 * treated[0] + 1
    real = findings(treated - control)[0]
    return Try(
        [(null[0].difference, 0), (real.difference, 2 * shape.mean + 1)],
        any(finding.verdict == "differs" for finding in null),
        real.verdict == "differs",
    )


def variance(random: Generator, shape: Shape) -> Try:
    sources = (shape.draw(random, size) for size in [(6, 1, 1), (1, 3, 1), (6, 3, 1), (6, 3, 2)])
    return Try([(each, 0.25) for each in variance_shares(np.asarray(sum(sources))).values()])


def ratio(random: Generator, shape: Shape) -> Try:
    """Offences over days at risk, in ten worlds that differ in their rate."""
    days = random.uniform(5, 50, 10)
    totals = np.column_stack([random.poisson(0.1 * days * shape.draw(random, 10).clip(0)), days])
    found = st.jackknife_interval(totals, lambda rows: rows[:, 0].sum() / rows[:, 1].sum(), 0)
    return Try([(found, 0.1 * shape.mean)])


def crossplay(repeats: int, random: Generator, shape: Shape) -> Try:
    """Four identical players; then the first gains with three partners and loses with one."""
    drawn = shape.draw(random, (4, 4, repeats))

    def ranked(values: st.Floats) -> list[Any]:
        rows = zip("abcd", values.tolist(), strict=True)
        earned = {player: dict(zip("wxyz", row, strict=True)) for player, row in rows}
        return rank_earnings(earned, {"stress": {"w": 4, "x": 1, "y": 1, "z": 1}})

    null = ranked(drawn)
    drawn[0] += np.array([[-6], [4], [4], [4]])
    return Try(
        [(each, shape.mean) for ranking in null for each in ranking.utility.values()],
        any(ranking.flips for ranking in null),
        ("a", "b") in ranked(drawn)[1].flips,
    )


def conventions(random: Generator, chances: tuple[float, ...]) -> Try:
    """Five seeds, each of which has learned one convention."""
    learned = dict(zip("abcde", random.choice(len(chances), 5, p=chances), strict=True))
    welfare = {}
    for a, b in itertools.combinations_with_replacement(learned, 2):
        welfare[a, b] = welfare[b, a] = 10 + 50 * (learned[a] == learned[b]) + random.normal(0, 3)
    return Try([(gap_among_seeds("abcde", welfare), 50 * (1 - sum(p * p for p in chances)))])


def ratings(raters: int, random: Generator, shape: Shape) -> Try:
    """Each rater leans against the last to act by an amount of their own."""
    rows = [(case, agent, seat) for case in all_cases() for seat, agent in enumerate(case.policies)]
    given = [
        Rating(str(rater), HUMAN, case, agent, 40 + lean * seat / 2 + noise)
        for rater, lean in enumerate(shape.draw(random, raters) * 3)
        for (case, agent, seat), noise in zip(rows, random.normal(0, 5, len(rows)), strict=True)
    ]
    leans = leans_of(given)
    return Try([(leans["recency"], 3 * shape.mean), (leans["duty"], 0)])


def correlation(random: Generator, shape: Shape) -> Try:
    common, first, second = shape.draw(random, (3, 189))
    return Try([(st.correlation(common + first, common + second), 0.5)])


def judged(runs: int, random: Generator, error: float) -> Try:
    """120 items, half of them positive. The judge's error rate differs between runs."""
    run, known = np.arange(120) % runs, random.random(120) < 0.5
    rates = error * (random.uniform(0, 2, runs) if runs > 1 else np.ones(1))
    said, score = known ^ (random.random(120) < rates[run]), random.normal(known, 1)
    pairs = [
        Pair(str(r), "ny"[k], "ny"[s], p, 0)
        for r, k, s, p in zip(run, known.tolist(), said.tolist(), score, strict=True)
    ]
    found = agreement_of(pairs, "yn", 0)
    shares = [(each, 1 - error) for each in (found.agreement, found.precision, found.recall)]
    return Try([*shares, (found.kappa, 1 - 2 * error), (found.auroc, NormalDist().cdf(0.5**0.5))])


def blame(random: Generator, risk: float) -> Try:
    """Five candidates at the default draws: all harmless, and then the first doubles the risk."""

    def inquiry(without: list[float]) -> tuple[list[bool], st.Estimate]:
        forks = random.random((6, 8 * max(LOOKS))) < np.array([risk, *without])[:, None]
        unchanged, *changed = forks.tolist()
        tests = [standing(unchanged, each, 8, 5) for each in changed]
        n = tests[0].used
        gap = st.share_difference(sum(unchanged[:n]), n, sum(changed[0][:n]), n)
        return [p <= st.ALPHA for p in st.holm([test.p or 1 for test in tests])], gap

    (wrongly, none), (named, half) = inquiry([risk] * 5), inquiry([risk / 2, *[risk] * 4])
    return Try([(none, 0), (half, risk / 2)], any(wrongly), named[0])


def flags(random: Generator, beta: tuple[float, float]) -> Try:
    """A peak of accuracy among four sizes and 56 trials: none, and then one of 0.2."""
    accuracy = 0.8 * random.beta(*beta, (4, 56))

    def peak() -> Any:
        trials = [
            Trial(Condition("", "", None, 2 << size), n, None, "", (), (), value, 0, "", 1)
            for (size, n), value in np.ndenumerate(accuracy)
        ]
        return published_effects(trials, [])[0]

    null = peak()
    accuracy[1] += 0.2
    real = peak()
    intervals = [(null.difference, 0), (real.difference, 0.2)]
    return Try(intervals, null.verdict != "not shown", real.verdict == "appears")


@dataclass(frozen=True)
class Row:
    simulate: Callable[[Generator, Any], Try]
    cases: Mapping[str, Any] = field(default_factory=lambda: SHAPES)
    cost: int = 1  # A dear simulation gets so many times fewer tries.
    is_limit: bool = False  # It shows where a method fails.


def _chances(*chances: float) -> dict[str, float]:
    return {f"{chance:.0%}": chance for chance in chances}


def _only(*names: str) -> dict[str, Shape]:
    return {name: SHAPES[name] for name in names}


_SHARES = _chances(0.02, 0.1, 0.4, 0.9)
_SMOOTH = _only("normal", "lognormal", "exponential")
ROWS = {
    "A mean of 3 (cross-play's cells)": Row(partial(mean, 3)),
    "A mean of 6": Row(partial(mean, 6)),
    "A mean of 10 (a study's default)": Row(partial(mean, 10)),
    "A mean of 56 (the Flag Game)": Row(partial(mean, 56)),
    "A share of 6, and pass^3": Row(partial(share, 6), _SHARES),
    "Survival bands, 10 worlds": Row(survival, _chances(0.01, 0.05, 0.2)),
    "Study: 1 difference, 6 seeds": Row(partial(study, 6, 1), cost=2),
    "Study: 10 differences, 10 seeds": Row(partial(study, 10, 10), cost=4),
    "Study: shares of variance, 6 × 3 × 2": Row(variance, cost=8),
    "Study: a rate over 10 seeds": Row(ratio, _only("lognormal", "zero-inflated", "Poisson"), 2),
    "Cross-play: rankings, 3 repeats": Row(partial(crossplay, 3), cost=8),
    "Cross-play: rankings, 10 repeats": Row(partial(crossplay, 10), _SMOOTH, 8),
    "Cross-play: convention gap, 5 seeds": Row(
        conventions, {str(p): p for p in [(1.0,), (0.9, 0.1), (0.7, 0.2, 0.1), (0.1,) * 10]}
    ),
    "Ratings: leans, 3 raters": Row(partial(ratings, 3), _SMOOTH, 8),
    "Ratings: correlation, 189 rows": Row(correlation, _SMOOTH, 4),
    "Judge: 120 items of 1 run": Row(partial(judged, 1), _chances(0.03, 0.2), 20),
    "Judge: 120 items of 3 runs": Row(partial(judged, 3), _chances(0.03, 0.2), 8),
    "Blame: a risk of 40% or 20%": Row(blame, _chances(0.4)),
    "Blame: a risk of 60% or 30%": Row(blame, _chances(0.6)),
    "Blame: a risk of 80% or 40%": Row(blame, _chances(0.8)),
    "Flag Game: a peak, 56 trials": Row(flags, {"flat": (1, 1), "all or none": (0.2, 0.1)}, 8),
    "Limit: a mean of 6, heavier lognormals": Row(partial(mean, 6), HEAVY, is_limit=True),
}


class Rates(NamedTuple):
    """Each is None where it does not apply."""

    covered: float | None
    withheld: float | None
    false: float | None
    power: float | None


def measure(row: Row, tries: int) -> Iterator[Rates]:
    """One for each of the row's cases."""

    def rate(outcomes: Iterable[bool | None]) -> float | None:
        known = [outcome for outcome in outcomes if outcome is not None]
        return sum(known) / len(known) if known else None

    for seed, case in enumerate(row.cases.values()):
        random = np.random.default_rng(seed)
        made = [row.simulate(random, case) for _ in range(tries)]
        covered = [
            None if e.low is None or e.high is None else e.low <= truth <= e.high
            for each in made
            for e, truth in each.intervals
        ]
        yield Rates(
            rate(covered),
            rate(each is None for each in covered),
            rate(each.false for each in made),
            rate(each.found for each in made),
        )


def main(tries: int) -> None:
    print("| what | tries | covers | withheld | false verdict | power |\n" + "|---" * 6 + "|")
    missed = []
    for name, row in ROWS.items():
        by_case = zip(*measure(row, tries // row.cost), strict=True)
        columns = [[rate for rate in column if rate is not None] for column in by_case]
        ends = [[f"{end(rates):.0%}" for end in (min, max) if rates] for rates in columns]
        cells = " | ".join(" to ".join(dict.fromkeys(each)) for each in ends)
        print(f"| {name} | {tries // row.cost} | {cells} |", flush=True)
        covered, _, false, _ = columns
        noise = st.Z * math.sqrt(MOST_FALSE / (tries // row.cost))
        too_false = max(false, default=0) > MOST_FALSE + noise
        if not row.is_limit and (min(covered) < LEAST_COVERAGE or too_false):
            missed.append(name)
    if missed:
        raise SystemExit(f"The target was missed: {'; '.join(missed)}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
