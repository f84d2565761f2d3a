"""`longtown.flags` and `longtown.estimate_flags`."""

from dataclasses import replace

from longtown.files import StrPath
from longtown.lab.flags import sweep
from longtown.lab.flags.spec import FlagSpec
from longtown.lab.flags.sweep import FlagSweep
from longtown.lab.reporting.folder import report_folder
from longtown.lab.runs.configs import ConfigSource, ModelChoice
from longtown.lab.short_runs.estimate import ShortRunsEstimate, estimate_runs
from longtown.lab.short_runs.launcher import Launcher
from longtown.lab.short_runs.settings import load_settings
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
    from longtown.lab.flags.report import write_report

    return replace(result, report=write_report(spec, result, folder))


def estimate_flags(
    config: ConfigSource = None, *, model: ModelChoice = None, workers: int | None = None
) -> ShortRunsEstimate:
    """Estimate the calls, tokens and cost of `flags`. It pays and stores nothing."""
    spec = load_settings(FlagSpec, config, model, {})
    return estimate_runs(spec, list(sweep.plan(spec)), workers)
