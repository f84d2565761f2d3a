"""From a config's data to its scenario, built in or from a plugin."""

import importlib
from collections import ChainMap
from collections.abc import Mapping
from typing import Any, cast

from longtown.agents.decision import Policy
from longtown.engine.config import RunConfig
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput, did_you_mean
from longtown.files.settings import validate
from longtown.scenarios.plugins import NamedPolicy, found_in, load_plugins

BUILT_IN = {
    "town": "longtown.scenarios.town.scenario:Town",
    "investment": "longtown.scenarios.investment.scenario:Investment",
    "games": "longtown.scenarios.games.scenario:Match",
    "flags": "longtown.scenarios.flags.scenario:FlagGame",
}


def scenario_type(data: Mapping[str, Any], source: str) -> type[Scenario[Any, Any]]:
    keys = {key.casefold(): value for key, value in data.items()}
    name, plugins = str(keys.get("scenario", "town")).casefold(), keys.get("plugins", ())
    if not isinstance(plugins, list | tuple) or not all(isinstance(p, str) for p in plugins):
        raise BadInput(f"{source}: 'plugins' should be a list, such as [\"my_tools.py\"].")
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(":")
        found: type[Scenario[Any, Any]] = getattr(importlib.import_module(module), attribute)
        return found
    supplied = {
        each.name.casefold(): each
        for each in found_in(load_plugins(plugins), type)
        if issubclass(each, Scenario) and hasattr(each, "name")
    }
    if name not in supplied:
        known = [*BUILT_IN, *supplied]
        hint = did_you_mean(name, known) or f" Choose from: {', '.join(known)}."
        raise BadInput(f"{source}: there is no scenario '{name}'.{hint}")
    kind = supplied[name]
    missing = sorted(kind.__abstractmethods__)
    if not hasattr(kind, "default_cast"):
        missing.append("default_cast")
    if missing:
        raise BadInput(f"{source}: the scenario '{name}' must define {', '.join(missing)}.")
    return kind


def read_config(data: Mapping[str, Any], source: str = "config") -> RunConfig:
    """Check a config against its scenario's settings, and fill in the defaults."""
    kind = scenario_type(data, source)
    named = {key: value for key, value in data.items() if key.casefold() != "scenario"}
    return validate(kind.config_type, {**named, "scenario": kind.name}, source)


def build_scenario(config: RunConfig) -> Scenario[Any, Any]:
    kind: Any = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    scenario: Scenario[Any, Any] = kind(config)
    if plugins := load_plugins(config.plugins):
        policies = ChainMap[str, Policy]({}, cast(dict[str, Policy], scenario.policies))
        for each in found_in(plugins, NamedPolicy):
            if policies.setdefault(each.name, each) is not each:
                raise BadInput(f"Two policies are named '{each.name}'. Rename one of them.")
        scenario.policies = policies
    return scenario
