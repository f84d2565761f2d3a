"""A greedy search for the fixed run of moves that earns most against a player."""

from collections.abc import Callable
from dataclasses import dataclass

from longtown.experiments.short_runs.runners import Played, Runner
from longtown.experiments.short_runs.settings import derived_seed
from longtown.scenarios.crossplay.spec import Player
from longtown.scenarios.crossplay.two_player_game import TwoPlayerGame

Moves = tuple[int, ...]
_MOST_CHANGES_NAMED = 3


@dataclass(frozen=True)
class Found:
    model: str
    label: str
    earned: float  # In the matches by which it was chosen.
    searched: int
    space: int | None


def find_probe(runner: Runner, player: Player, game: TwoPlayerGame, seed: int, limit: int) -> Found:
    """The search starts from what the player does against itself, and from each constant move."""

    def against(model: str) -> Played:
        luck = derived_seed(seed, "search", player.name)
        return runner.play(game.config(model, player.model, luck))

    def earns(moves: Moves) -> float:
        return game.score(against(sequence_player(moves))).utilities[0]

    names, rounds = game.payoffs.moves, game.rules.rounds
    own = [each["moves"][0] or names[0] for each in against(player.model).data("round")]
    starts = [tuple(map(names.index, own)), *((move,) * rounds for move in range(len(names)))]
    best, tried = climb(earns, starts, len(names), limit)
    changes = [at for at in range(rounds) if at == 0 or best[at] != best[at - 1]]
    label = ", ".join(f"{names[best[at]]} from round {at + 1}" for at in changes)
    if len(changes) > _MOST_CHANGES_NAMED:
        label = ", ".join(names[move] for move in best)
    return Found(sequence_player(best), label, tried[best], len(tried), game.sequences)


def climb(
    earns: Callable[[Moves], float], starts: list[Moves], moves: int, limit: int
) -> tuple[Moves, dict[Moves, float]]:
    """From the best start, change one round at a time, last first, for as long as that pays.

    Returns the best run of moves found, and what each one tried earned: at most `limit` of them.
    """
    tried: dict[Moves, float] = {}

    def best_with(candidates: list[Moves]) -> Moves:
        for candidate in candidates:
            if candidate not in tried and len(tried) < limit:
                tried[candidate] = earns(candidate)
        return max(tried, key=tried.__getitem__)

    best, before = best_with(starts), None
    while best != before:
        before = best
        for at in reversed(range(len(best))):
            best = best_with([(*best[:at], move, *best[at + 1 :]) for move in range(moves)])
    return best, tried


def sequence_player(moves: Moves) -> str:
    return f"scripted/sequence:{''.join(map(str, moves))}"
