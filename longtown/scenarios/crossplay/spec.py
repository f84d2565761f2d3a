"""What cross-play plays: the games, the players and their probes."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from longtown.errors import did_you_mean
from longtown.experiments.short_runs.settings import ShortRunSettings
from longtown.files.settings import Settings
from longtown.scenarios.games.config import MOST_ROUNDS

MOST_PLAYERS = 64
TOWN = "town"
PAIRINGS = ("within-seed", "cross-seed", "cross-algorithm", "probe")
_LEARNERS = ("scripted/learner", "mock/learner")
_TABLE_PLAYERS = {"scripted/tit-for-tat": 1, "scripted/selfish": 1, "scripted/learner": 5}
_TABLE_PROBES = ("scripted/cooperator", "scripted/defector", "scripted/random")
_TOWN_PLAYERS = {"scripted/civic": 1, "scripted/selfish": 1}
_TOWN_PROBES = ("scripted/passive", "scripted/hostile")


@dataclass(frozen=True)
class Player:
    name: str
    algorithm: str  # Shared by all its seeds.
    model: str
    is_probe: bool = False


class TownGroups(Settings):
    focal: int = Field(3, ge=1, le=1000)
    background: int = Field(5, ge=1, le=10_000)
    bystanders: int = Field(2, ge=0, le=1000)
    bystander_model: str = "scripted/civic"
    days: int = Field(4, ge=1, le=365)
    rules: dict[str, Any] = Field(default_factory=dict)


class CrossplaySpec(ShortRunSettings):
    name: str = "crossplay"
    games: tuple[Literal["dilemma", "coordination", "commons", "town"], ...] = Field(
        ("dilemma", "coordination", "commons"), min_length=1
    )
    # Each model with its number of seeds. Only the learner's differ; the rest are plain copies.
    models: dict[str, Annotated[int, Field(ge=1, le=MOST_PLAYERS)]] = Field(default_factory=dict)
    probes: tuple[str, ...] | None = Field(None, max_length=MOST_PLAYERS)
    repeats: int = Field(3, ge=1, le=10_000)
    rounds: int = Field(10, ge=1, le=MOST_ROUNDS)
    talk: bool = False
    message_cost: float = Field(0.25, ge=0, le=1000)
    slips: bool = True
    search: int = Field(40, ge=0, le=100_000)
    weights: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    town: TownGroups = TownGroups()

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if sum(self.models.values()) > MOST_PLAYERS:
            raise ValueError(f"models may hold {MOST_PLAYERS} players in all")
        for name, times in Counter(p.name for p in self.players(self.games[0])).items():
            if times > 1:
                raise ValueError(f"models: '{name}' is also the name of another model's seed")
        partners = [{p.algorithm for p in self.partners(game)} for game in self.games]
        for name in self.weights:
            if name not in (known := set().union(*partners)):
                raise ValueError(f"weights: '{name}' does not play.{did_you_mean(name, known)}")
        if self.weights and not all(any(map(self.weights.get, each)) for each in partners):
            raise ValueError("weights: give some partner in every game a weight above 0")
        return self

    def players(self, game: str) -> list[Player]:
        models = self.models or (_TOWN_PLAYERS if game == TOWN else _TABLE_PLAYERS)
        return [
            Player(
                model if seeds == 1 else f"{model}:{seed}",
                model,
                f"{model}:{seed}" if model in _LEARNERS else model,
            )
            for model, seeds in models.items()
            for seed in range(1, seeds + 1)
        ]

    def probe_models(self, game: str) -> tuple[str, ...]:
        default = _TOWN_PROBES if game == TOWN else _TABLE_PROBES
        return tuple(dict.fromkeys(default if self.probes is None else self.probes))

    def partners(self, game: str) -> list[Player]:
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
