"""`longtown.blame` and `longtown.fork_without`."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from longtown.engine.blocking import run_blocking
from longtown.engine.sources import trust_plugins_of
from longtown.errors import BadInput, Paused, did_you_mean, require_extra
from longtown.experiments.runs.handle import Run, handle_of, opened
from longtown.files import StrPath
from longtown.files.settings import validate
from longtown.reports.toolkit.folder import report_folder
from longtown.reports.toolkit.text import VIEWER
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.explanation import Explanation
from longtown.responsibility.investigation import (
    CANDIDATES,
    DRAWS,
    GRACE_DAYS,
    SHORTLIST,
    BlameSettings,
    Investigation,
)
from longtown.responsibility.live import arm_label
from longtown.store.database import Location
from longtown.store.runs import StoredRun, get_run
from longtown.world.text import digest

log = logging.getLogger("longtown")


def blame(
    run: str | Run,
    *,
    event: int | None = None,
    outcome: str | None = None,
    stage: int | None = None,
    budget: float | None = None,
    candidates: int = CANDIDATES,
    shortlist: int = SHORTLIST,
    draws: int = DRAWS,
    grace: float = GRACE_DAYS,
    since: int = 1,
    reference: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: bool | StrPath = True,
    viewer: str | None = None,
    trust_plugins: bool = False,
    db: Location = None,
) -> Explanation:
    """Explain an `event` of a run, or how an `outcome` such as "alive < 5" came true.

    Stage 3 runs if it is free, or there is a `budget`. If it is cut short, the result's `status` is
    "paused", and the same call goes on from there. `report` is a folder, True for one in reports/,
    or False for none.
    """
    require_extra("lab", "scipy")
    settings = _settings_among(locals())
    with opened(run, db) as (database, stored):
        if trust_plugins:
            trust_plugins_of(database, stored)
        folder = report_folder(report, _report_name(stored, settings))
        stages = Investigation(database, stored, settings)
        found = stages.explanation
        if settings.stage != 1 and (settings.stage or stored.status != "imported"):
            stages.screen()
            if _goes_live(stages, settings):
                stages.test_live()
        if folder:
            from longtown.reports.blame.page import write_report

            if found.causes and stages.free:
                # A database that cannot be written costs the link, not the findings.
                with suppress(Paused):
                    found.causes[0].fork = _store_fork(stages, found.causes[0].candidate)
            found.report = write_report(found, settings, folder, viewer or VIEWER, database.label)
        return found


def fork_without(
    run: str | Run,
    candidate: str,
    *,
    event: int | None = None,
    outcome: str | None = None,
    budget: float | None = None,
    candidates: int = CANDIDATES,
    grace: float = GRACE_DAYS,
    since: int = 1,
    reference: str | None = None,
    trust_plugins: bool = False,
    db: Location = None,
) -> Run:
    """Store and play the world without a candidate, given by its id in the same call of `blame`."""
    settings = _settings_among(locals())
    with opened(run, db) as (database, stored):
        if trust_plugins:
            trust_plugins_of(database, stored)
        stages = Investigation(database, stored, settings)
        known = {each.id: each for each in stages.candidates()[0]}
        if candidate not in known:
            fix = did_you_mean(candidate, known) or f" Choose from: {', '.join(known)}."
            raise BadInput(f"--fork: there is no candidate '{candidate[:80]}'.{fix}")
        if settings.budget is None and stages.priced:
            raise BadInput("This fork asks paid models. Say what it may cost, with --budget USD.")
        return handle_of(database, get_run(database, _store_fork(stages, known[candidate])))


def _settings_among(arguments: Mapping[str, object]) -> BlameSettings:
    given = {name: value for name, value in arguments.items() if name in BlameSettings.model_fields}
    return validate(BlameSettings, given, "blame")


def _report_name(run: StoredRun, settings: BlameSettings) -> str:
    """A folder's name is cut short and loses its signs, so a mark keeps two questions apart."""
    name = f"{run.name}-event-{settings.event}"
    if settings.outcome is None and len(name) <= 60:
        return name
    mark = digest([run.name, settings.event, settings.outcome])[:6]
    return f"{run.name[:30]}-{str(settings.outcome or settings.event)[:20]}-{mark}"


def _goes_live(stages: Investigation, settings: BlameSettings) -> bool:
    estimate = stages.explanation.estimate
    if settings.stage == 2 or estimate is None:
        return False
    if settings.budget is None and estimate.cost_usd != 0:
        if settings.stage != 3:
            return False
        if estimate.cost_usd:
            raise BadInput(f"Stage 3 takes {estimate.describe()}. Allow that with --budget USD.")
    log.info("Stage 3 takes %s.", estimate.describe())
    return True


def _store_fork(stages: Investigation, candidate: Candidate) -> str:
    ending = run_blocking(stages.forks.react(arm_label([candidate.id]), candidate.intervention, 1))
    if isinstance(ending, Paused):
        raise ending
    return ending.fork or ""
