"""What runs would cost, worked out with no paid call.

What one run takes comes from a rehearsal of its config, or from a stretch of a stored run. A plan
says how many such runs there are.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from longtown.agents.prices import cost_of, price_of, total_cost
from longtown.agents.settings import STAND_INS, ModelSettings
from longtown.engine.blocking import run_blocking
from longtown.engine.config import RunConfig
from longtown.engine.conversation import ConversationSettings
from longtown.engine.registry import build_scenario
from longtown.engine.shocks import ModelShock, read_shocks, timed
from longtown.experiments.progress import current_progress
from longtown.experiments.rehearsal import Usage, rehearse, rehearse_probe
from longtown.experiments.runs.configs import ConfigSource, ModelChoice, load_config
from longtown.experiments.sampling import sample_of
from longtown.experiments.workers import run_jobs
from longtown.files.numbers import counted, dollars
from longtown.store.database import Database, Location
from longtown.store.inputs import recorded_values
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun

_MOST_REHEARSALS = 3
# Each rehearsal is cut to this many agent-ticks, which is the whole of the default world.
_REHEARSED = 7200


@dataclass(frozen=True)
class Totals:
    """What every estimate counts. Costs are None where a price is unknown."""

    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    cost_usd_cached: float | None  # Under the provider's rules for its cache.

    def summary(self) -> dict[str, Any]:
        """What the command prints with `--dry-run --json`."""
        return asdict(self)

    def cost_in_words(self) -> str:
        plain, cached = dollars(self.cost_usd), dollars(self.cost_usd_cached)
        return (
            plain if plain == cached else f"{cached} with the provider's cache ({plain} with none)"
        )


def totals_of(
    parts: Sequence[tuple[Totals, float]],
) -> tuple[int, int, int, float | None, float | None]:
    """The fields of `Totals`, for each part taken so many times."""
    return (
        round(sum(part.model_calls * times for part, times in parts)),
        round(sum(part.prompt_tokens * times for part, times in parts)),
        round(sum(part.completion_tokens * times for part, times in parts)),
        total_cost(part.cost_usd and part.cost_usd * times for part, times in parts),
        total_cost(p.cost_usd_cached and p.cost_usd_cached * times for p, times in parts),
    )


@dataclass(frozen=True)
class ModelCost(Totals):
    model: str


@dataclass(frozen=True)
class Planned:
    """`runs` runs, each of which pays for `share` of a config's calls, or of those given."""

    like: RunConfig | Sequence[ModelCost]
    runs: int
    share: float = 1


@dataclass(frozen=True)
class RunsEstimate(Totals):
    """For all of the work, were nothing stored yet and no run to end early."""

    name: str
    runs: int
    models: list[ModelCost]


@dataclass(frozen=True)
class ModelEstimate(ModelCost):
    model_calls_without_rest: int  # If every agent used every step of turns and talk.
    cost_usd_without_rest: float | None


@dataclass(frozen=True)
class CostEstimate(Totals):
    """From a few rehearsals in which scripted agents stand in for the models.

    It is for a world in which nobody dies: whether stand-ins starve says nothing about a model.
    """

    days: float
    agents: int
    rehearsals: int
    rehearsed_days: float
    rehearsed_agents: int
    models: tuple[ModelEstimate, ...]
    unit: str

    def summary(self) -> dict[str, Any]:
        return asdict(self) | {"models": [model.summary() for model in self.models]}

    def __str__(self) -> str:
        if not self.models:
            return "No model plays this world, so it makes no model call."
        lines = [
            f"If all {self.agents:,} agents live to the end of {self.unit} {self.days:,g}, "
            f"this world takes about {self.model_calls:,} model calls"
            + ("." if self.cost_usd is None else f" and {self.cost_in_words()}."),
            "The dead make no calls, so a world that collapses costs less, often several times.",
        ]
        for model in self.models:
            priced = model.cost_usd is not None
            lines += [
                f"\n{model.model}",
                f"  {model.model_calls:,} calls, {model.prompt_tokens:,} prompt tokens, "
                f"{model.completion_tokens:,} completion tokens",
                f"  {model.cost_in_words()}"
                if priced
                else "  Price unknown. Check the name, or give it a price under [endpoints].",
                f"  If it never rests and uses every step: {model.model_calls_without_rest:,} calls"
                + f", {dollars(model.cost_usd_without_rest)} with no cache" * priced,
            ]
        lines.append(
            "\nNo model was called: scripted agents stood in, for "
            f"{counted(self.rehearsals, 'rehearsal')} of {counted(self.rehearsed_days, self.unit)}"
            + f" with {self.rehearsed_agents} agents" * (self.rehearsed_agents < self.agents)
            + ".\nReal models write more and may rest less, so set --budget."
        )
        return "\n".join(lines)


def estimate(
    config: ConfigSource = None, *, model: ModelChoice = None, db: Location = None, **settings: Any
) -> CostEstimate:
    """Estimate the calls, tokens and cost of `run` with the same arguments. Nothing is stored."""
    return _estimate(load_config(config, model, **settings), db, probes=True)


