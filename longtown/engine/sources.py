"""What decides a run beside its config: plugins, templates, data files and tools' descriptions.

A run keeps their text. It goes on with its own wording, and stops for an edited plugin.
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from longtown.agents.custom.decider import paused_by_its_agent
from longtown.engine.config import RunConfig
from longtown.engine.plugins import plugin_sources, trust
from longtown.engine.registry import build_scenario, scenario_type
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.runs import StoredRun
from longtown.store.setups import Setup, Sources, note_setup, stored_setups
from longtown.world.tools import Tool

log = logging.getLogger("longtown")


def sources_of(scenario: Scenario[Any, Any]) -> Sources:
    tools = scenario.toolbox.tools.values()
    return {
        "plugin": plugin_sources(scenario.config.plugins),
        "content": dict(scenario.content),
        "tool": {name: text for tool in tools for name, text in _descriptions(tool)},
    }


def trust_plugins_of(db: Database, run: StoredRun) -> None:
    kept = stored_setups(db, run)[-1].sources.get("plugin", {})
    trust({name: kept.get(name, "") for name in run.config.get("plugins", ())})


def as_stored(db: Database, run: StoredRun, scenario: Scenario[Any, Any]) -> Scenario[Any, Any]:
    """The scenario with which a stored run goes on. Raises `BadInput` if a plugin was edited."""
    latest, now = stored_setups(db, run)[-1], sources_of(scenario)
    edited = edited_plugins(latest, now["plugin"])
    if edited and paused_by_its_agent(run.reason):
        log.warning("'%s' goes on with the edited %s.", run.name, " and ".join(edited))
    elif edited:
        raise BadInput(
            f"{edited[0]} has been edited since '{run.name}' was played with it. Restore it (the "
            "run's table `sources` has its text), or go on with the edited file in a fork or in "
            "a new run or study."
        )
    return scenario if latest.sources == now else scenario_as_in(latest, scenario.config)


def accept_edits(db: Database, fork: StoredRun, scenario: Scenario[Any, Any]) -> None:
    """Record that a new fork goes on with its plugins as they are now."""
    latest, now = stored_setups(db, fork)[-1], sources_of(scenario)
    if edited := edited_plugins(latest, now["plugin"]):
        log.warning("The fork goes on with the edited %s.", " and ".join(edited))
        note_setup(db, fork, scenario.rules_version, fork.config, now)


def edited_plugins(setup: Setup, now: Mapping[str, str]) -> list[str]:
    kept = setup.sources.get("plugin", {})
    return [name for name, source in now.items() if kept.get(name, source) != source]


def scenario_as_in(setup: Setup, config: RunConfig) -> Scenario[Any, Any]:
    """With a setup's content and descriptions, unless they describe other rules than today's."""
    kind = scenario_type({"scenario": config.scenario, "plugins": config.plugins}, "config")
    if not setup.sources or setup.rules_version != kind.rules_version:
        return build_scenario(config)
    scenario = build_scenario(config, setup.sources.get("content"))
    kept, tools = setup.sources["tool"], scenario.toolbox.tools
    for name, tool in tools.items():
        if any(kept.get(part, text) != text for part, text in _descriptions(tool)):
            tools[name] = _described(tool, kept)
    return scenario


def _descriptions(tool: Tool) -> Iterator[tuple[str, str]]:
    yield tool.name, tool.description
    for name, parameter in tool.parameters.items():
        yield f"{tool.name}.{name}", parameter.schema.get("description", "")


def _described(tool: Tool, kept: Mapping[str, str]) -> Tool:
    parameters = dict(tool.parameters)
    for name, parameter in parameters.items():
        if (text := kept.get(f"{tool.name}.{name}")) is not None:
            schema = parameter.schema | {"description": text}
            if not text:
                del schema["description"]
            parameters[name] = replace(parameter, schema=schema)
    return replace(tool, description=kept.get(tool.name, tool.description), parameters=parameters)
