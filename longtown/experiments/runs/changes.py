"""What may change in a config once its run has begun."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from longtown.agents.consent import remember_named
from longtown.agents.deciders import require_same_requests
from longtown.agents.settings import ACCESS
from longtown.engine.config import RunConfig
from longtown.engine.registry import stored_config
from longtown.engine.scenario import Scenario
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.runs.configs import load_config, require_executable, scenario_of
from longtown.files.spellings import field_name
from longtown.store.runs import StoredRun

# None of these shapes the world.
_CHANGEABLE = ("days", "budget", "realtime", "timezone", "warning", "outcome", "endpoints", *ACCESS)
_LONGEST_KEY = 400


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
