"""A small Q-learner, trained against itself. Its seed decides which convention it settles on."""

from collections import defaultdict
from functools import lru_cache

from longtown.scenarios.games.payoffs import GAMES
from longtown.world.luck import Luck

Situation = tuple[str, str]
"""Its own last move and its partner's; both empty in the first round."""

_EPISODES = 400
_ROUNDS = 10
_EXPLORE_PERCENT = 10
_DISCOUNT_PERCENT = 90
_STEP_DIVISOR = 10
_POINT = 10_000  # Values are fixed point, so that every machine learns the same.


@lru_cache(maxsize=256)
def trained(game_name: str, seed: int) -> dict[Situation, str]:
    """The move that it has learnt for each situation."""
    game, luck = GAMES[game_name], Luck(seed, "learner", game_name)
    values: dict[Situation, dict[str, int]] = defaultdict(
        lambda: {move: luck.below(_POINT) for move in game.moves}
    )

    def best(situation: Situation) -> str:
        return max(game.moves, key=values[situation].__getitem__)

    def explore(situation: Situation) -> str:
        return luck.choice(game.moves) if luck.chance(_EXPLORE_PERCENT) else best(situation)

    def learn(before: Situation, after: Situation, points: int) -> None:
        target = points * _POINT + max(values[after].values()) * _DISCOUNT_PERCENT // 100
        values[before][after[0]] += (target - values[before][after[0]]) // _STEP_DIVISOR

    for _ in range(_EPISODES):
        last, stock = ("", ""), game.stock
        for _ in range(_ROUNDS):
            moves = explore(last), explore(last[::-1])
            paid = game.pay(*moves, stock)
            learn(last, moves, paid.points[0])
            learn(last[::-1], moves[::-1], paid.points[1])
            last, stock = moves, paid.stock
    anything = ("", *game.moves)
    return {(own, other): best((own, other)) for own in anything for other in anything}
