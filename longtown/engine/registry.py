"""From a config's data to its scenario: a plugin's, an installed package's or a standard one."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import Any, cast

from longtown.agents.decision import Policy
from longtown.engine.config import RunConfig
from longtown.engine.plugins import (
    NamedPolicy,
    found_in,
    load_plugins,
    require_trusted,
    with_plugins,
)
from longtown.engine.scenario import Scenario
from longtown.engine.stateless import StatelessPolicy
from longtown.errors import BadInput, did_you_mean
from longtown.files.settings import merge, respell, validate
from longtown.files.spellings import field_name
from longtown.memory.settings import MemorySettings
from longtown.world.clock import DAY

ScenarioType = type[Scenario[Any, Any]]

GROUP = "longtown.scenarios"
# Entry points like any package's. They are listed here so that a plain checkout finds them.
STANDARD = {
    "town": "longtown.scenarios.town.scenario:Town",
    "investment": "longtown.scenarios.investment.scenario:Investment",
    "games": "longtown.scenarios.games.scenario:Match",
    "flags": "longtown.scenarios.flags.scenario:FlagGame",
    "fishery": "longtown.scenarios.fishery.scenario:Fishery",
}


@cache
def installed_scenarios() -> dict[str, EntryPoint]:
    standard = [EntryPoint(name, target, GROUP) for name, target in STANDARD.items()]
    return {each.name.casefold(): each for each in (*standard, *entry_points(group=GROUP))}


def scenario_type(data: Mapping[str, Any], source: str) -> ScenarioType:
    keys = {key.casefold(): value for key, value in data.items()}
    name, plugins = str(keys.get("scenario", "town")).casefold(), keys.get("plugins", ())
    if not isinstance(plugins, list | tuple) or not all(isinstance(p, str) for p in plugins):
        raise BadInput(f"{source}: 'plugins' should be a list, such as [\"my_tools.py\"].")
    supplied, installed = _scenarios_in(load_plugins(plugins)), installed_scenarios()
    if name not in supplied and name not in installed:
        known = list(installed | supplied)
        hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
        raise BadInput(f"{source}: there is no scenario '{name}'.{hint}")
    kind = supplied.get(name) or _load(installed[name])
    missing = sorted(kind.__abstractmethods__)
    if not hasattr(kind, "default_cast"):
        missing.append("default_cast")
    if missing:
        raise BadInput(f"{source}: the scenario '{name}' must define {', '.join(missing)}.")
    return kind


def _load(entry: EntryPoint) -> ScenarioType:
    try:
        kind = entry.load()
    except (ImportError, AttributeError) as error:
        raise BadInput(
            f"Cannot load the scenario '{entry.name}' ({entry.value}): {error}."
        ) from error
    if not _is_scenario(kind) or kind.name.casefold() != entry.name.casefold():
        raise BadInput(f"The entry point {entry.value} must be a Scenario named '{entry.name}'.")
    return cast(ScenarioType, kind)


def _is_scenario(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Scenario) and hasattr(value, "name")


def _scenarios_in(plugins: Iterable[ModuleType]) -> dict[str, ScenarioType]:
    """By name, but for the installed ones that a plugin has only imported."""
    supplied: dict[str, ScenarioType] = {}
    classes: list[Any] = found_in(plugins, type)
    installed = {entry.value for entry in installed_scenarios().values()}
    for each in filter(_is_scenario, classes):
        if f"{each.__module__}:{each.__name__}" in installed:
            continue
        if (holder := supplied.setdefault(each.name.casefold(), each)) is not each:
            raise BadInput(
                f"plugins: the scenario {each.__name__} is named '{each.name}', and so is "
                f"{holder.__name__}. Give it a `name` of its own, and choose that with `scenario` "
                "in the config."
            )
    return supplied


def stored_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The data of a config from the database, in today's settings. It loads trusted plugins."""
    for key, value in stored.items():
        if field_name(key) == "plugins":
            require_trusted(value)
    return scenario_type(stored, "config").config_type.migrated(stored)


def read_config(data: Mapping[str, Any], source: str = "config") -> RunConfig:
    """Check a config against its scenario's settings, and fill in the defaults."""
    kind = scenario_type(data, source)
    if "config_version" in data:
        data = kind.config_type.migrated(data)
    named = {key: value for key, value in data.items() if key.casefold() != "scenario"}
    if isinstance(named.get("outcome"), Mapping):
        named["outcome"] = _own_thresholds(kind, named["outcome"])
    if kind.ticks_per_round and "tick_minutes" not in map(field_name, named):
        named["tick_minutes"] = DAY / kind.ticks_per_round
        # Otherwise each round would end in a night's reflection, and cost one more model call.
        if kind.config_type.model_fields["memory"].default == MemorySettings():
            named = merge(
                {"memory": {"reflective": False}}, respell(kind.config_type, named, source)
            )
    config = validate(kind.config_type, {**named, "scenario": kind.name}, source)
    rounds = getattr(config, "rounds", None) or getattr(config.rules, "rounds", None)
    has_length = (
        "days" in config.model_fields_set or config.days != RunConfig.model_fields["days"].default
    )
    if kind.ticks_per_round and isinstance(rounds, int) and rounds > 0 and not has_length:
        return config.model_copy(update={"days": float(rounds)})
    return config


def _own_thresholds(kind: ScenarioType, outcome: Mapping[str, Any]) -> dict[str, Any]:
    """Version 0.1 wrote the default scenario's thresholds into every config, stored or not."""

    def of(scenario: ScenarioType) -> set[str]:
        return set(dict(scenario.config_type.model_fields["outcome"].default))

    foreign = outcome.keys() - of(kind)
    if foreign:
        foreign &= of(_load(installed_scenarios()[RunConfig.model_fields["scenario"].default]))
    return {key: value for key, value in outcome.items() if key not in foreign}


def build_scenario(
    config: RunConfig, content: Mapping[str, str] | None = None
) -> Scenario[Any, Any]:
    """`content` is a stored run's own copy of its files, which `__init__` may already read."""
    kind: Any = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    plugins = load_plugins(config.plugins)
    scenario: Scenario[Any, Any] = kind.__new__(kind)
    scenario.kept_content = content or {}
    kind.__init__(scenario, config)
    if own := with_plugins((), plugins, NamedPolicy):
        # Not a copy: a scenario's own mapping may make policies from their names.
        standard = cast(dict[str, Policy], scenario.policies)
        scenario.policies = ChainMap[str, Policy](
            {each.name: StatelessPolicy(each) for each in own}, standard
        )
    return scenario
