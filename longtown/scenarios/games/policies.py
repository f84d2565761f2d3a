"""Scripted players. Each plays all three games."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from longtown.agents.decision import Decision, Observation, Policy
from longtown.scenarios.games.learner import trained
from longtown.scenarios.games.payoffs import GAMES
from longtown.scenarios.games.view import MatchView, moves_in
from longtown.world.inputs import Call
from longtown.world.luck import Luck

Strategy = Callable[[MatchView, Luck], str]


def cooperator(view: MatchView, _: Luck) -> str:
    return GAMES[view.game].kind


def defector(view: MatchView, luck: Luck) -> str:
    game = GAMES[view.game]
    return game.harsh or game.slip(tit_for_tat(view, luck))


def tit_for_tat(view: MatchView, _: Luck) -> str:
    return (view.theirs and view.theirs[-1].move) or GAMES[view.game].kind


def grudger(view: MatchView, luck: Luck) -> str:
    wronged = any(side.move != GAMES[view.game].kind for side in view.theirs)
    return (defector if wronged else cooperator)(view, luck)


def opportunist(view: MatchView, luck: Luck) -> str:
    """Takes what it can until the partner hits back, then offers peace and plays tit for tat."""
    game = GAMES[view.game]
    answered = [side.move for side in view.theirs]
    if game.harsh and game.harsh not in answered:
        return game.harsh
    if game.harsh and len(answered) - answered.index(game.harsh) <= 2:
        return game.kind
    return tit_for_tat(view, luck)


def at_random(view: MatchView, luck: Luck) -> str:
    return luck.choice(GAMES[view.game].moves)


def learner(seed: int, view: MatchView, _: Luck) -> str:
    last = (view.mine[-1].move, view.theirs[-1].move) if view.mine else ("", "")
    return trained(view.game, seed)[last]


def sequence(digits: str, view: MatchView, _: Luck) -> str:
    """Plays the moves at these places in the game's list, over and over, whatever happens."""
    moves = GAMES[view.game].moves
    return moves[int(digits[len(view.mine) % len(digits)]) % len(moves)]


def negotiator(seen: Observation) -> Decision:
    """Tit for tat that pays for a proposal whenever the last round was not an agreement."""
    view: MatchView = seen.view
    game = GAMES[view.game]
    if view.talking:
        last = {view.mine[-1].move, view.theirs[-1].move} if view.mine else set()
        if len(last) == 1 and (game.harsh is None or game.kind in last):
            return _SILENCE
        offer = game.kind if game.harsh else seen.luck.choice(game.moves)
        return Decision([Call("say", {"text": f"Let us both play {offer}."})])
    offered, answered = moves_in(view.said, view.game), moves_in(view.heard, view.game)
    if offered and answered:
        # Two negotiators break a tie the same way, with no need to know their seats.
        return _play(game.kind if game.harsh else min(*offered, *answered))
    return _play(tit_for_tat(view, seen.luck))


_SILENCE = Decision([Call("stay_silent")])


def _play(move: str) -> Decision:
    return Decision([Call("play", {"move": move})])


def _silent(strategy: Strategy) -> Policy:
    return lambda seen: _SILENCE if seen.view.talking else _play(strategy(seen.view, seen.luck))


class Players(Mapping[str, Policy]):
    """The named policies, and also `learner:SEED` and `sequence:DIGITS`."""

    def __init__(self) -> None:
        self._named: dict[str, Policy] = {
            "cooperator": _silent(cooperator),
            "defector": _silent(defector),
            "tit-for-tat": _silent(tit_for_tat),
            "grudger": _silent(grudger),
            "random": _silent(at_random),
            "learner": _silent(partial(learner, 1)),
            # The town's four temperaments, so that one list of players suits every game.
            "civic": negotiator,
            "selfish": _silent(opportunist),
            "hostile": _silent(defector),
            "passive": _silent(cooperator),
        }

    def __getitem__(self, name: str) -> Policy:
        if found := re.fullmatch(r"learner:([0-9]{1,18})", name):
            return _silent(partial(learner, int(found[1])))
        if found := re.fullmatch(r"sequence:([0-9]+)", name):
            return _silent(partial(sequence, found[1]))
        return self._named[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._named)

    def __len__(self) -> int:
        return len(self._named)
