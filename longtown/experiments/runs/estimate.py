"""What a run would cost, worked out with no paid call."""

import logging
from collections import defaultdict
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from longtown.agents.prices import cost_of, price_of, total_cost
from longtown.engine.blocking import run_blocking
from longtown.engine.config import RunConfig
from longtown.engine.registry import build_scenario
from longtown.engine.shocks import ModelShock, read_shocks
from longtown.experiments.runs.configs import ConfigSource, ModelChoice, load_config
from longtown.experiments.runs.rehearsal import Usage, rehearse
from longtown.files.numbers import counted, dollars
from longtown.store.database import Database, Location
from longtown.store.inputs import recorded_values

_MOST_REHEARSALS = 3
# Each rehearsal is cut to this many agent-ticks, which is the whole of the default world.
_REHEARSED = 7200


@dataclass(frozen=True)
class ModelEstimate:
    """Costs are None where the price is unknown."""

    model: str
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    cost_usd_cached: float | None  # If the provider's cache served every repeated prefix.
    model_calls_without_rest: int  # If every agent used every step of a turn in every tick.
    cost_usd_without_rest: float | None


@dataclass(frozen=True)
class CostEstimate:
    """From a few rehearsals in which scripted agents stand in for the models.

    It is for a world in which nobody dies: whether stand-ins starve says nothing about a model.
    """

    days: float
    agents: int
    rehearsals: int
    rehearsed_days: float
    models: tuple[ModelEstimate, ...]

    @property
    def model_calls(self) -> int:
        return sum(model.model_calls for model in self.models)

    @property
    def prompt_tokens(self) -> int:
        return sum(model.prompt_tokens for model in self.models)

    @property
    def completion_tokens(self) -> int:
        return sum(model.completion_tokens for model in self.models)

    @property
    def cost_usd(self) -> float | None:
        return total_cost(model.cost_usd for model in self.models)

    def summary(self) -> dict[str, Any]:
        totals = ("model_calls", "prompt_tokens", "completion_tokens", "cost_usd")
        listed = {"models": [asdict(model) for model in self.models]}
        return asdict(self) | listed | {name: getattr(self, name) for name in totals}

    def __str__(self) -> str:
        if not self.models:
            return "Only scripted agents play this world: it makes no model call."
        lines = [
            f"If all {self.agents} agents live to the end of day {self.days:g}, this world takes "
            f"about {self.model_calls:,} model calls"
            + ("." if self.cost_usd is None else f" and {dollars(self.cost_usd)}."),
            "The dead make no calls, so a world that collapses costs less, often several times.",
        ]
        for model in self.models:
            priced = model.cost_usd is not None
            lines += [
                f"\n{model.model}",
                f"  {model.model_calls:,} calls, {model.prompt_tokens:,} prompt tokens, "
                f"{model.completion_tokens:,} completion tokens",
                f"  {dollars(model.cost_usd)}, or {dollars(model.cost_usd_cached)} with caching"
                if priced
                else "  Price unknown. Check the name, or give it a price under [endpoints].",
                f"  If it never rests and uses every step: {model.model_calls_without_rest:,} calls"
                + f", {dollars(model.cost_usd_without_rest)}" * priced,
            ]
        lines.append(
            "\nNo model was called: scripted agents stood in, for "
            f"{counted(self.rehearsals, 'rehearsal')} of {counted(self.rehearsed_days, 'day')}.\n"
            "Real models write more and may rest less, so set --budget."
        )
        return "\n".join(lines)


def estimate(
    config: ConfigSource = None, *, model: ModelChoice = None, db: Location = None, **settings: Any
) -> CostEstimate:
    """Estimate the calls, tokens and cost of `run` with the same arguments. Nothing is stored."""
    checked = load_config(config, model, **settings)
    if embedder := checked.memory.embedding_model:
        logging.getLogger("longtown").warning("This leaves out the embeddings by %s.", embedder)
    ticks = min(checked.ticks, max(_REHEARSED // checked.agents, checked.clock.ticks_per_day))
    count = 1 if ticks * checked.agents > _REHEARSED else _MOST_REHEARSALS
    mean: defaultdict[str, Usage] = defaultdict(Usage)
    for offset in range(count):
        changed = {
            "seed": (checked.seed + offset) % 2**63,
            "memory": checked.memory.model_copy(update={"embedding_model": None}),
            "shocks": _with_models_in_reach(checked, ticks),
        }
        scenario = build_scenario(checked.model_copy(update=changed))
        scenario.prepare(partial(_recorded, db))
        rehearsal = run_blocking(rehearse(scenario, ticks))
        stretch = 1 if rehearsal.finished else checked.ticks / rehearsal.ticks
        for label, usage in rehearsal.by_model.items():
            mean[label].add(usage, stretch / count)
    return CostEstimate(
        checked.days,
        checked.agents,
        count,
        round(ticks / checked.clock.ticks_per_day, 2),
        tuple(_priced(checked, label, usage) for label, usage in mean.items() if usage.calls),
    )


def _with_models_in_reach(config: RunConfig, ticks: int) -> tuple[dict[str, Any], ...]:
    """A model that takes over halfway through the run does so halfway through its rehearsal."""
    shocks = read_shocks(config.shocks, build_scenario(config).shock_types)
    return tuple(
        {"kind": shock.kind, "model": shock.model, "agents": shock.agents}
        | {"tick": (shock.due_tick(config.clock) - 1) * ticks // config.ticks + 1}
        if isinstance(shock, ModelShock)
        else written
        for written, shock in zip(config.shocks, shocks, strict=True)
    )


def _recorded(location: Location, run: str, purpose: str) -> list[Any]:
    """A feed may replay another run's weather or news; nothing else opens the database."""
    with Database(location) as db:
        return list(recorded_values(db, run, purpose))


def _priced(config: RunConfig, label: str, rehearsed: Usage) -> ModelEstimate:
    usage = Usage()
    usage.add(rehearsed, rehearsed.seat_ticks / (rehearsed.agent_ticks or rehearsed.seat_ticks))
    price = price_of(config.of_model(label))
    read, written = usage.prompt_tokens, usage.completion_tokens
    without_rest = max(usage.calls, usage.agent_ticks * config.turn.steps)
    more = without_rest / usage.calls
    return ModelEstimate(
        label,
        round(usage.calls),
        round(read),
        round(written),
        cost_of(price, read, written),
        cost_of(price, read, written, usage.repeated_tokens),
        round(without_rest),
        cost_of(price, more * read, more * written),
    )
