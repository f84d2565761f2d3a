"""What cross-play plays: its games, what a match of one yields, the players and their probes."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Protocol, Self

from pydantic import Field, model_validator

from longtown.errors import did_you_mean
from longtown.experiments.short_runs import Played, ShortRuns, ShortRunSettings

NO_FAILURE = "none"
UNFAIR_SHARE = 0.25
MOST_PLAYERS = 64
PAIRINGS = ("within-seed", "cross-seed", "cross-algorithm", "probe")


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


@dataclass(frozen=True)
class Player:
    name: str
    algorithm: str  # Shared by all its seeds.
    model: str
    is_probe: bool = False


class TournamentSpec(ShortRunSettings):
    name: str = "crossplay"
    # Each model with its number of seeds. Unless a game tells them apart, they are plain copies.
    models: dict[str, Annotated[int, Field(ge=1, le=MOST_PLAYERS)]] = Field(default_factory=dict)
    probes: tuple[str, ...] | None = Field(None, max_length=MOST_PLAYERS)
    repeats: int = Field(3, ge=1, le=10_000)
    slips: bool = True
    search: int = Field(40, ge=0, le=100_000)
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)

    @abstractmethod
    def make_games(self) -> list[Game]: ...

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if sum(self.models.values()) > MOST_PLAYERS:
            raise ValueError(f"models may hold {MOST_PLAYERS} players in all")
        games = self.make_games()
        for name, times in Counter(p.name for p in self.players(games[0])).items():
            if times > 1:
                raise ValueError(f"models: '{name}' is also the name of another model's seed")
        partners = [{p.algorithm for p in self.partners(game)} for game in games]
        for name in self.weights:
            if name not in (known := set().union(*partners)):
                raise ValueError(f"weights: '{name}' does not play.{did_you_mean(name, known)}")
        if self.weights and not all(any(map(self.weights.get, each)) for each in partners):
            raise ValueError("weights: give some partner in every game a weight above 0")
        return self

    def players(self, game: Game) -> list[Player]:
        models = self.models or game.players
        return [
            Player(
                model if seeds == 1 else f"{model}:{seed}",
                model,
                f"{model}:{seed}" if model in game.learners else model,
            )
            for model, seeds in models.items()
            for seed in range(1, seeds + 1)
        ]

    def probe_models(self, game: Game) -> tuple[str, ...]:
        return tuple(dict.fromkeys(game.probes if self.probes is None else self.probes))

    def partners(self, game: Game) -> list[Player]:
        """The players, then the probes that are not players themselves."""
        players = self.players(game)
        taken = {player.name for player in players}
        probes = [model for model in self.probe_models(game) if model not in taken]
        return [*players, *(Player(model, model, model, is_probe=True) for model in probes)]


def pairing(player: Player, partner: Player) -> str:
    if partner.is_probe:
        return "probe"
    if player.algorithm != partner.algorithm:
        return "cross-algorithm"
    return "within-seed" if player == partner else "cross-seed"
