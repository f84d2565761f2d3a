"""`longtown.crossplay` and `longtown.estimate_crossplay`."""

from dataclasses import replace

from longtown.experiments.runs.configs import ConfigSource, ModelChoice
from longtown.experiments.short_runs.estimate import ShortRunsEstimate, estimate_runs
from longtown.experiments.short_runs.launcher import Launcher
from longtown.experiments.short_runs.settings import load_settings
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
from longtown.scenarios.crossplay import tournament
from longtown.scenarios.crossplay.spec import CrossplaySpec
from longtown.scenarios.crossplay.tournament import Crossplay
from longtown.store.database import Location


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
    """Play every player with every partner, and write the report to reports/NAME or `report`.

    `config` is a TOML file or a mapping, whose keys `name`, `model` and `budget` override. The same
    call again goes on where it stopped, and pays for nothing twice.
    """
    spec = load_settings(CrossplaySpec, config, model, {"name": name, "budget": budget})
    folder = report_folder(report, spec.name)
    result = tournament.play(spec, Launcher(spec, tournament.casts(spec), db, workers, scheduler))
    if folder is None:
        return result
    from longtown.scenarios.crossplay.report import write_report

    return replace(result, report=write_report(spec, result, folder))


def estimate_crossplay(
    config: ConfigSource = None, *, model: ModelChoice = None, workers: int | None = None
) -> ShortRunsEstimate:
    """Estimate the calls, tokens and cost of `crossplay`. It pays and stores nothing."""
    spec = load_settings(CrossplaySpec, config, model, {})
    return estimate_runs(spec, list(tournament.plan(spec)), workers)