def _estimate(checked: RunConfig, db: Location = None, *, probes: bool) -> CostEstimate:
    _say_what_is_left_out(checked)
    sample = sample_of(checked)
    ticks = min(checked.ticks, max(_REHEARSED // checked.agents, checked.clock.ticks_per_day))
    # In a far larger world the scaling is less sure than the seed, so one seed will do.
    is_near = ticks * checked.agents <= _REHEARSED and checked.ticks <= 10 * ticks
    count = _MOST_REHEARSALS if is_near else 1
    mean: defaultdict[str, Usage] = defaultdict(Usage)
    for offset in range(count):
        changed = {
            "seed": (checked.seed + offset) % 2**63,
            "memory": checked.memory.model_copy(update={"embedding_model": None}),
            "shocks": _with_models_in_reach(sample.config, ticks),
        }
        scenario = build_scenario(sample.config.model_copy(update=changed))
        scenario.prepare(partial(_feed_of, db))
        rehearsal = run_blocking(rehearse(scenario, ticks))
        stretch = 1 if rehearsal.finished else checked.ticks / rehearsal.ticks
        for label, usage in rehearsal.by_model.items():
            # An outside seat, and a class that is given no model, call none.
            if (seated := checked.of_model(label)).has_endpoint or seated.player in STAND_INS:
                mean[label].add(usage, sample.weight_of(label) * stretch / count)
    played = {label: usage for label, usage in mean.items() if usage.calls}
    probed = {label for label in played if probes and checked.of_model(label).has_endpoint}
    once = {label: run_blocking(rehearse_probe(scenario, label)) for label in probed}
    models = tuple(_priced(checked, each, played[each], once.get(each, Usage())) for each in played)
    days = round(ticks / checked.clock.ticks_per_day, 2)
    totals = totals_of([(model, 1) for model in models])
    sizes = (checked.days, checked.agents, count, days, sample.config.agents)
    return CostEstimate(*totals, *sizes, models, scenario.unit)


def _say_what_is_left_out(config: RunConfig) -> None:
    log = logging.getLogger("longtown")
    if embedder := config.memory.embedding_model:
        log.warning("This leaves out the embeddings by %s.", embedder)
    written = [timed(shock, 1) for shock in config.warning.shocks]
    for shock in read_shocks(written, build_scenario(config).shock_types) if written else ():
        if isinstance(shock, ModelShock) and config.of_model(shock.model).has_endpoint:
            log.warning("This leaves out %s, which an alarm would bring in.", shock.model)


def rehearsed(plan: Iterable[Planned], workers: int | None) -> list[Planned]:
    """The plan with each config replaced by its calls. Equal configs share a rehearsal.

    Many runs share one probe, so it is left out.
    """
    keyed = [(p, p.like.model_dump_json() if isinstance(p.like, RunConfig) else "") for p in plan]
    configs = {
        key: each.like.model_dump(mode="json")
        for each, key in keyed
        if isinstance(each.like, RunConfig)
        and any(each.like.of_model(label).route != "scripted" for label in each.like.labels())
    }
    found: dict[str, Sequence[ModelCost]] = {}
    for (key, _), one in run_jobs(
        lambda job: _estimate(load_config(job[1], None), probes=False),
        configs.items(),
        workers=workers if len(configs) > 1 else 1,
    ):
        found[key] = one.models
        current_progress().counted("rehearsals", len(found), len(configs))
    return [replace(each, like=found.get(key, ())) if key else each for each, key in keyed]


def recorded(
    db: Database, run: StoredRun, ticks: tuple[int, int], models: Iterable[ModelSettings]
) -> list[ModelCost]:
    """What a stretch of a stored run would take if its calls were made again.

    A reply that a fork took from its parent is stored as free, but is not free to ask again. It is
    priced by its tokens, and so is one from before its model had a price.
    """
    prices = {model.name: price_of(model) for model in models}
    names = ("model", "prompt_tokens", "completion_tokens", "cached_tokens", "cost_usd")
    calls = []
    for row in read_rows(db, run, "model_calls", ticks=ticks, columns=names):
        model, read, written, cached, paid = row.values()
        again = paid or cost_of(prices.get(model), read, written, cached)
        calls.append(ModelCost(1, read, written, again, again, model))
    return estimate_runs(run.name, [Planned(calls, 1)]).models


def estimate_runs(name: str, plan: Iterable[Planned], workers: int | None = 1) -> RunsEstimate:
    plan = rehearsed(plan, workers)
    parts = [
        (cost, each.runs * each.share)
        for each in plan
        if each.runs and not isinstance(each.like, RunConfig)
        for cost in each.like
    ]
    models = [
        ModelCost(*totals_of([part for part in parts if part[0].model == model]), model)
        for model in dict.fromkeys(cost.model for cost, _ in parts)
    ]
    return RunsEstimate(*totals_of(parts), name, sum(each.runs for each in plan), models)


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


def _feed_of(location: Location, run: str, purpose: str) -> list[Any]:
    """A feed may replay another run's weather or news; nothing else opens the database."""
    with Database(location) as db:
        return list(recorded_values(db, run, purpose))


def _priced(config: RunConfig, label: str, rehearsed: Usage, probe: Usage) -> ModelEstimate:
    usage = Usage()
    usage.add(rehearsed, rehearsed.seat_ticks / (rehearsed.agent_ticks or rehearsed.seat_ticks))
    more = max(1, usage.agent_ticks * _most_steps(config) / usage.calls)
    restless = replace(probe)
    restless.add(usage, more)
    usage.add(probe)
    price = price_of(config.of_model(label))
    read, written = usage.prompt_tokens, usage.completion_tokens
    return ModelEstimate(
        round(usage.calls),
        round(read),
        round(written),
        cost_of(price, read, written),
        cost_of(price, read, written, usage.cached_tokens, usage.written_tokens),
        label,
        round(restless.calls),
        cost_of(price, restless.prompt_tokens, restless.completion_tokens),
    )


def _most_steps(config: RunConfig) -> float:
    """An agent's in a tick. A place has a number of answers, so pairs talk the most."""
    if config.most_calls_a_day is not None:
        return config.most_calls_a_day / config.agents / config.clock.ticks_per_day
    turn = config.turn
    if not (isinstance(turn, ConversationSettings) and turn.reaction_steps and config.agents > 1):
        return turn.steps
    return turn.steps + (turn.conversation_steps / 2 or turn.reaction_steps)
