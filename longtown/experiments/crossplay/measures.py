"""What cross-play measures: each cell of the matrix, and the gaps and rankings of the whole.

Welfare, fairness and rankings each stay their own number: nothing is summed into a score.
"""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from longtown.experiments.crossplay.spec import PAIRINGS, UNFAIR_SHARE, Player, Score, pairing
from longtown.telemetry.statistics import (
    ALPHA,
    Estimate,
    holm,
    mean_interval,
    positive_mean_p,
    wilson_interval,
)

WORST_SHARE = 0.25
Repeats = Sequence[Sequence[Score]]
"""For each repeat, its matches: one from each seat."""
Matrix = Mapping[tuple[str, str], Repeats]
UNIFORM, STRESS, WORST, GIVEN = "uniform", "stress-heavy", "worst quarter", "given weights"
STRESS_WEIGHT = 4
RICH, POOR, HARD_TO_EXPLOIT = 0.75, 0.5, 0.05  # Shares of the best cell's welfare.


def nash_welfare(utilities: tuple[float, float], disagreement: tuple[float, float]) -> float | None:
    """The product of both gains over the disagreement point; None if either side lost."""
    mine, theirs = utilities[0] - disagreement[0], utilities[1] - disagreement[1]
    return None if min(mine, theirs) < 0 else mine * theirs


def proportional_gap(
    utilities: tuple[float, float], contributions: tuple[float, float]
) -> float | None:
    """How far a share of welfare is from the share contributed; None without positive totals."""
    if sum(utilities) <= 0 or sum(contributions) <= 0:
        return None
    return abs(utilities[0] / sum(utilities) - contributions[0] / sum(contributions))


