"""What cross-play plays: the players and their probes."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from longtown.errors import did_you_mean
from longtown.experiments.crossplay.game import Game
from longtown.experiments.short_runs import ShortRunSettings

MOST_PLAYERS = 64
PAIRINGS = ("within-seed", "cross-seed", "cross-algorithm", "probe")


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
