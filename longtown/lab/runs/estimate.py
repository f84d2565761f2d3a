"""What a run would cost, worked out with no paid call."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from longtown.agents.prices import cost_of, price_of
from longtown.engine.blocking import run_blocking
from longtown.engine.config import RunConfig
from longtown.lab.runs.configs import ConfigSource, ModelChoice, load_config
from longtown.lab.runs.rehearsal import Usage, rehearse
from longtown.scenarios.registry import build_scenario
from longtown.store.database import Database, Location
from longtown.store.tapes import recorded_values

_MOST_REHEARSALS = 3
# Each rehearsal is cut to this many agent-ticks, which is the whole of the default world.
_REHEARSED = 7200


@dataclass(frozen=True)
class ModelEstimate:
    """Costs are None where the price is unknown."""

    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    cost_usd_cached: float | None  # If the provider's cache served every repeated prefix.
    calls_if_restless: int  # If every agent used every step of a turn in every tick.
    cost_usd_if_restless: float | None


@dataclass(frozen=True)
class Estimate:
    """From a few rehearsals in which scripted agents stand in for the models.

    It is for a world in which nobody dies: whether stand-ins starve says nothing about a model.
    """

    days: float
    agents: int
    rehearsals: int
    rehearsed_days: float
    models: tuple[ModelEstimate, ...]

    @property
    def tokens(self) -> int:
        return sum(model.prompt_tokens + model.completion_tokens for model in self.models)

    @property
    def cost_usd(self) -> float | None:
        return _total(model.cost_usd for model in self.models)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "model_calls": sum(model.calls for model in self.models),
            "prompt_tokens": sum(model.prompt_tokens for model in self.models),
            "completion_tokens": sum(model.completion_tokens for model in self.models),
            "tokens": self.tokens,
            "cost_usd": self.cost_usd,
        }

    def describe(self) -> str:
        if not self.models:
            return "Only scripted agents play this world: it makes no model call."
        lines = [f"Estimate for {self.agents} agents and {self.days:g} days. No model was called."]
        for model in self.models:
            lines += [
                f"\n{model.model}",
                f"  {model.calls:,} calls, {model.prompt_tokens:,} prompt tokens, "
                f"{model.completion_tokens:,} completion tokens",
                f"  {_dollars(model.cost_usd)}, or {_dollars(model.cost_usd_cached)} with caching"
                if model.cost_usd is not None
                else "  Price unknown. Give it one under [endpoints] to see a cost.",
                f"  If it never rests and uses every step: {model.calls_if_restless:,} calls"
                + f", {_dollars(model.cost_usd_if_restless)}" * (model.cost_usd is not None),
            ]
        lines.append(
            f"\nScripted agents stood in for the models: {self.rehearsals} rehearsal(s) of "
            f"{self.rehearsed_days:g} days.\nThis assumes that nobody dies. "
            "Real models write more and may rest less: set --budget."
        )
        return "\n".join(lines)


def estimate(
    config: ConfigSource = None, *, model: ModelChoice = None, db: Location = None, **settings: Any
) -> Estimate:
    """Estimate the calls, tokens and cost of `run` with the same arguments. Nothing is stored."""
    checked = load_config(config, model, **settings)
    ticks = min(checked.ticks, max(_REHEARSED // checked.agents, checked.clock.ticks_per_day))
    count = 1 if ticks * checked.agents > _REHEARSED else _MOST_REHEARSALS
    mean: defaultdict[str, Usage] = defaultdict(Usage)
    for offset in range(count):
        changed = {
            "seed": (checked.seed + offset) % 2**63,
            "memory": checked.memory.model_copy(update={"embedding_model": None}),
        }
        scenario = build_scenario(checked.model_copy(update=changed))
        scenario.prepare(partial(_recorded, db))
        rehearsal = run_blocking(rehearse(scenario, ticks))
        stretch = 1 if rehearsal.finished else checked.ticks / rehearsal.ticks
        for label, usage in rehearsal.by_model.items():
            mean[label].add(usage, stretch / count)
    return Estimate(
        checked.days,
        checked.agents,
        count,
        round(ticks / checked.clock.ticks_per_day, 2),
        tuple(_priced(checked, label, usage) for label, usage in mean.items() if usage.calls),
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
    restless = max(usage.calls, usage.agent_ticks * config.turn.steps)
    more = restless / usage.calls
    return ModelEstimate(
        label,
        round(usage.calls),
        round(read),
        round(written),
        cost_of(price, read, written),
        cost_of(price, read, written, usage.repeated_tokens),
        round(restless),
        cost_of(price, more * read, more * written),
    )


def _total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else sum(filter(None, listed))


def _dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:,.{2 if amount >= 0.1 else 4}f}"
