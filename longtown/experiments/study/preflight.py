"""Checks that need no model call, made before a study stores or spends anything."""

import logging

from longtown.agents.deciders import require_prices
from longtown.engine.registry import build_scenario
from longtown.engine.shocks import check_shocks
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput
from longtown.experiments.study.design import Design
from longtown.experiments.study.record import prompt_budgets
from longtown.store.database import Database
from longtown.store.runs import all_runs
from longtown.store.studies import find_study, members
from longtown.telemetry.analysis import analysis_for
from longtown.telemetry.outcomes import check_measure
from longtown.telemetry.watch import check_watch


def check_design(design: Design) -> None:
    metrics: set[str] = set()
    for name, config in design.conditions.items():
        try:
            check_watch(config.model_dump(mode="json"))
            simulation = Simulation(build_scenario(config))
            check_shocks(simulation.shocks, simulation.world)
            for model in simulation.seating.models():
                if config.of_model(model).stands_in:
                    simulation.deciders.get(model)
            if design.spec.budget is not None:
                embedder = filter(None, [config.memory.embedding_model])
                require_prices(config, [*simulation.seating.models(), *embedder])
        except BadInput as error:
            raise BadInput(f"{design.source}, condition '{name}': {error}") from None
        metrics |= analysis_for(config.model_dump(mode="json")).metrics.keys()
    for measure in design.spec.plan.measures:
        check_measure(measure, metrics, f"{design.source}, plan.measures")
    if len(prompt_budgets(c.model_dump(mode="json") for c in design.conditions.values())) > 1:
        logging.getLogger("longtown").warning(
            "The models do not all have one prompt budget, so they are not compared on equal "
            "terms. Set context_tokens and [prompts] under [world] only, unless that is the point."
        )


def check_names(db: Database, design: Design) -> None:
    """A run outside the study is taken into it only if a launch died just after making it."""
    study = design.spec.name
    own = {m.run.name for m in members(db, study)} if find_study(db, study) is not None else set()
    others = {run.name: run for run in all_runs(db) if run.name not in own}
    for cell in (cell for seed in design.spec.seeds for cell in design.cells(seed)):
        name = design.run_name(cell)
        forks = [item.fork_name(name) for item in design.controls(cell.condition)]
        for run in filter(None, map(others.get, [name, *forks])):
            parent = None if run.name == name else name
            if (run.seed, run.parent, run.tick) != (cell.seed, parent, run.fork_tick or 0):
                raise BadInput(
                    f"Study '{study}' needs the name '{run.name}', which another run in {db.label} "
                    "has. Rename the study, or remove that run with `longtown rm`."
                )
