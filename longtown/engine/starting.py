"""Checking a new run or a fork before anything is paid for, and storing a run at tick 0."""

from functools import partial
from typing import Any

from longtown.agents.deciders import check_models, require_prices
from longtown.engine.config import RunConfig
from longtown.engine.door import RecordingDoor
from longtown.engine.scenario import Scenario
from longtown.engine.shocks import check_shocks, with_ids
from longtown.engine.simulation import Simulation
from longtown.store.database import Database
from longtown.store.records import Checkpoint
from longtown.store.runs import StoredRun
from longtown.store.tapes import recorded_values
from longtown.store.writer import create_run


async def check_run(
    db: Database,
    scenario: Scenario[Any, Any],
    door: RecordingDoor,
    checkpoint: Checkpoint | None,
    probe: bool,
) -> tuple[Simulation, RunConfig]:
    """Fail now on what would fail later. The config comes back with its tool modes settled.

    Without `probe` the models are taken on trust: a sweep checks them once, not for every run.
    """
    scenario.prepare(partial(recorded_values, db))
    simulation = Simulation(scenario, door, checkpoint)
    check_shocks(simulation.shocks, simulation.world)
    config: RunConfig = scenario.config
    config = config.model_copy(
        update={"shocks": with_ids(config.shocks, simulation.shocks, simulation.world)}
    )
    if probe:
        # A fork's parent has checked its own models, and their servers may be gone.
        seating, budgeted = simulation.seating, config.budget is not None
        models = seating.later_models(checkpoint.tick) if checkpoint else seating.models()
        config = await check_models(
            config, models, scenario.policies, door, budgeted, config.memory.embedding_model
        )
    check_prices(simulation)
    return simulation, config


def check_prices(simulation: Simulation) -> None:
    config: RunConfig = simulation.scenario.config
    if config.budget is not None:
        require_prices(config, simulation.models_called)


async def start_run(
    db: Database, name: str, scenario: Scenario[Any, Any], probe: bool
) -> StoredRun:
    """Store a new run at tick 0."""
    door = RecordingDoor()
    simulation, config = await check_run(db, scenario, door, None, probe)
    return create_run(
        db,
        simulation.latest,
        door.take_pending(),
        simulation.world.state.snapshot(),
        name=name,
        scenario=scenario.name,
        config=config.model_dump(mode="json"),
        seed=config.seed,
        rules_version=scenario.rules_version,
        planned_ticks=config.ticks,
        ticks_per_day=config.clock.ticks_per_day,
        agents=len(simulation.world.agents),
    )
