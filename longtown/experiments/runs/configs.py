"""From a file, a mapping and overrides to a checked config, and what may change in a stored one."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from longtown.agents.consent import remember_named
from longtown.agents.deciders import require_same_requests
from longtown.agents.settings import ACCESS
from longtown.engine.config import RunConfig, agents_in
from longtown.engine.registry import build_scenario, read_config, scenario_type, stored_config
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput, did_you_mean
from longtown.files import StrPath
from longtown.files.settings import Settings, merge, read_toml, respell
from longtown.files.spellings import field_name
from longtown.store.runs import StoredRun

ConfigSource = StrPath | Mapping[str, Any] | None
ModelChoice = str | Sequence[str] | Mapping[str, int] | None
_PATH_KEYS = re.compile(r"feeds\.\w+\.file|warning\.file|prompts\.folder")
# None of these shapes the world.
_CHANGEABLE = ("days", "budget", "realtime", "timezone", "warning", "outcome", "endpoints", *ACCESS)
_LONGEST_KEY = 400


def load_config(
    source: ConfigSource = None, /, model: ModelChoice = None, **overrides: Any
) -> RunConfig:
    """`overrides` are config keys; None leaves a key as it is."""
    data, label = read_source(source)
    overrides = {key: value for key, value in overrides.items() if value is not None}
    config_type = scenario_type({**data, **overrides}, label).config_type
    if "config_version" in data:
        data = config_type.migrated(data)
    overrides = respell(config_type, overrides, label)
    data = overlay(config_type, data, overrides, label)
    # So that the run can be resumed from another folder.
    find_files_beside(Path("config"), data)
    if model:
        seats = _seats(data, config_type)
        counts = count_models(model, seats)
        total = sum(counts.values())
        if total and overrides.get("agents", total) != total:
            raise BadInput(
                f"The models' counts add up to {total}, but agents is {overrides['agents']}. "
                "Make them equal, or leave agents out."
            )
        data["models"] = {name: count or 1 for name, count in counts.items()}
        data["agents"] = total or seats
    return read_config(data, label)


def _seats(data: Mapping[str, Any], config_type: type[RunConfig]) -> Any:
    """The config's own number of agents, which its counts of models may imply."""
    implied = agents_in(data.get("models"))
    return data.get("agents", implied or config_type.model_fields["agents"].default)


def overlay(
    kind: type[Settings], data: Mapping[str, Any], overrides: Mapping[str, Any], label: str
) -> dict[str, Any]:
    """Tables merge. A cast is replaced whole: merging two would make a third."""
    overrides = respell(kind, overrides, label)
    cast = {"models": overrides["models"]} if "models" in overrides else {}
    return merge(respell(kind, data, label), overrides) | cast


def read_source(source: ConfigSource, called: str = "config") -> tuple[dict[str, Any], str]:
    """A config's data, and what to call it in an error."""
    if source is None or isinstance(source, Mapping):
        return dict(source or {}), called
    if not isinstance(source, str | os.PathLike):
        raise BadInput(f"config must be a TOML file or a mapping, not {type(source).__name__}.")
    data = read_toml(Path(source))
    find_files_beside(Path(source), data)
    return data, str(source)


def find_files_beside(path: Path, data: dict[str, Any], prefix: str = "") -> None:
    """Make the paths in a config absolute, in place: they are written relative to its file."""
    for key, value in data.items():
        name = prefix + field_name(key)
        if isinstance(value, dict):
            find_files_beside(path, value, f"{name}.")
        elif name == "plugins" and isinstance(value, list | tuple):
            data[key] = [_beside(path, p) if str(p).endswith(".py") else p for p in value]
        elif _PATH_KEYS.fullmatch(name) and value and isinstance(value, str | os.PathLike):
            data[key] = _beside(path, value)


def count_models(model: str | Sequence[str] | Mapping[str, int], agents: object) -> dict[str, int]:
    """Read `NAME=COUNT`s. Names with no count share the other seats; one alone has count 0."""
    if isinstance(model, Mapping):
        if not all(type(n) is int and n >= 0 for n in model.values()) or not any(model.values()):
            raise BadInput("model: each count must be a whole number, and one at least 1.")
        return {name: count for name, count in model.items() if count}
    counts: dict[str, int] = {}
    for entry in [model] if isinstance(model, str) else model:
        name, counted, count = (part.strip() for part in entry.partition("="))
        if not name or (counted and not (count.isdecimal() and int(count[:9]) > 0)):
            raise BadInput(f"model: cannot read '{entry}'. Write NAME, or NAME=COUNT from 1 up.")
        counts[name] = counts.get(name, 0) + int(count[:9] or 0)
    sharing = [name for name, count in counts.items() if not count]
    if sharing and len(counts) > 1:
        total = agents if isinstance(agents, int) else RunConfig.model_fields["agents"].default
        left = total - sum(counts.values())
        if left < len(sharing):
            raise BadInput(f"model: {total} agents leave no seat for '{sharing[-1]}'. Add agents.")
        for position, name in enumerate(sharing):
            counts[name] = left // len(sharing) + (position < left % len(sharing))
    return counts


