"""From a config's data to its scenario, built in or from a plugin."""

import importlib
from collections import ChainMap
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any, cast

from longtown.agents.decision import Policy
from longtown.engine.config import RunConfig
from longtown.engine.plugins import NamedPolicy, found_in, load_plugins
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput, did_you_mean
from longtown.files.settings import validate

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
        return _built_in(name)
    supplied = _scenarios_in(load_plugins(plugins))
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


def _built_in(name: str) -> type[Scenario[Any, Any]]:
    module, _, attribute = BUILT_IN[name].partition(":")
    found: type[Scenario[Any, Any]] = getattr(importlib.import_module(module), attribute)
    return found


def _scenarios_in(plugins: Iterable[ModuleType]) -> dict[str, type[Scenario[Any, Any]]]:
    """By name. One that takes another's name is refused, as it would silently not be played."""
    supplied: dict[str, type[Scenario[Any, Any]]] = {}
    for each in found_in(plugins, type):
        if not (issubclass(each, Scenario) and hasattr(each, "name")):
            continue
        name = each.name.casefold()
        holder = _built_in(name) if name in BUILT_IN else supplied.setdefault(name, each)
        if holder is not each:
            other = "a built-in one" if name in BUILT_IN else holder.__name__
            raise BadInput(
                f"plugins: the scenario {each.__name__} is named '{each.name}', and so is {other}. "
                "Give it a `name` of its own, and choose that with `scenario` in the config."
            )
    return supplied


def read_config(data: Mapping[str, Any], source: str = "config") -> RunConfig:
    """Check a config against its scenario's settings, and fill in the defaults."""
    kind = scenario_type(data, source)
    named = {key: value for key, value in data.items() if key.casefold() != "scenario"}
    try:
        return validate(kind.config_type, {**named, "scenario": kind.name}, source)
    except BadInput:
        # The settings may be right for a plugin's scenario that has a built-in one's name.
        _scenarios_in(load_plugins(data.get("plugins", ())))
        raise


def build_scenario(config: RunConfig) -> Scenario[Any, Any]:
    kind: Any = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    plugins = load_plugins(config.plugins)
    _scenarios_in(plugins)
    scenario: Scenario[Any, Any] = kind(config)
    if plugins:
        policies = ChainMap[str, Policy]({}, cast(dict[str, Policy], scenario.policies))
        for each in found_in(plugins, NamedPolicy):
            if policies.setdefault(each.name, each) is not each:
                raise BadInput(f"Two policies are named '{each.name}'. Rename one of them.")
        scenario.policies = policies
    return scenario
