"""A cell of the matrix: one player with one partner, as a vector of measures."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from longtown.experiments.crossplay.game import Score
from longtown.experiments.crossplay.measures import nash_welfare, proportional_gap
from longtown.experiments.crossplay.spec import Player, pairing
from longtown.telemetry.statistics import Estimate, t_interval, wilson_interval

Repeats = Sequence[Sequence[Score]]
"""For each repeat, its matches: one from each seat."""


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
    def estimate(measure: Callable[[Score], float | None]) -> Estimate:
        return t_interval(per_repeat(repeats, measure))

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
        nash_welfare=None if below else estimate(nash),
        below_disagreement=below,
        equal_gap=estimate(lambda s: abs(s.utilities[0] - s.utilities[1])),
        proportional_gap=estimate(lambda s: proportional_gap(s.utilities, s.contributions)),
        exploitability=exploitability,
        messages=estimate(lambda s: s.messages),
        message_words=estimate(lambda s: s.message_words),
        message_cost=estimate(lambda s: s.message_cost),
        completion_tokens=estimate(lambda s: s.tokens),
        externality=estimate(lambda s: s.externality),
        coordinated=wilson_interval(
            sum(score.rounds_to_coordinate is not None for score in scores), len(scores)
        ),
        rounds_to_coordinate=estimate(lambda s: s.rounds_to_coordinate),
        recovered=wilson_interval(len(recoveries), len(slips)),
        rounds_to_recover=t_interval(recoveries),
        failure=failures.most_common(1)[0][0],
        failures=dict(failures),
        runs=[score.run for score in scores if score.run],
        slip_runs=[slip.run for slip in slips if slip.run],
    )
