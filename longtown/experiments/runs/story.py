"""The facts of a run that its closing summary tells, all read from its records."""

from collections import Counter
from dataclasses import dataclass

from longtown.agents.settings import STAND_INS
from longtown.experiments.played_by import route_of
from longtown.store.database import Database
from longtown.store.reads import Row, models_at, read_rows
from longtown.store.runs import StoredRun, all_runs
from longtown.store.setups import read_setups
from longtown.store.spending import bills_by_model
from longtown.store.totals import troubles_by_model
from longtown.telemetry.analysis import Analysis, analysis_of
from longtown.telemetry.daily import read_metrics

_TOLD = 12


@dataclass(frozen=True)
class Story:
    analysis: Analysis
    cast: Counter[str]  # Agents by model.
    scripted: int  # How many of them no model plays.
    days: list[Row]  # The world's metrics.
    turning_points: list[Row]
    untold: int  # Turning points left out.
    first_death: Row | None
    bills: list[Row]
    troubles: dict[str, Counter[str]]
    forks: list[StoredRun]
    setups: list[Row]


def story_of(db: Database, run: StoredRun) -> Story:
    analysis = analysis_of(run)
    kinds = analysis.turning_points
    columns = ("id", "day", "kind", "text")
    events = list(read_rows(db, run, "events", kind=kinds, columns=columns))
    weightiest = sorted(events, key=lambda event: kinds.index(event["kind"]))[:_TOLD]
    # However much else happened, the first of each kind is told.
    firsts = {event["kind"]: event for event in reversed(events)}
    weightiest += [event for event in firsts.values() if event not in weightiest]
    cast = Counter(models_at(db, run, run.tick).values())
    return Story(
        analysis=analysis,
        cast=cast,
        scripted=sum(
            count for label, count in cast.items() if route_of(run.config, label) in STAND_INS
        ),
        days=list(read_metrics(db, run, "world")),
        turning_points=sorted(weightiest, key=lambda event: event["id"]),
        untold=len(events) - len(weightiest),
        first_death=next((event for event in events if event["kind"] == "death"), None),
        bills=bills_by_model(db, run),
        troubles=troubles_by_model(db, run),
        forks=[each for each in all_runs(db) if each.parent_uid == run.uid],
        setups=list(read_setups(db, run)),
    )
