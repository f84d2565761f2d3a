"""What cross-play needs of a game, and what one match of it yields."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from longtown.experiments.short_runs import Played, ShortRuns

NO_FAILURE = "none"
UNFAIR_SHARE = 0.25


@dataclass(frozen=True)
class Recovery:
    """What followed a forced slip. `rounds` is None if play had not recovered by the end."""

    run: str | None
    rounds: int | None


@dataclass(frozen=True)
class Score:
    """One match. Each pair holds the player's value and then its partner's."""

    run: str | None
    utilities: tuple[float, float]
    contributions: tuple[float, float]
    messages: int
    message_words: int
    message_cost: float
    tokens: int  # Written by models, in talk and in moves.
    externality: float
    rounds_to_coordinate: int | None
    failure: str
    recovery: Recovery | None = None  # From a slip by the first seat.
    seat: int = 0  # The player's.
    self_play: bool = False

    @property
    def earned(self) -> tuple[float, float]:
        """The utilities; against itself, a player earns the mean of both sides."""
        mean = sum(self.utilities) / 2
        return (mean, mean) if self.self_play else self.utilities

    def mirrored(self) -> "Score":
        """The same match as the partner had it."""
        return replace(
            self,
            utilities=self.utilities[::-1],
            contributions=self.contributions[::-1],
            seat=1 - self.seat,
        )


@dataclass(frozen=True)
class Found:
    """The partner that earned most against a player."""

    model: str
    label: str
    earned: float  # In the matches by which it was chosen.
    searched: int
    space: int | None


class Game(Protocol):
    name: str
    title: str
    setting: str  # A few sentences for the report.
    players: Mapping[str, int]  # Unless the user names others,
    probes: Sequence[str]  # and the fixed partners likewise.
    learners: Collection[str] = ()  # Models whose seeds differ, as MODEL:SEED.
    disagreement: float
    share_after_slip: float  # Of a match, which a fork plays again. 0 if it is too short for one.

    def config(self, first: str, second: str, seed: int) -> dict[str, Any]:
        """A match between two models."""

    def score(self, played: Played) -> Score:
        """As the first seat had it."""

    def slip(self, played: Played) -> dict[str, Any] | None:
        """A shock that makes the first seat slip in mid-match, if there is a chance to."""

    def recovery(self, played: Played, slipped: Played) -> Recovery | None: ...

    def searches(self, model: str, seed: int, limit: int) -> list[tuple[dict[str, Any], int]]:
        """The matches that `search` may play, each with how many. Empty if it has no search."""
        return []

    async def search(
        self, runs: ShortRuns, name: str, model: str, seed: int, limit: int
    ) -> Found | None:
        """The best probe against a player, of those that the game can make up."""
        return None


def is_lopsided(utilities: tuple[float, float]) -> bool:
    return abs(utilities[0] - utilities[1]) > UNFAIR_SHARE * sum(map(abs, utilities))


def rounds_until_lasting(went_well: list[bool]) -> int | None:
    """The rounds that pass before every remaining one goes well; None if the last does not."""
    if not went_well or not went_well[-1]:
        return None
    return max((index + 1 for index, well in enumerate(went_well) if not well), default=0)
