"""What a scenario declares about its analysis, as plain data that is stored with each run.

A plugin's code runs only when a config or a command names it. Otherwise a run is read with what
it stored, or with the declarations of the built-in scenario that it played.
"""

import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, Field, GetPydanticSchema, field_validator

from longtown.engine import registry
from longtown.engine.config import RunConfig
from longtown.engine.plugins import found_in, load_plugins, with_plugins
from longtown.engine.registry import ScenarioType
from longtown.engine.scenario import Scenario, Table
from longtown.errors import BadInput
from longtown.files.settings import validate
from longtown.store.runs import StoredRun
from longtown.telemetry import standard
from longtown.telemetry.metric import Metric

# Tables, and logs with no metrics of their own, are described in this scenario's terms.
DEFAULT_SCENARIO: str = RunConfig.model_fields["scenario"].default
_ANY_CLASS = GetPydanticSchema(lambda _, handler: handler(type | None))
_DECLARED = (
    *("unit", "collapse", "labels", "endings", "goals", "headline", "behaviours"),
    *("charted", "turning_points", "tellings", "signals", "baselines", "tables", "private_tools"),
)
_OF_A_MAPPING = ("unit", "headline", "signals")


def _library_metrics(metrics: Iterable[Metric]) -> dict[str, Metric]:
    """Longtown's own are never negative, unless they say so."""
    return {m.name: replace(m, between=m.between or (0, None)) for m in metrics}


_STANDARD = _library_metrics(found_in([standard], Metric))


class Analysis(BaseModel, frozen=True, defer_build=True):
    """`Scenario` describes the fields. What was read from a database has no functions."""

    collapse: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    endings: dict[str, str] = {}
    goals: dict[str, float] = {}
    headline: tuple[str, ...] = ()
    behaviours: tuple[str, ...] = ()
    charted: tuple[str, ...] = ()
    turning_points: tuple[str, ...] = ()
    tellings: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    baselines: tuple[str, ...] = ()
    private_tools: tuple[str, ...] = ()
    tables: dict[str, Table] = {}
    unit: str = "day"  # What one row of metrics is called. A log's may be a step or a month.
    built_in: bool = False
    has_sections: bool = False
    own_metrics: dict[str, Metric] = {}  # Those of a user's scenario and plugins.
    scenario: Annotated[ScenarioType | None, _ANY_CLASS, Field(exclude=True)] = None

    @field_validator(*_DECLARED[1:], mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """By name, in the order of their families. A user's replaces a standard one."""
        of_scenario: Any = self.scenario.metrics if self.scenario and self.built_in else ()
        known = _STANDARD | _library_metrics(of_scenario)
        families = list(dict.fromkeys(metric.family for metric in known.values()))
        families.sort(key=standard.ENDPOINT_FAMILIES.__contains__)
        ordered = sorted(known.items(), key=lambda item: families.index(item[1].family))
        return dict(ordered) | self.own_metrics

    @property
    def thresholds(self) -> dict[str, Any]:
        """The defaults under `[outcome]`."""
        config = self.scenario.config_type if self.scenario else RunConfig
        return dict(config.model_fields["outcome"].get_default(call_default_factory=True))

    def label_of(self, metric: str) -> str:
        known = self.metrics.get(metric)
        return (known and known.label) or metric


def analysis_for(config: Mapping[str, Any]) -> Analysis:
    """Of a config that is about to be played. It loads the config's plugins."""
    kind = registry.scenario_type(config, "config")
    return _with_metrics(_declared(kind), load_plugins(config.get("plugins", ())))


def analysis_of(run: StoredRun, plugins: Iterable[str] = ()) -> Analysis:
    """Of a stored run. Only the `plugins` given here are loaded, and never the run's own."""
    name = DEFAULT_SCENARIO if run.status == "imported" else run.scenario
    stored = _parsed(run.analysis) if run.analysis else None
    modules = load_plugins(plugins)
    kinds = [
        each
        for each in found_in(modules, type)
        if issubclass(each, Scenario) and getattr(each, "name", None) == name
    ]
    if not kinds and name in registry.STANDARD and (stored is None or stored.built_in):
        kinds = [pkgutil.resolve_name(registry.STANDARD[name])]
    found = _declared(kinds[0]) if kinds else stored or Analysis()
    if stored and kinds:
        found = _adding(found, stored.own_metrics | found.own_metrics)
    if stored and run.status == "imported":
        found = found.model_copy(update={key: getattr(stored, key) for key in _OF_A_MAPPING})
    return _with_metrics(found, modules)


def shared_analysis(runs: Iterable[StoredRun], plugins: Iterable[str] = ()) -> Analysis:
    """Of a study's runs: that of the first to have one, with the metrics of them all."""
    played = sorted(runs, key=lambda run: run.analysis is None)
    kinds = {(run.scenario, run.analysis): run for run in played}
    each = [analysis_of(run, plugins) for run in kinds.values()]
    own = {name: metric for one in each for name, metric in one.own_metrics.items()}
    return _adding(each[0], own) if each else Analysis()


def default_analysis(plugins: Iterable[str] = ()) -> Analysis:
    return analysis_for({"scenario": DEFAULT_SCENARIO, "plugins": list(plugins)})


@lru_cache(maxsize=64)
def _parsed(text: str) -> Analysis:
    return Analysis.model_validate_json(text)


@lru_cache(maxsize=64)
def _declared(kind: ScenarioType) -> Analysis:
    built_in = kind.__module__.startswith("longtown.scenarios.")
    # A scenario may have a method of its own by one of these names.
    said = {key: v for key in (*_DECLARED, "metrics") if not callable(v := getattr(kind, key))}
    metrics = list(said.pop("metrics", ()))
    source = f"plugins: the scenario {kind.__name__}"
    if not all(isinstance(each, Metric) for each in metrics):
        raise BadInput(f"{source}: 'metrics' should list functions decorated with @metric().")
    has_sections = any("add_sections" in vars(c) for c in kind.__mro__ if c is not Scenario)
    found = validate(Analysis, said, source).model_copy(
        update={"built_in": built_in, "has_sections": has_sections, "scenario": kind}
    )
    return found if built_in else _adding(found, {metric.name: metric for metric in metrics})


def _with_metrics(analysis: Analysis, plugins: Iterable[Any]) -> Analysis:
    added = {metric.name: metric for metric in with_plugins((), plugins, Metric)}
    return _adding(analysis, analysis.own_metrics | added)


def _adding(analysis: Analysis, own: dict[str, Metric]) -> Analysis:
    for name in own.keys() & {"day", "agent", "model"}:
        raise BadInput(f"plugins: '{name}' is a column of every row. Rename your metric.")
    if not own:
        return analysis
    fields: dict[str, Any] = {name: getattr(analysis, name) for name in Analysis.model_fields}
    fields["own_metrics"] = own
    return Analysis.model_construct(**fields)