def require_executable(run: StoredRun) -> None:
    if run.status == "imported":
        raise BadInput(f"'{run.name}' is an imported log. It can be read, but not executed.")


def scenario_of(run: StoredRun, /, **overrides: Any) -> Scenario[Any, Any]:
    """The scenario that can go on with a stored run. It loads the plugins that its config names."""
    require_executable(run)
    return build_scenario(load_config(stored_config(run.config), **overrides))


def list_tools(config: ConfigSource = None) -> list[dict[str, Any]]:
    """List the tools of a config's scenario and plugins, by default the town's."""
    return [
        {
            "name": tool.name,
            "tier": tool.tier.value,
            "category": tool.category,
            "gate": tool.gate.needs if tool.gate else None,
            "description": tool.description,
            "signature": tool.signature,
            "parameters": tool.schema,
        }
        for tool in build_scenario(load_config(config)).toolbox.tools.values()
    ]


def rules_warning(run: StoredRun, scenario: Scenario[Any, Any]) -> str | None:
    if run.rules_version == scenario.rules_version:
        return None
    return (
        f"'{run.name}' was made by Longtown {run.version} under version {run.rules_version} of the "
        f"{run.scenario} rules, and this is version {scenario.rules_version}. "
        "The same inputs may now lead to another world."
    )


def _beside(config: Path, written: StrPath) -> str:
    return str((config.parent / Path(written).expanduser()).resolve())


def continued_scenario(
    run: StoredRun, settings: Mapping[str, Any], unset: Sequence[str] = (), **more: Any
) -> Scenario[Any, Any]:
    """A run's scenario with a user's new settings, which must leave the record replayable."""
    settings = {key: value for key, value in settings.items() if value is not None}
    require_executable(run)
    config = stored_config(run.config)
    paths = [split_key(key) for key in ([unset] if isinstance(unset, str) else unset)]
    require_changeable([*settings, *(path[0] for path in paths)])
    for path in paths:
        if field_name(path[0]) == "days":
            raise BadInput("A run always has a length, so days cannot be unset. Give it a number.")
        _remove(config, path)
    scenario = scenario_of(replace(run, config=config), **settings, **more)
    if paths or settings.keys() - {"days", "budget"}:
        require_same_requests(load_config(stored_config(run.config)), scenario.config)
    remember_named(scenario.config, settings)
    return scenario


def require_changeable(keys: Iterable[str]) -> None:
    for key in keys:
        if field_name(key) not in _CHANGEABLE:
            fix = did_you_mean(key, _CHANGEABLE) if key not in RunConfig.model_fields else ""
            raise BadInput(
                f"'{key}' cannot change once a run has begun; only {', '.join(_CHANGEABLE)} can."
                + (fix or " Fork it with a shock instead.")
            )


def split_key(key: str) -> list[str]:
    """The parts of a dotted key, as TOML writes one: endpoints."openai/x".price."""
    parts: list[str] = []
    with suppress(tomllib.TOMLDecodeError):
        table = tomllib.loads(f"{key} = 0") if len(key) <= _LONGEST_KEY else None
        while isinstance(table, dict) and len(table) == 1:
            ((part, table),) = table.items()
            parts.append(part)
    if not parts or not key.isprintable() or re.search("[#=]", re.sub(r"\".*?\"|'.*?'", "", key)):
        raise BadInput(
            f"{key[:80]!r} is not a setting's key. Write it as in rules.money.wage or "
            'endpoints."openai/x".concurrency.'
        )
    return parts


def _remove(config: dict[str, Any], path: Sequence[str]) -> None:
    table: Any = config
    for depth, part in enumerate(path, 1):
        known = table if isinstance(table, dict) else {}
        key = part if part in known else field_name(part)
        if key not in known:
            hint = did_you_mean(part, known)
            raise BadInput(f"The run has no setting '{'.'.join(path[:depth])}' to unset.{hint}")
        table = known.pop(key) if depth == len(path) else known[key]
