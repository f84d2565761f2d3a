"""`longtown.flags` and `longtown.flag_theory`."""

import os
from dataclasses import asdict, replace
from typing import Any

from longtown.errors import BadInput
from longtown.lab.flags import sweep
from longtown.lab.flags.spec import FlagSpec
from longtown.lab.flags.sweep import FlagSweep
from longtown.lab.flags.theory import Population, exact, mean_field_accuracy
from longtown.lab.runs.configs import ConfigSource
from longtown.lab.trials.campaign import Campaign, Plan, report_folder
from longtown.lab.trials.settings import load_settings
from longtown.store.database import Location


def flags(
    config: ConfigSource = None,
    *,
    report: bool | str | os.PathLike[str] = True,
    db: Location = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> FlagSweep:
    """Sweep the Flag Game, and write the report to reports/NAME or `report`.

    `config` is a TOML file or a mapping, and `settings`, such as `agents=[4, 8]`, override its
    keys. The same call again goes on where it stopped, and pays for nothing twice.
    """
    spec = load_settings(FlagSpec, config, settings)
    folder = report_folder(report, spec.name)
    result = sweep.sweep(spec, Campaign(spec, db, workers, scheduler))
    if folder is None:
        return result
    from longtown.lab.flags.report import write_report

    return replace(result, report=str(write_report(spec, result, folder)))


def flag_theory(agents: int, *, zealots: float, rival: float, bias: float) -> dict[str, float]:
    """The two-belief model's exact long-run accuracy, and the probability of each outcome."""
    if not float(agents).is_integer():
        raise BadInput(f"agents is {agents}: give a whole number.")
    population = Population(int(agents), zealots, rival, bias)
    limit = {"mean_field_accuracy": mean_field_accuracy(population)}
    return asdict(population) | asdict(exact(population)) | limit


def theory_by_size(config: ConfigSource = None, **settings: Any) -> list[dict[str, float]]:
    spec = load_settings(FlagSpec, config, settings)
    shared = spec.model_dump(include={"zealots", "rival", "bias"})
    return [flag_theory(size, **shared) for size in spec.agents]


def plan(config: ConfigSource = None, **settings: Any) -> Plan:
    return sweep.plan(load_settings(FlagSpec, config, settings))
