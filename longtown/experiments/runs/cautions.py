"""Saying so when something that a user asked for may not do what they expect."""

import logging
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from longtown.engine.config import RunConfig
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import DecisionShock, MemoryShock, Shock
from longtown.engine.simulation import REPLACED
from longtown.experiments.runs.configs import rules_warning
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun

log = logging.getLogger("longtown")


def caution_late_shocks(shocks: Iterable[Shock], config: RunConfig) -> None:
    for shock in shocks:
        if (due := shock.due_tick(config.clock)) > config.ticks:
            log.warning(
                "The %s shock is due at tick %d, but the run ends at tick %d. "
                "It applies only if you give the run more days.",
                *(shock.kind, due, config.ticks),
            )


def caution_idle_shocks(
    db: Database, run: StoredRun, shocks: Iterable[Shock], config: RunConfig
) -> None:
    """After the run: the shocks that came due, but found nothing to change."""
    for shock in shocks:
        if (due := shock.due_tick(config.clock)) > run.tick:
            continue
        if isinstance(shock, DecisionShock):
            _caution_unreplaced(db, run, shock, due)
        elif isinstance(shock, MemoryShock) and shock.forget:
            edits = list(read_rows(db, run, "events", ticks=(due, due), kind="shock"))
            if not any(edit["data"].get("forgotten") for edit in edits):
                log.warning(
                    "Nothing was forgotten: no memory of %s held '%s' at tick %d.",
                    *(", ".join(shock.agents) or "any agent", shock.forget, due),
                )


def _caution_unreplaced(db: Database, run: StoredRun, shock: DecisionShock, due: int) -> None:
    made = read_rows(db, run, "decisions", ticks=(due, due), reason=REPLACED)
    replaced = [decision["id"] for decision in made]
    planned = [call.tool for call in shock.calls]
    for action in read_rows(db, run, "actions", ticks=(due, due), decision=replaced, ok=False):
        if action["tool"] in planned:
            log.warning("The call of %s was refused: %s", action["tool"], action["result"])
    if not replaced:
        log.warning(
            "No decision was replaced: %s made no such decision in tick %d. "
            "The decisions table has the ticks of their turns.",
            *(", ".join(shock.agents) or "the agents", due),
        )


def caution_other_rules(run: StoredRun, scenario: Scenario[Any, Any]) -> None:
    if warning := rules_warning(run, scenario):
        log.warning(warning)


def caution_unpriced_calls(run: StoredRun, config: RunConfig) -> None:
    if config.budget is not None and run.cost_usd is None:
        log.warning(
            "Earlier calls of '%s' had no price, so the budget does not count them.", run.name
        )


def caution_outranked_settings(settings: Mapping[str, Any], config: RunConfig) -> None:
    """A model's own table outranks a setting for every model, even one given as a flag."""
    for key in ("api_base", "api_key_env", "concurrency"):
        for label, table in config.endpoints.items():
            own, asked = getattr(table, key), settings.get(key)
            if asked and own and own != asked:
                flag = shlex.quote(f'endpoints."{label}".{key}={asked}')
                log.warning(
                    "%s keeps its own %s, %s. To change it: --set %s", label, key, own, flag
                )
