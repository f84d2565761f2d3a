"""The public Python API. docs/api.md describes it; every other name is private.

Each name is imported on first use, so that `import longtown` and the command line start quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": ("BadInput", "LongtownError", "Paused"),
    "lab.blame.judgement.agreement": ("compare_ratings",),
    "lab.blame.judgement.model_rater": ("rate_with_model",),
    "lab.blame.judgement.ratings": ("export_vignettes",),
    "lab.blame.runs.asking": ("blame", "fork_without"),
    "lab.blame.scm.analysis": ("blame_model",),
    "lab.crossplay.instrument": ("crossplay",),
    "lab.flags.instrument": ("flag_theory", "flags"),
    "lab.tracing.instrument": ("trace",),
    "lab.runs.estimate": ("estimate",),
    "lab.imports": ("import_log",),
    "lab.metrics": ("list_metrics", "metrics"),
    "lab.warning.fitting": ("fit_warning",),
    "lab.warning.scoring": ("score_warning",),
    "lab.runs.exporting": ("export",),
    "lab.runs.forking": ("fork",),
    "lab.runs.handle": ("Run", "list_runs", "open_run"),
    "lab.runs.housekeeping": ("answer", "copy_run", "questions", "remove_run"),
    "lab.runs.running": ("replay", "resume", "run"),
    "lab.runs.templates": ("init", "list_tools"),
    "lab.study.handle": ("Study", "open_study"),
    "lab.study.report.writing": ("report",),
    "lab.study.running": ("estimate_study", "study"),
    "viewer.exporting": ("export_view",),
    "viewer.serving": ("view",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'longtown' has no attribute '{name}'")
    return getattr(import_module(f"longtown.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