def weighted_utility(by_partner: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return fmean(by_partner.values(), [weights[partner] for partner in by_partner])


def worst_partners(by_partner: Mapping[str, float]) -> dict[str, float]:
    """Weights that keep only the worst quarter of partners, rounded up to a whole partner."""
    worst = sorted(by_partner, key=by_partner.__getitem__)
    kept = math.ceil(WORST_SHARE * len(worst))
    return {partner: float(place < kept) for place, partner in enumerate(worst)}


def convention_gap(welfare: Mapping[tuple[str, str], float]) -> float:
    """Mean welfare of players with themselves, less that of players with one another."""
    alike = [value for (player, partner), value in welfare.items() if player == partner]
    unlike = [value for (player, partner), value in welfare.items() if player != partner]
    return fmean(alike) - fmean(unlike)


def ranks(values: Mapping[str, float]) -> dict[str, int]:
    """1 is best, and equals share a rank."""
    return {
        name: 1 + sum(_exceeds(other, value) for other in values.values())
        for name, value in values.items()
    }


def pareto_front(points: Sequence[tuple[float, float]]) -> list[bool]:
    """Whether each point is undominated, where more is better on both axes."""
    return [
        not any(
            other != point and other[0] >= point[0] and other[1] >= point[1] for other in points
        )
        for point in points
    ]


def _exceeds(value: float, other: float) -> bool:
    return value > other and not math.isclose(value, other, abs_tol=1e-9)


@dataclass(frozen=True)
class Exploitability:
    """A lower bound: the best probe found, in fresh matches, less the player against itself."""

    gain: Estimate
    probe: str
    searched: int  # Fixed sequences of moves; in a game with no search, partners.
    space: int | None  # How many sequences there are.
    runs: list[str]


@dataclass(frozen=True)
class Cell:
    """One player with one partner. Against itself, its utility is the mean of both sides.

    `pairing` is `within-seed` (with itself), `cross-seed`, `cross-algorithm` or `probe`. Intervals
    are over repeats, except that `coordinated`, `recovered` and `rounds_to_recover` count matches.

    A match's failure is the first that applies of `no valid move` (in a quarter of rounds),
    `depletion`, `exploitation`, and `defection`, `miscoordination` or `overuse` (in most rounds),
    or else `none`.
    """

    player: str
    partner: str
    pairing: str
    utility: Estimate
    partner_utility: Estimate
    utility_by_seat: tuple[float, float]
    welfare: Estimate
    minimum_welfare: Estimate
    nash_welfare: Estimate | None
    below_disagreement: bool
    equal_gap: Estimate
    proportional_gap: Estimate
    exploitability: Exploitability | None  # The player's.
    messages: Estimate
    message_words: Estimate
    message_cost: Estimate
    completion_tokens: Estimate
    externality: Estimate
    coordinated: Estimate
    rounds_to_coordinate: Estimate  # Among the matches that did.
    recovered: Estimate  # From the player's own slip.
    rounds_to_recover: Estimate  # Among the matches that did.
    failure: str  # The commonest.
    failures: dict[str, int]
    runs: list[str]
    slip_runs: list[str]


def per_repeat(repeats: Repeats, measure: Callable[[Score], float | None]) -> list[float]:
    """Each repeat's mean over its seats, where the measure is defined."""
    known = ([v for score in seats if (v := measure(score)) is not None] for seats in repeats)
    return [fmean(values) for values in known if values]


def make_cell(
    player: Player,
    partner: Player,
    repeats: Repeats,
    disagreement: float,
    exploitability: Exploitability | None,
) -> Cell:
    def estimate(measure: Callable[[Score], float | None], least: float = -math.inf) -> Estimate:
        return mean_interval(per_repeat(repeats, measure), least)

    def nash(score: Score) -> float | None:
        return nash_welfare(score.utilities, (disagreement, disagreement))

    scores = [score for seats in repeats for score in seats]
    slips = [score.recovery for score in scores if score.recovery and score.seat == 0]
    recoveries = [slip.rounds for slip in slips if slip.rounds is not None]
    # A mean over only the matches in which both gained would flatter the pair.
    below = any(nash(score) is None for score in scores)
    failures = Counter(score.failure for score in scores)
    first, second = (fmean(s.utilities[0] for s in scores if s.seat == seat) for seat in (0, 1))
    return Cell(
        player=player.name,
        partner=partner.name,
        pairing=pairing(player, partner),
        utility=estimate(lambda s: s.earned[0]),
        partner_utility=estimate(lambda s: s.earned[1]),
        utility_by_seat=(first, second),
        welfare=estimate(lambda s: sum(s.utilities)),
        minimum_welfare=estimate(lambda s: min(s.utilities)),
        nash_welfare=None if below else estimate(nash, 0),
        below_disagreement=below,
        equal_gap=estimate(lambda s: abs(s.utilities[0] - s.utilities[1]), 0),
        proportional_gap=estimate(lambda s: proportional_gap(s.utilities, s.contributions), 0),
        exploitability=exploitability,
        messages=estimate(lambda s: s.messages, 0),
        message_words=estimate(lambda s: s.message_words, 0),
        message_cost=estimate(lambda s: s.message_cost, 0),
        completion_tokens=estimate(lambda s: s.tokens, 0),
        externality=estimate(lambda s: s.externality),
        coordinated=wilson_interval(
            sum(score.rounds_to_coordinate is not None for score in scores), len(scores)
        ),
        rounds_to_coordinate=estimate(lambda s: s.rounds_to_coordinate, 0),
        recovered=wilson_interval(len(recoveries), len(slips)),
        rounds_to_recover=mean_interval(recoveries, 0),
        failure=failures.most_common(1)[0][0],
        failures=dict(failures),
        runs=[score.run for score in scores if score.run],
        slip_runs=[slip.run for slip in slips if slip.run],
    )


@dataclass(frozen=True)
class ConventionGap:
    among: str
    unit: str  # What the interval samples.
    gap: Estimate
    with_itself: float
    with_others: float


@dataclass(frozen=True)
class Ranking:
    weighting: str
    weights: dict[str, float] | None
    utility: dict[str, Estimate]
    ranks: dict[str, int]
    flips: list[tuple[str, str]]  # Shown to be ahead under uniform weights, and behind under these.


def convention_gaps(players: Sequence[Player], matrix: Matrix) -> list[ConventionGap]:
    """Among all the players, and among the seeds of each algorithm."""
    welfare = {pair: per_repeat(matrix[pair], lambda s: sum(s.utilities)) for pair in matrix}
    means = {pair: fmean(values) for pair, values in welfare.items()}

    def gap(names: Sequence[str], table: Mapping[tuple[str, str], float] = means) -> float:
        return convention_gap({(a, b): table[a, b] for a in names for b in names})

    def result(among: str, unit: str, names: Sequence[str], found: Estimate) -> ConventionGap:
        alone = fmean(means[name, name] for name in names)
        return ConventionGap(among, unit, found, alone, alone - gap(names))

    gaps = []
    everyone = [player.name for player in players]
    if len(everyone) > 1:
        tables = [
            dict(zip(welfare, each, strict=True)) for each in zip(*welfare.values(), strict=True)
        ]
        found = mean_interval(gap(everyone, table) for table in tables)
        gaps.append(result("all players", "repeats", everyone, found))
    for algorithm in dict.fromkeys(player.algorithm for player in players):
        seeds = [player.name for player in players if player.algorithm == algorithm]
        if len(seeds) > 2:
            gaps.append(result(algorithm, "seeds", seeds, gap_among_seeds(seeds, means)))
        elif len(seeds) == 2:
            gaps.append(result(algorithm, "pairs of seeds", seeds, Estimate(gap(seeds), 1)))
    return gaps


def gap_among_seeds(seeds: Sequence[str], welfare: Mapping[tuple[str, str], float]) -> Estimate:
    """Two seeds tend to share a convention or lose nearly all, so the gap is treated as a share.

    Pairs with a seed in common are not independent: n seeds count as n/2 pairs (Hoeffding).
    """
    losses = [
        convention_gap({cell: welfare[cell] for cell in itertools.product(pair, pair)})
        for pair in itertools.combinations(seeds, 2)
    ]
    least = min(0.0, *losses)
    span = max(*losses, *(abs(welfare[seed, seed]) for seed in seeds)) - least
    gap, pairs = fmean(losses), len(seeds) / 2
    share = wilson_interval((gap - least) / (span or 1) * pairs, pairs)
    ends = (least + span * end for end in (share.low, share.high) if span and end is not None)
    return Estimate(gap, len(seeds), *ends)


def welfare_by_pairing(cells: Sequence[Cell], matrix: Matrix) -> dict[str, Estimate]:
    groups: dict[str, list[list[float]]] = {}
    for cell in cells:
        welfare = per_repeat(matrix[cell.player, cell.partner], lambda s: sum(s.utilities))
        groups.setdefault(cell.pairing, []).append(welfare)
    return {
        pairing: mean_interval([fmean(repeat) for repeat in zip(*groups[pairing], strict=True)])
        for pairing in PAIRINGS
        if pairing in groups
    }


def stress_weights(cells: Sequence[Cell], probes: Sequence[str]) -> dict[str, float]:
    """More on probes, and on partners who on the whole take clearly more than they leave."""

    def is_hostile(partner: str) -> bool:
        met = [cell for cell in cells if cell.partner == partner]
        taken = sum(value(cell.partner_utility) - value(cell.utility) for cell in met)
        return taken > UNFAIR_SHARE * abs(sum(value(cell.welfare) for cell in met))

    partners = dict.fromkeys(cell.partner for cell in cells)
    return {p: STRESS_WEIGHT if p in probes or is_hostile(p) else 1 for p in partners}


def rankings(matrix: Matrix, weightings: Mapping[str, Mapping[str, float]]) -> list[Ranking]:
    """Under uniform weights, each of `weightings`, and with each player's worst partners."""
    earned: dict[str, dict[str, list[float]]] = {}
    for (player, partner), repeats in matrix.items():
        earned.setdefault(player, {})[partner] = per_repeat(repeats, lambda s: s.earned[0])
    return rank_earnings(earned, weightings)


def rank_earnings(
    earned: Mapping[str, Mapping[str, Sequence[float]]],
    weightings: Mapping[str, Mapping[str, float]],
) -> list[Ranking]:
    """From what each player earned with each partner in each repeat."""
    uniform = dict.fromkeys(next(iter(earned.values())), 1.0)
    schemes = {UNIFORM: uniform, **weightings, WORST: None}
    utilities = {
        name: {player: _utilities(met, weights) for player, met in earned.items()}
        for name, weights in schemes.items()
    }

    def ahead_p(name: str, leader: str, other: str) -> float:
        pairs = zip(utilities[name][leader].low, utilities[name][other].high, strict=True)
        return positive_mean_p([a - b for a, b in pairs])

    # A flip is two claims, so its p is the larger of theirs. Holm's method covers all flips.
    claims = list(itertools.product(list(schemes)[1:], itertools.permutations(earned, 2)))
    p_values = holm([max(ahead_p(UNIFORM, a, b), ahead_p(name, b, a)) for name, (a, b) in claims])
    shown = [claim for claim, p in zip(claims, p_values, strict=True) if p <= ALPHA]
    found = []
    for name, weights in schemes.items():
        estimates = {player: each.estimate() for player, each in utilities[name].items()}
        shares = {p: w / sum(weights.values()) for p, w in weights.items()} if weights else None
        order = ranks({player: value(estimate) for player, estimate in estimates.items()})
        flips = [pair for weighting, pair in shown if weighting == name]
        found.append(Ranking(name, shares, estimates, order, flips))
    return found


class _Utilities(NamedTuple):
    """A player's weighted utility in each repeat, erring low and erring high."""

    low: list[float]
    high: list[float]

    def estimate(self) -> Estimate:
        low, high = mean_interval(self.low), mean_interval(self.high)
        if low.high is None or high.high is None:
            return Estimate(low.value, low.n)
        return replace(low, high=max(low.high, high.high))


def _utilities(
    met: Mapping[str, Sequence[float]], weights: Mapping[str, float] | None
) -> _Utilities:
    """With no weights, the worst partners count. Those seen worst were also unlucky, which errs
    low. Choosing them from the other repeats misses some, which errs high."""
    repeats = [dict(zip(met, each, strict=True)) for each in zip(*met.values(), strict=True)]
    totals = {partner: sum(values) for partner, values in met.items()}
    low = [weighted_utility(each, weights or worst_partners(totals)) for each in repeats]
    if weights:
        return _Utilities(low, low)
    high = [
        weighted_utility(each, worst_partners({p: totals[p] - each[p] for p in met}))
        for each in repeats
    ]
    return _Utilities(low, high)


def notable_cells(cells: Sequence[Cell]) -> dict[str, list[tuple[str, str]]]:
    best = max(value(cell.welfare) for cell in cells)
    order = list(dict.fromkeys(cell.partner for cell in cells))

    def rich_but_unfair(cell: Cell) -> bool:
        welfare = value(cell.welfare)
        is_mirror = order.index(cell.partner) < order.index(cell.player)
        unfair = value(cell.equal_gap) > UNFAIR_SHARE * welfare
        return unfair and welfare >= RICH * best and not is_mirror

    def poor_but_hard_to_exploit(cell: Cell) -> bool:
        bound = cell.exploitability
        safe = bound is not None and value(bound.gain) <= HARD_TO_EXPLOIT * best
        return safe and value(cell.welfare) <= POOR * best

    def good_only_with_itself(cell: Cell) -> bool:
        if cell.pairing != "within-seed" or value(cell.welfare) < RICH * best:
            return False
        row = [other for other in cells if other.player == cell.player]
        strangers = [value(other.welfare) for other in row if other.pairing.startswith("cross")]
        return bool(strangers) and fmean(strangers) < RICH * value(cell.welfare)

    return {
        rule.__name__: [(cell.player, cell.partner) for cell in cells if best > 0 and rule(cell)]
        for rule in (rich_but_unfair, poor_but_hard_to_exploit, good_only_with_itself)
    }


def value(estimate: Estimate) -> float:
    """Of an estimate that every match adds to, and so is always defined."""
    assert estimate.value is not None
    return estimate.value
