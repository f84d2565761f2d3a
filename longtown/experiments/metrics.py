"""A run's daily metrics, and their definitions."""

from collections.abc import Sequence
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.handle import Run, opened
from longtown.files import StrPath, as_list
from longtown.files.spellings import field_name
from longtown.store.database import Location
from longtown.store.names import with_names
from longtown.telemetry.analysis import default_analysis
from longtown.telemetry.daily import read_metrics
from longtown.telemetry.metric import SCOPES


def metrics(
    run: str | Run,
    *,
    scope: str = "world",
    names: Sequence[str] = (),
    plugins: Sequence[StrPath] = (),
    db: Location = None,
) -> list[dict[str, Any]]:
    """Return a run's daily metrics, as rows for the world or for each model or agent.

    A row has `day`, then `agent` and `model` as the scope needs, then each metric, or None.
    The metrics that `plugins` define are measured from the stored records, and kept with the run.
    """
    chosen = next((each for each in SCOPES if each == field_name(scope)), None)
    if chosen is None:
        raise BadInput(f"The scope must be world, model or agent, not {scope[:60]!r}.")
    with opened(run, db) as (database, stored):
        rows = read_metrics(database, stored, chosen, as_list(plugins))
        rows = list(with_names(database, stored, rows))
    names = as_list(names)
    if not (names and rows):
        return rows
    for name in names:
        if name not in rows[0]:
            fix = did_you_mean(name, rows[0]) or " `longtown metrics` lists them."
            raise BadInput(f"There is no {chosen} metric {name[:60]!r}.{fix}")
    kept = [key for key in ("day", "agent", "model") if key in rows[0]] + list(names)
    return [{name: row[name] for name in kept} for row in rows]


def list_metrics(*, plugins: Sequence[StrPath] = ()) -> list[dict[str, Any]]:
    """List each metric's name, family, scopes and definition."""
    return [
        {"name": m.name, "family": m.family, "scopes": list(m.scopes), "definition": m.description}
        for m in default_analysis(as_list(plugins)).metrics.values()
    ]
