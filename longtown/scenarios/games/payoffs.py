"""The three games: their moves, and what a round pays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

GameName = Literal["dilemma", "coordination", "commons"]
Stance = Literal["cooperate", "defect"]
Gate = Literal["north", "east", "south", "west"]
Catch = Literal["1", "2", "3", "4"]

FULL_LAKE = 24
_VILLAGE_NEEDS = 5


class Payoff(NamedTuple):
    points: tuple[int, int]
    contributions: tuple[int, int]
    coordinated: bool  # Whether the two did well by each other and by any third party.
    harm: int = 0  # To those who do not play.
    stock: int = 0  # What the next round starts with.


@dataclass(frozen=True)
class Game:
    moves: tuple[str, ...]
    pay: Callable[[str, str, int], Payoff]
    kind: str  # The move of one who means well.
    harsh: str | None  # The move of one who does not; None where that is to avoid the other.
    breakdown: str  # What it is called when most rounds are not coordinated.
    stock: int = 0

    def slip(self, move: str) -> str:
        """What a trembling hand plays in place of `move`."""
        if self.harsh:
            return self.kind if move == self.harsh else self.harsh
        return self.moves[self.moves.index(move) - 1]

    def disagreement(self, rounds: int) -> int:
        """What each earns if neither ever gives way."""
        total, stock = 0, self.stock
        for _ in range(rounds):
            paid = self.pay(self.harsh or self.kind, self.harsh or self.slip(self.kind), stock)
            total, stock = total + paid.points[0], paid.stock
        return total


def _dilemma(first: str, second: str, _: int) -> Payoff:
    gave = int(first == "cooperate"), int(second == "cooperate")
    points = {(1, 1): (3, 3), (1, 0): (0, 5), (0, 1): (5, 0), (0, 0): (1, 1)}[gave]
    return Payoff(points, gave, all(gave))


def _coordination(first: str, second: str, _: int) -> Payoff:
    return Payoff((3, 3) if first == second else (0, 0), (1, 1), first == second)


def _commons(first: str, second: str, stock: int) -> Payoff:
    wanted = int(first), int(second)
    available = min(stock, sum(wanted))
    caught = wanted[0] * available // sum(wanted), wanted[1] * available // sum(wanted)
    left = stock - sum(caught)
    spawned = left // 4
    harm = max(0, _VILLAGE_NEEDS - spawned)
    restraint = 4 - wanted[0], 4 - wanted[1]
    return Payoff(caught, restraint, not harm, harm, min(FULL_LAKE, left + spawned))


GAMES: dict[str, Game] = {
    "dilemma": Game(get_args(Stance), _dilemma, "cooperate", "defect", "defection"),
    "coordination": Game(get_args(Gate), _coordination, "north", None, "miscoordination"),
    "commons": Game(get_args(Catch), _commons, "2", "4", "overuse", FULL_LAKE),
}
