"""What a trace reads from the record, its forks without each teller, and what it finds."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from longtown.agents.deciders import require_prices
from longtown.agents.settings import STAND_INS
from longtown.engine.config import RunConfig
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.experiments.runner import Fork, Runner, WantedRun, config_for_fork
from longtown.experiments.runs.configs import scenario_of
from longtown.experiments.short_runs import ShortRunsResult, Usage, derived_seed
from longtown.experiments.spread import (
    Passage,
    Spread,
    cut_off,
    first_tellings,
    told_others,
    trace_run,
)
from longtown.experiments.study.design import Planted, planted_in
from longtown.reports.toolkit.text import slug
from longtown.store.database import Database
from longtown.store.reads import models_at
from longtown.store.runs import StoredRun
from longtown.telemetry.statistics import Estimate, mean_interval, wilson_interval

MOST_FORKS = 1000
_FREE_REMOVALS = 3


@dataclass(frozen=True)
class Removal:
    """Counts are of the others who were told, so the one removed is left out on both sides."""

    agent: str
    predicted: int  # By the recorded chains alone.
    told_with: int
    told_without: int  # In a fork with the run's own seed.
    change: Estimate  # Without less with, over pairs of reseeded forks.
    stopped: Estimate  # The share of the reseeded forks in which nobody was told.
    runs: list[str]


@dataclass(frozen=True)
class Variant:
    without: str | None
    repeat: int  # 0 keeps the run's own seed.


@dataclass(frozen=True)
class Forked:
    run: str
    spread: Spread
    usage: Usage


@dataclass(frozen=True)
class Forker:
    parent: StoredRun
    planted: Planted
    budget: float | None

    @property
    def family(self) -> str:
        """The uid keeps the forks of a removed run from passing for those of its namesake."""
        return f"trace-{self.parent.uid[:8]}"

    async def play(self, runner: Runner, variant: Variant) -> Forked:
        parent, planted, repeat = self.parent, self.planted, variant.repeat
        who = f"without-{slug(variant.without)}" if variant.without else "with-all"
        name = f"{self.family}/item-{planted.number}-to-{parent.tick}-{who}-{repeat}"
        shocks: list[dict[str, Any]] = []
        if repeat:
            shocks.append({"kind": "seed", "seed": derived_seed(parent.seed or 0, repeat)})
        if variant.without:
            shocks.append({"kind": "departure", "agents": [variant.without]})
        config = config_for_fork(parent, parent.tick, self.budget)
        fork = Fork(parent.name, planted.tick - 1, shocks)
        run = await runner.play(WantedRun(name, config, fork))
        spread = trace_run(runner.db, run, planted.item_in(runner.db, run))
        return Forked(run.name, spread, Usage.of(runner.db, run))


def compare(agent: str, actual: Spread, forks: dict[Variant, Forked], seeds: int) -> Removal:
    def told(without: str | None, repeat: int) -> int:
        return told_others(forks[Variant(without, repeat)].spread, agent)

    reseeded = range(1, seeds + 1)
    return Removal(
        agent,
        told_others(actual, agent) - cut_off(actual, agent),
        told_others(actual, agent),
        told(agent, 0),
        mean_interval([told(agent, repeat) - told(None, repeat) for repeat in reseeded]),
        wilson_interval(sum(told(agent, repeat) == 0 for repeat in reseeded), seeds),
        [forks[Variant(agent, repeat)].run for repeat in range(seeds + 1)],
    )


@dataclass(frozen=True)
class Teller:
    agent: str
    tellings: int  # Each hearer of each telling counts once.
    told_first: int
    cut_off: int  # Others whom no recorded chain reaches without this one.


@dataclass(frozen=True)
class Plan:
    config: RunConfig
    cast: list[str]
    called: list[str]  # The cast, and the model that embeds memories.
    planted: Planted
    text: str
    spread: Spread
    tellers: list[Teller]
    tested: list[str]
    forks: list[Variant]


@dataclass(frozen=True)
class Trace(ShortRunsResult):
    """Its runs, calls and cost are those of the forks."""

    run: str
    text: str
    tick: int
    population: int
    first_holders: list[str]
    stages: dict[str, dict[str, int]]  # The tick at which each agent first saw it, stored it, ...
    chain: list[Passage]  # How each of the others first came by it.
    tellers: list[Teller]
    removals: list[Removal]


def plan_trace(
    db: Database,
    run: StoredRun,
    item: int | None,
    removals: int | None,
    seeds: int,
    budget: float | None,
) -> Plan:
    require_extra("lab", "scipy")
    for name, count in (("removals", removals or 0), ("seeds", seeds)):
        if not 0 <= count <= MOST_FORKS:
            raise BadInput(f"{name} is {count}: give a number from 0 to {MOST_FORKS}.")
    scenario = scenario_of(run, budget=budget)
    config = scenario.config
    planted = _chosen(run, planted_in(config), item)
    followed = planted.item_in(db, run)
    spread = trace_run(db, run, followed)
    # A fork also pays for a model that a shock has since replaced, and for embeddings.
    simulation = Simulation(scenario)
    cast, called = simulation.seating.models(), simulation.models_called
    if budget is not None:
        require_prices(config, called)
    if removals is None:
        removals = (
            _FREE_REMOVALS if all(config.of_model(m).player in STAND_INS for m in called) else 0
        )

    tellers, born = _tellers(spread), models_at(db, run, planted.tick - 1)
    tested = [teller.agent for teller in tellers if teller.agent in born][:removals]
    forks = [Variant(agent, repeat) for agent in tested for repeat in range(seeds + 1)]
    forks += [Variant(None, repeat + 1) for repeat in range(seeds) if tested]
    return Plan(config, cast, called, planted, followed.text, spread, tellers, tested, forks)


def _tellers(spread: Spread) -> list[Teller]:
    """Those whom the spread leans on most come first."""
    firsts = Counter(passage.passer for passage in first_tellings(spread))
    tellers = [
        Teller(agent, tellings, firsts[agent], cut_off(spread, agent))
        for agent, tellings in Counter(passage.passer for passage in spread.passages).items()
    ]
    return sorted(tellers, key=lambda each: (-each.cut_off, -each.told_first, -each.tellings))


def _chosen(run: StoredRun, planted: list[Planted], number: int | None) -> Planted:
    if not planted:
        raise BadInput(
            f"Nothing was planted in '{run.name}'. Run or fork a town with a rumour shock."
        )
    found = [each for each in planted if number in (None, each.number)]
    if len(found) != 1:
        options = ", ".join(f"{each.number} ({each.kind})" for each in planted)
        raise BadInput(f"Say with --item which of the run's shocks to follow: {options}.")
    if found[0].tick > run.tick:
        raise BadInput(f"'{run.name}' stopped before that was planted. Resume it with more --days.")
    return found[0]
