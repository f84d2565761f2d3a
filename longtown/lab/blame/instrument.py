"""The public way to ask who caused something in a run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from longtown.errors import BadInput, Paused, did_you_mean, require_extra
from longtown.files.settings import validate
from longtown.lab.blame.candidates.candidate import Candidate
from longtown.lab.blame.records.incident import find_incident
from longtown.lab.blame.result import Explanation
from longtown.lab.blame.settings import BlameSettings
from longtown.lab.blame.stages.live import arm_label
from longtown.lab.blame.stages.sequence import Stages
from longtown.lab.reporting.links import VIEWER
from longtown.lab.reporting.text import slug
from longtown.lab.runs.handle import Run, handle_of
from longtown.store.copies import copy_run
from longtown.store.database import Database, Location
from longtown.store.runs import get_run

log = logging.getLogger("longtown")


def blame(
    run: str,
    *,
    event: int | None = None,
    outcome: str | None = None,
    db: Location = None,
    report: str | os.PathLike[str] | bool = True,
    viewer: str = VIEWER,
    **settings: Any,
) -> Explanation:
    """Explain an event of a run, or the moment at which a condition on its metrics came true.

    `settings` are the command's flags: stage, budget, candidates, shortlist, draws, horizon, since,
    reference, workers and scheduler. Stage 3 runs if it is free, or there is a `budget`. If it is
    cut short, `paused` says why, and asking again goes on from there. `report` is a folder, True
    for one under reports/, or False for none.
    """
    require_extra("lab", "altair", "jinja2", "vl_convert")
    chosen = _settings(settings)
    with Database(db) as database, _inquiry(database, run, event, outcome, chosen) as inquiry:
        found = inquiry.explanation
        if chosen.stage != 1 and (chosen.stage or found.run.status != "imported"):
            inquiry.screen()
            if _goes_live(inquiry, chosen):
                inquiry.test_live()
        if report:
            from longtown.lab.blame.report import write_report

            if inquiry.free and found.causes:
                # A database that cannot be written costs the link, not the findings.
                with suppress(Paused):
                    found.causes[0].fork = _open(inquiry, found.causes[0].candidate)
            topic = f"event-{event}" if outcome is None else slug(outcome)
            usual = Path("reports", f"{slug(run)}-{topic}")
            folder = usual if report is True else Path(report)
            found.report = write_report(found, chosen, folder, viewer, database.label)
        return found


def fork_without(
    run: str,
    candidate: str,
    *,
    event: int | None = None,
    outcome: str | None = None,
    db: Location = None,
    **settings: Any,
) -> Run:
    """Store and play the first live counterfactual of a candidate, given by its id in `blame`."""
    chosen = _settings(settings)
    with Database(db) as database, _inquiry(database, run, event, outcome, chosen) as inquiry:
        known = {each.id: each for each in inquiry.candidates()[0]}
        if candidate not in known:
            fix = did_you_mean(candidate, known) or f" Choose from: {', '.join(known)}."
            raise BadInput(f"--fork: there is no candidate '{candidate[:80]}'.{fix}")
        if chosen.budget is None and inquiry.explanation.run.spent_usd:
            raise BadInput("This fork asks paid models. Say what it may cost, with --budget USD.")
        return handle_of(database, get_run(database, _open(inquiry, known[candidate])))


def _settings(given: dict[str, Any]) -> BlameSettings:
    return validate(BlameSettings, {k: v for k, v in given.items() if v is not None}, "blame")


@contextmanager
def _inquiry(
    db: Database, name: str, event: int | None, outcome: str | None, settings: BlameSettings
) -> Iterator[Stages]:
    run = get_run(db, name)
    incident = find_incident(db, run, event, outcome, settings.horizon)
    if not incident.needs_metrics or settings.stage == 1:
        yield Stages(db, run, incident, settings, (db.location, run))
        return
    with (
        TemporaryDirectory(prefix="longtown-") as folder,
        Database(Path(folder, "replays.db"), create=True) as scratch,
    ):
        copy = copy_run(db, run, scratch, run.name)
        yield Stages(db, run, incident, settings, (scratch.location, copy))


def _goes_live(inquiry: Stages, settings: BlameSettings) -> bool:
    cost = inquiry.explanation.cost
    if settings.stage == 2 or cost is None:
        return False
    log.info("Stage 3 takes %s.", cost.describe())
    if inquiry.free or settings.budget is not None or cost.usd == 0:
        return True
    if settings.stage == 3 and cost.usd:
        raise BadInput(f"Stage 3 takes {cost.describe()}. Allow that with --budget USD.")
    return settings.stage == 3


def _open(inquiry: Stages, candidate: Candidate) -> str:
    ending = inquiry.forks.react(arm_label([candidate.id]), candidate.intervention, draw=1)
    if isinstance(ending, Paused):
        raise ending
    return ending.fork or ""
