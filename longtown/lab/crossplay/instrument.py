"""`longtown.crossplay`."""

import os
from dataclasses import replace
from typing import Any

from longtown.lab.crossplay import tournament
from longtown.lab.crossplay.spec import CrossplaySpec
from longtown.lab.crossplay.tournament import Crossplay
from longtown.lab.runs.configs import ConfigSource
from longtown.lab.trials.campaign import Campaign, Plan, report_folder
from longtown.lab.trials.settings import load_settings
from longtown.store.database import Location


def crossplay(
    config: ConfigSource = None,
    *,
    report: bool | str | os.PathLike[str] = True,
    db: Location = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Crossplay:
    """Play every player with every partner, and write the report to reports/NAME or `report`.

    `config` is a TOML file or a mapping, and `settings`, such as `repeats=5`, override its keys.
    The same call again goes on where it stopped, and pays for nothing twice.
    """
    spec = load_settings(CrossplaySpec, config, settings)
    folder = report_folder(report, spec.name)
    result = tournament.tournament(spec, Campaign(spec, db, workers, scheduler))
    if folder is None:
        return result
    from longtown.lab.crossplay.report import write_report

    return replace(result, report=str(write_report(spec, result, folder)))


def plan(config: ConfigSource = None, **settings: Any) -> Plan:
    return tournament.plan(load_settings(CrossplaySpec, config, settings))
