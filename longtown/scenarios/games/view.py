"""What a player is told, and what it perceives."""

import re
from dataclasses import dataclass
from typing import Any

from longtown.scenarios.games.config import GameRules
from longtown.scenarios.games.payoffs import GAMES
from longtown.world.content import content_table
from longtown.world.inputs import Call
from longtown.world.text import one_line

MESSAGE_CHARACTERS = 300


def _wording(key: str) -> Any:
    return content_table(__package__, "prompts.toml")[key]


def briefing(rules: GameRules) -> str:
    parts = [_wording("frame").format(rounds=rules.rounds), _wording("games")[rules.game]]
    if rules.talk:
        parts.append(_wording("talk").format(cost=rules.message_cost))
    return "\n".join(parts)


def moves_in(text: str, game: str) -> list[str]:
    """The game's moves that a text names."""
    words = set(re.findall(r"\w+", text.casefold()))
    return [move for move in GAMES[game].moves if move in words]


@dataclass(frozen=True, slots=True)
class Side:
    """One player's part in a round. An empty move is one that was never made."""

    message: str = ""
    move: str = ""
    points: int = 0


@dataclass(slots=True)
class MatchView:
    game: str
    rounds: int
    talking: bool
    stock: int
    mine: tuple[Side, ...]  # The rounds played so far.
    theirs: tuple[Side, ...]
    said: str  # Before this round.
    heard: str

    def describe(self) -> str:
        lines = []
        for number, (mine, theirs) in enumerate(zip(self.mine, self.theirs, strict=True), 1):
            lines += _talk(mine.message, theirs.message)
            lines.append(
                f"Round {number}: you played {mine.move or 'nothing'} and earned {mine.points}; "
                f"your partner played {theirs.move or 'nothing'} and earned {theirs.points}."
            )
        lines += _talk(self.said, self.heard)
        lines.append(f"This is round {len(self.mine) + 1} of {self.rounds}.")
        if GAMES[self.game].stock:
            lines.append(f"The lake holds {self.stock} fish.")
        choice = f"Play one of: {', '.join(GAMES[self.game].moves)}."
        return "\n".join([*lines, "Send a message, or stay silent." if self.talking else choice])

    def read_words(self, text: str) -> Call | None:
        """A reply that names just one move is that move. Talk is paid, so it is never guessed."""
        named = moves_in(text, self.game)
        return Call("play", {"move": named[0]}) if len(named) == 1 and not self.talking else None


def _talk(said: str, heard: str) -> list[str]:
    spoken = ("You", said), ("Your partner", heard)
    return [f'{who} said: "{one_line(text, MESSAGE_CHARACTERS)}"' for who, text in spoken if text]
