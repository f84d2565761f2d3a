"""Every metric by name: those built in, and those of a user's plugins."""

from collections.abc import Iterable

from longtown.engine.plugins import found_in, load_plugins
from longtown.errors import BadInput
from longtown.telemetry.indicators import (
    activity,
    economy,
    endpoints,
    fabric,
    governance,
    health,
    order,
    population,
)
from longtown.telemetry.metric import Metric

# Raise it when a definition changes. Old runs are then measured again as they are read.
DEFINITIONS_VERSION = 1
_BUILT_IN = found_in(
    [population, order, activity, governance, fabric, economy, health, endpoints], Metric
)


def catalogue(plugins: Iterable[str] = ()) -> dict[str, Metric]:
    metrics = {metric.name: metric for metric in _BUILT_IN}
    for metric in found_in(load_plugins(plugins), Metric):
        taken = metrics.setdefault(metric.name, metric) is not metric
        if taken or metric.name in ("day", "agent", "model"):
            raise BadInput(f"plugins: the name '{metric.name}' is taken. Rename your metric.")
    return metrics
