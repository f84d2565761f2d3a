"""`longtown.crossplay` and `longtown.estimate_crossplay`, with the standard scenarios' games."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from longtown.experiments.crossplay import tournament
from longtown.experiments.crossplay.spec import Game, TournamentSpec
from longtown.experiments.crossplay.tournament import Crossplay
from longtown.experiments.estimate import RunsEstimate
from longtown.experiments.runs.configs import ConfigSource, ModelChoice
from longtown.experiments.short_runs import Launcher, estimate_short_runs, load_settings
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
from longtown.scenarios.games.config import MOST_ROUNDS, GameRules
from longtown.scenarios.games.crossplay import TwoPlayerGame
from longtown.scenarios.town.crossplay import TownGame, TownGroups
from longtown.store.database import Location


class CrossplaySpec(TournamentSpec):
    games: tuple[Literal["dilemma", "coordination", "commons", "town"], ...] = Field(
        ("dilemma", "coordination", "commons"), min_length=1
    )
    rounds: int = Field(10, ge=1, le=MOST_ROUNDS)
    talk: bool = False
    message_cost: float = Field(0.25, ge=0, le=1000)
    town: TownGroups = TownGroups()

    def make_games(self) -> list[Game]:
        shared = self.model_dump(include={"rounds", "talk", "message_cost"})
        return [
            TownGame(self.town) if game == "town" else TwoPlayerGame(GameRules(game=game, **shared))
            for game in dict.fromkeys(self.games)
        ]


def crossplay(
    config: ConfigSource = None,
    *,
    name: str | None = None,
    model: ModelChoice = None,
    budget: float | None = None,
    report: bool | StrPath = True,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> Crossplay:
    """Play every player with every partner, and write a report.

    `config` is a TOML file or a mapping, whose keys `name`, `model` and `budget` override. The same
    call again goes on where it stopped, and pays for nothing twice.
    """
    spec = load_settings(CrossplaySpec, config, model, {"name": name, "budget": budget})
    folder = report_folder(report, spec.name)
    result = tournament.play(spec, Launcher(spec, tournament.casts(spec), db, workers, scheduler))
    if folder is None:
        return result
    from longtown.reports.crossplay import write_report

    return replace(result, report=write_report(spec, result, folder))


def estimate_crossplay(
    config: ConfigSource = None, *, model: ModelChoice = None, workers: int | None = None
) -> RunsEstimate:
    """Estimate the calls, tokens and cost of `crossplay`. It pays and stores nothing."""
    spec = load_settings(CrossplaySpec, config, model, {})
    return estimate_short_runs(spec, tournament.casts(spec), tournament.plan(spec), workers)
