"""Running a study: from its start, after a pause, or with more seeds, days or conditions."""

from collections.abc import Sequence

from longtown.experiments.study import preflight
from longtown.experiments.study.design import Design
from longtown.experiments.study.handle import Study
from longtown.experiments.study.launch import Launch
from longtown.experiments.study.projection import Projection, from_rehearsals
from longtown.experiments.study.record import StudyRecord
from longtown.experiments.study.spec import StudySource, StudySpec, overridden, read_study
from longtown.experiments.workers import check_workers
from longtown.store.database import Database, Location
from longtown.store.studies import find_study


def study(
    config: StudySource,
    *,
    seeds: int | Sequence[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    pilot: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    db: Location = None,
) -> Study:
    """Run whatever a study still lacks. `config` is a TOML file or a mapping.

    `pilot` runs one day of each condition, keeps it, and projects the rest. A spent budget or a
    failed run raises nothing: see the result's `status` and `reason`.
    """
    check_workers(workers)
    written, source = read_study(config)
    design = _checked(written, source, seeds=seeds, days=days, budget=budget)
    with Database(db, create=True) as database:
        old = StudyRecord.model_validate(find_study(database, written.name) or {})
        # Forgetting the flag must not move the cap: only a new flag or a new figure in the file.
        unmoved = budget is None and written.budget in (None, old.file_budget)
        if unmoved and old.spec and old.spec.budget != design.spec.budget:
            design = _checked(design.spec, source, budget=old.spec.budget)
        preflight.check_names(database, design)
        old.file_budget = written.budget
        launch = Launch(database, design, old, workers, scheduler)
        return launch.pilot() if pilot else launch.run()


def estimate_study(
    config: StudySource,
    *,
    seeds: int | Sequence[int] | None = None,
    days: float | None = None,
    budget: float | None = None,
    workers: int | None = None,
) -> Projection:
    """Check a study and estimate its calls, tokens and cost. It pays and stores nothing."""
    design = _checked(*read_study(config), seeds=seeds, days=days, budget=budget)
    return from_rehearsals(design, workers)


def _checked(spec: StudySpec, source: str, **options: object) -> Design:
    design = Design(overridden(spec, **options), source)
    preflight.check_design(design)
    return design
