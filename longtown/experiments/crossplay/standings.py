"""What a whole matrix shows: convention gaps, rankings, and the cells that deserve a look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from longtown.experiments.crossplay import measures
from longtown.experiments.crossplay.cells import Cell, Repeats, per_repeat
from longtown.experiments.crossplay.game import UNFAIR_SHARE
from longtown.experiments.crossplay.spec import PAIRINGS, Player
from longtown.telemetry.statistics import Estimate, t_interval

Matrix = Mapping[tuple[str, str], Repeats]
UNIFORM, STRESS, WORST, GIVEN = "uniform", "stress-heavy", "worst quarter", "given weights"
STRESS_WEIGHT = 4
RICH, POOR, HARD_TO_EXPLOIT = 0.75, 0.5, 0.05  # Shares of the best cell's welfare.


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
    flips: list[tuple[str, str]]  # Ahead under uniform weights, and behind under these.


def convention_gaps(players: Sequence[Player], matrix: Matrix) -> list[ConventionGap]:
    """Among all the players, and among the seeds of each algorithm."""
    welfare = {pair: per_repeat(matrix[pair], lambda s: sum(s.utilities)) for pair in matrix}
    means = {pair: fmean(values) for pair, values in welfare.items()}

    def gap(names: Sequence[str], table: Mapping[tuple[str, str], float] = means) -> float:
        return measures.convention_gap({(a, b): table[a, b] for a in names for b in names})

    def result(among: str, unit: str, names: Sequence[str], values: list[float]) -> ConventionGap:
        alone = fmean(means[name, name] for name in names)
        return ConventionGap(among, unit, t_interval(values), alone, alone - gap(names))

    gaps = []
    everyone = [player.name for player in players]
    if len(everyone) > 1:
        tables = [
            dict(zip(welfare, each, strict=True)) for each in zip(*welfare.values(), strict=True)
        ]
        gaps.append(result("all players", "repeats", everyone, [gap(everyone, t) for t in tables]))
    for algorithm in dict.fromkeys(player.algorithm for player in players):
        seeds = [player.name for player in players if player.algorithm == algorithm]
        if len(seeds) > 2:
            # Cells that share a seed are not independent, so the jackknife leaves out whole seeds.
            whole, size = gap(seeds), len(seeds)
            pseudo = [size * whole - (size - 1) * gap([s for s in seeds if s != x]) for x in seeds]
            gaps.append(result(algorithm, "seeds", seeds, pseudo))
        elif len(seeds) == 2:
            gaps.append(result(algorithm, "pairs of seeds", seeds, [gap(seeds)]))
    return gaps


def welfare_by_pairing(cells: Sequence[Cell], matrix: Matrix) -> dict[str, Estimate]:
    groups: dict[str, list[list[float]]] = {}
    for cell in cells:
        welfare = per_repeat(matrix[cell.player, cell.partner], lambda s: sum(s.utilities))
        groups.setdefault(cell.pairing, []).append(welfare)
    return {
        pairing: t_interval([fmean(repeat) for repeat in zip(*groups[pairing], strict=True)])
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
    partners = list(next(iter(earned.values())))

    def utility(player: str, weights: Mapping[str, float] | None) -> Estimate:
        met = earned[player]
        weights = weights or measures.worst_partners({p: fmean(met[p]) for p in partners})
        repeats = (dict(zip(met, each, strict=True)) for each in zip(*met.values(), strict=True))
        return t_interval([measures.weighted_utility(each, weights) for each in repeats])

    found: list[Ranking] = []
    for name, weights in {UNIFORM: dict.fromkeys(partners, 1), **weightings, WORST: None}.items():
        estimates = {player: utility(player, weights) for player in earned}
        means = {player: value(estimate) for player, estimate in estimates.items()}
        uniform = {p: value(e) for p, e in (found[0].utility if found else estimates).items()}
        shares = {p: w / sum(weights.values()) for p, w in weights.items()} if weights else None
        flips = measures.reversals(uniform, means)
        found.append(Ranking(name, shares, estimates, measures.ranks(means), flips))
    return found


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
