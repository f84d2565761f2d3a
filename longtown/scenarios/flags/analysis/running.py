"""`longtown.flags` and `longtown.estimate_flags`."""

from dataclasses import replace

from longtown.experiments.runs.configs import ConfigSource, ModelChoice
from longtown.experiments.short_runs.estimate import ShortRunsEstimate, estimate_runs
from longtown.experiments.short_runs.launcher import Launcher
from longtown.experiments.short_runs.settings import load_settings
from longtown.files import StrPath
from longtown.reports.toolkit.folder import report_folder
from longtown.scenarios.flags.analysis import sweep
from longtown.scenarios.flags.analysis.spec import FlagSpec
from longtown.scenarios.flags.analysis.sweep import FlagSweep
from longtown.store.database import Location


def flags(
    config: ConfigSource = None,
    *,
    name: str | None = None,
    model: ModelChoice = None,
    budget: float | None = None,
    report: bool | StrPath = True,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> FlagSweep:
    """Sweep the Flag Game, and write the report to reports/NAME or `report`.

    The arguments are those of `crossplay`.
    """
    spec = load_settings(FlagSpec, config, model, {"name": name, "budget": budget})
    folder = report_folder(report, spec.name)
    result = sweep.play(spec, Launcher(spec, sweep.casts(spec), db, workers, scheduler))
    if folder is None:
        return result
    from longtown.scenarios.flags.analysis.report import write_report

    return replace(result, report=write_report(spec, result, folder))


def estimate_flags(
    config: ConfigSource = None, *, model: ModelChoice = None, workers: int | None = None
) -> ShortRunsEstimate:
    """Estimate the calls, tokens and cost of `flags`. It pays and stores nothing."""
    spec = load_settings(FlagSpec, config, model, {})
    return estimate_runs(spec, list(sweep.plan(spec)), workers)
