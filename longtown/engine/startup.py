"""Checking a new run or a fork and probing its models, and storing a run at tick 0."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from longtown.agents.deciders import check_models, require_prices
from longtown.engine.config import RunConfig
from longtown.engine.recorder import BudgetSpent, InputRecorder
from longtown.engine.sample import sample_observation
from longtown.engine.scenario import Scenario
from longtown.engine.seating import Seating
from longtown.engine.shocks import check_shocks, read_shocks, timed, with_ids
from longtown.engine.simulation import Simulation
from longtown.engine.sources import sources_of
from longtown.errors import BadInput
from longtown.store.database import Database
from longtown.store.inputs import StoredInputs, recorded_values
from longtown.store.records import DISCARDED, Checkpoint, InputRecord
from longtown.store.runs import StoredRun, get_run
from longtown.store.spending import open_account, record_spending
from longtown.store.writer import RunWriter, create_run
from longtown.world.inputs import InputKey


def recorder_before_start(
    db: Database, account: int, budget: float | None, check_budget: Callable[[], None] | None
) -> InputRecorder:
    """Probes go on the account at once, since their run may fail to start and never be stored."""

    def store(record: InputRecord) -> None:
        record_spending(db, account, record)
        if record.key.purpose != DISCARDED:
            recorder.pending.append(record)

    recorder = InputRecorder(store=store, budget=budget, check_budget=check_budget)
    return recorder


async def check_run(
    db: Database,
    scenario: Scenario[Any, Any],
    recorder: InputRecorder,
    checkpoint: Checkpoint | None,
    probe: bool,
) -> tuple[Simulation, RunConfig]:
    """Fail now on what would fail later. The config comes back with its tool modes settled.

    Without `probe` the models are taken on trust: a sweep checks them once, not for every run.
    Probes that the run's budget does not reach are left to `finish_probes`.
    """
    scenario.prepare(partial(recorded_values, db))
    simulation = Simulation(scenario, recorder, checkpoint)
    check_shocks(simulation.shocks, simulation.world)
    simulation.check_agents()
    check_alarm_shocks(simulation)
    config: RunConfig = scenario.config
    config = config.model_copy(
        update={"shocks": with_ids(config.shocks, simulation.shocks, simulation.world)}
    )
    if probe:
        # A fork's parent has checked its own models, and their servers may be gone.
        seating = simulation.seating
        models = seating.later_models(checkpoint.tick) if checkpoint else seating.models()
        config = await _probed(config, models, scenario, recorder)
    check_prices(simulation)
    return simulation, config


def check_alarm_shocks(simulation: Simulation, *, budgeted: bool = False) -> None:
    """They are tried as if they were due at once. `budgeted`: the run is under a shared budget."""
    scenario, tick = simulation.scenario, simulation.world.tick + 1
    written = scenario.config.warning.shocks
    try:
        if any(timed(shock, tick) == shock for shock in written):
            raise BadInput("they apply when the alarm sounds, so remove their day, hour or tick.")
        shocks = read_shocks([timed(shock, tick) for shock in written], scenario.shock_types)
        check_shocks(shocks, simulation.world)
        models = Seating(scenario.config, scenario.default_cast, shocks).later_models()
        for model in models:
            simulation.deciders.get(model)
        if budgeted or scenario.config.budget is not None:
            require_prices(scenario.config, models)
    except BadInput as error:
        raise BadInput(f"warning.shocks: {error}") from None


def unprobed_models(scenario: Scenario[Any, Any]) -> list[str]:
    """The real models whose tool mode or cap on replies is not settled."""
    config: RunConfig = scenario.config
    shocks = read_shocks(config.shocks, scenario.shock_types)
    labels = Seating(config, scenario.default_cast, shocks).models()
    return [
        label
        for label, model in zip(labels, map(config.of_model, labels), strict=True)
        if model.has_endpoint and (model.tool_mode == "auto" or model.max_tokens is None)
    ]


async def finish_probes(
    db: Database,
    run: StoredRun,
    scenario: Scenario[Any, Any],
    check_budget: Callable[[], None] | None,
) -> RunConfig:
    """Make the probes that a run could not afford at its start. Returns its settled config."""
    with RunWriter(db, run) as writer:
        run = get_run(db, run.name)
        recorded = StoredInputs(db, run)
        recorder = InputRecorder(
            own=lambda key, digest: recorded(key, digest) or recorded(forks_key(key, run), digest),
            store=writer.store_input,
            budget=scenario.config.budget,
            spent=run.spent_usd or 0.0,
            check_budget=check_budget,
        )
        return await _probed(scenario.config, unprobed_models(scenario), scenario, recorder)


def forks_key(probe: InputKey, fork: StoredRun) -> InputKey:
    """Where a fork keeps a probe of its own, apart from those that it copied from its parent."""
    return probe._replace(purpose=f"probe for {fork.uid[:8]}")


async def _probed(
    config: RunConfig, models: Iterable[str], scenario: Scenario[Any, Any], recorder: InputRecorder
) -> RunConfig:
    """Once the run's own budget is spent, the config stays unsettled and the run can only pause."""
    budgeted, embedder = config.budget is not None, config.memory.embedding_model
    try:
        sample = partial(sample_observation, scenario)
        return await check_models(
            config, models, scenario.policies, sample, recorder, budgeted, embedder
        )
    except BudgetSpent:
        if not recorder.budget_is_spent:
            raise
        return config


def check_prices(simulation: Simulation, *, budgeted: bool = False) -> None:
    """`budgeted`: the run is under a shared budget."""
    config: RunConfig = simulation.scenario.config
    if budgeted or config.budget is not None:
        require_prices(config, simulation.models_called)


async def start_run(
    db: Database,
    name: str,
    scenario: Scenario[Any, Any],
    probe: bool,
    check_budget: Callable[[], None] | None = None,
    shared_account: str | None = None,
) -> StoredRun:
    """Store a new run at tick 0."""
    account = open_account(db, name, shared_account)
    recorder = recorder_before_start(db, account, scenario.config.budget, check_budget)
    simulation, config = await check_run(db, scenario, recorder, None, probe)
    return create_run(
        db,
        simulation.latest,
        recorder.take_pending(),
        simulation.world.state.snapshot(),
        sources_of(scenario),
        name=name,
        account=account,
        scenario=scenario.name,
        config=config.model_dump(mode="json"),
        seed=config.seed,
        rules_version=scenario.rules_version,
        planned_ticks=config.ticks,
        ticks_per_day=config.clock.ticks_per_day,
        agents=len(simulation.world.agents),
    )
