"""What the database remembers of a study's design, and how that may change once it has runs."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from longtown.agents.settings import ACCESS, ACCESS_OF_ENDPOINT
from longtown.engine.config import RunConfig
from longtown.engine.registry import read_config, stored_config
from longtown.errors import BadInput
from longtown.experiments.study.design import Design, flatten
from longtown.experiments.study.planted import Planted, shocks_of
from longtown.experiments.study.spec import Plan, StudySpec

# Settings that say how a run is carried out and paid for, and not what happens in it.
OPERATIONAL = ("days", "budget", "warning", *ACCESS)


class StudyRecord(BaseModel):
    """A study that only groups imported logs has none of these."""

    spec: StudySpec | None = None
    conditions: dict[str, dict[str, Any]] = {}
    current: list[str] = []
    """The conditions that the study file still names."""
    planted: dict[str, list[Planted]] = {}
    seed_order: list[int] = []
    """Every seed it has had. A seed's place here fixes its rotation, however the list changes."""
    first_plan: Plan = Plan()
    """The plan as it stood before any run finished. What is added later is exploratory."""
    pilot_seconds: dict[str, float] = {}
    file_budget: float | None = None
    """The budget in the study file, where `spec` has the one in force."""


def revise(old: StudyRecord, design: Design, started: Collection[str], seen: bool) -> StudyRecord:
    """The record after a launch. Refuses a change to a condition that has `started` its runs.

    Once a result has been `seen`, the first plan stays.
    """
    spec = design.spec
    for name in started:
        if change := change_to(old, design, name):
            raise BadInput(
                f"{design.source}: {change} has changed since study '{spec.name}' began, so old "
                "and new runs could not be compared. Change it back, or give the study or the "
                "condition a new name."
            )
    conditions = {name: _stored(config) for name, config in design.conditions.items()}
    return old.model_copy(
        update={
            "spec": spec,
            "conditions": conditions | old.conditions | conditions,
            "current": list(conditions),
            "planted": old.planted | design.planted,
            "seed_order": list(dict.fromkeys([*(old.seed_order if started else ()), *spec.seeds])),
            "first_plan": old.first_plan if seen else spec.plan,
        }
    )


def change_to(old: StudyRecord, design: Design, condition: str) -> str | None:
    """The first setting by which a condition's worlds would now differ from those recorded."""
    if old.spec and old.spec.rotate != design.spec.rotate:
        return "'rotate'"
    if old.spec and bool(old.spec.feed_seeds) != bool(design.spec.feed_seeds):
        return "'feed_seeds'"
    if condition not in old.conditions or condition not in design.conditions:
        return None
    # Reading it again fills in the settings that Longtown has gained since.
    configs = (read_config(stored_config(old.conditions[condition])), design.conditions[condition])
    before, after = (shaping(_stored(config)) for config in configs)
    # Models are dealt in the order listed, which == on two tables would ignore.
    for settings in (before, after):
        settings["models"] = list(settings["models"].items())
    changed = (key for key in before | after if before.get(key) != after.get(key))
    return next((f"'{key}' of condition '{condition}'" for key in changed), None)


def shaping(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that shape a world, by dotted name."""
    return {
        key: value
        for key, value in flatten(config, whole=("models",)).items()
        if (key.partition(".")[0] not in OPERATIONAL or key == "retries.tries")
        and not (key.startswith("endpoints.") and _is_operational(key, value))
    }


def prompt_budgets(configs: Iterable[Mapping[str, Any]]) -> set[tuple[int | None, ...]]:
    """Each distinct allowance of context and of memories among these configs' models."""
    budgets = set()
    for config in configs:
        for model in (each for each in config["models"] if not each.startswith("scripted")):
            own = config["endpoints"].get(model, {})
            prompts = config["prompts"] | (own.get("prompts") or {})
            memories = (value for key, value in prompts.items() if key.endswith("_tokens"))
            budgets.add((own.get("context_tokens") or config["context_tokens"], *memories))
    return budgets


def _is_operational(key: str, value: object) -> bool:
    return value is None or any(f".{name}." in f"{key}." for name in ACCESS_OF_ENDPOINT)


def _stored(config: RunConfig) -> dict[str, Any]:
    """With its shocks spelt one way, so that equal settings compare equal."""
    shocks = [
        {"kind": shock.kind} | shock.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        for shock in shocks_of(config)
    ]
    return config.model_dump(mode="json") | {"shocks": shocks}
