"""What a trace reads from the record, the forks that it then plays, and what it finds."""

from collections import Counter
from dataclasses import dataclass

from longtown.agents.deciders import require_prices
from longtown.agents.settings import STAND_INS
from longtown.engine.config import RunConfig
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, require_extra
from longtown.experiments.runs.configs import scenario_of
from longtown.experiments.short_runs import ShortRunsResult
from longtown.experiments.spread import Passage, Spread, cut_off, first_tellings, trace_run
from longtown.experiments.study.planted import Planted, planted_in
from longtown.scenarios.town.tracing.removal import Removal, Variant
from longtown.store.database import Database
from longtown.store.reads import models_at
from longtown.store.runs import StoredRun

MOST_FORKS = 1000
_FREE_REMOVALS = 3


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
