"""`warn effect`: the collapses that interventions prevented, and what their false alarms cost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf

from longtown.agents.deciders import require_prices
from longtown.engine.registry import build_scenario, read_config, stored_config
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, did_you_mean, require_extra
from longtown.experiments.budget import SharedBudget
from longtown.experiments.estimate import RunsEstimate
from longtown.experiments.prevention import (
    Arm,
    Pair,
    Treated,
    check_draws,
    cost_from,
    estimate_forks,
    interventions_in,
    play_fork,
)
from longtown.experiments.runner import Batch, Demand, location_for_workers
from longtown.experiments.runs.handle import Run, opened
from longtown.experiments.study.handle import Study, opened_study
from longtown.files.numbers import counted
from longtown.reports.toolkit.folder import ReportChoice, report_folder
from longtown.reports.toolkit.text import slug
from longtown.reports.warning.effect_summary import InterventionEffect
from longtown.reports.warning.fit import histories_of, who_played
from longtown.store.database import Database, Location
from longtown.store.runs import StoredRun, all_runs, find_run, get_run
from longtown.store.spending import balance
from longtown.store.studies import find_study, members, study_names
from longtown.telemetry.analysis import Analysis, shared_analysis
from longtown.telemetry.outcomes import COLLAPSED, DAYS_STANDING, charted_measures, summarise
from longtown.telemetry.participation import cautions_for_runs
from longtown.telemetry.warning.history import History, with_outcome

DRAWS_OF_A_RUN = 10


@dataclass(frozen=True)
class _Subject:
    name: str
    treated: list[Treated]
    untouched: list[StoredRun]  # Those that had an alarm which could act, and never did.
    draws: int
    is_study: bool
    notes: list[str]


@contextmanager
def _opened(
    source: str | Run | Study, draws: int | None, outcome: str | None, db: Location
) -> Iterator[tuple[Database, _Subject]]:
    is_study = isinstance(source, Study)
    if isinstance(source, str):
        with Database(db) as database:
            is_study = find_study(database, source) is not None
            if not is_study and not find_run(database, source):
                known = [*study_names(database), *(run.name for run in all_runs(database))]
                hint = did_you_mean(source, known) or " `longtown ls` lists them."
                raise BadInput(f"There is no study or run {source[:200]!r}.{hint}")
    draws = DRAWS_OF_A_RUN * (not is_study) if draws is None else draws
    check_draws(draws)
    if is_study and not isinstance(source, Run):
        with opened_study(source, db) as (database, name):
            # A study's own control forks share their run's intervention, and are no new worlds.
            own = (m for m in members(database, name) if not m.run.parent)
            runs = [Treated(m.run, m.condition, f"seed {m.seed}") for m in own]
            yield database, _subject(database, name, runs, draws, outcome, is_study=True)
    elif not isinstance(source, Study):
        with opened(source, db) as (database, run):
            runs = [Treated(run, "", "")]
            yield database, _subject(database, run.name, runs, draws, outcome, is_study=False)


def _subject(
    db: Database,
    name: str,
    runs: Sequence[Treated],
    draws: int,
    outcome: str | None,
    *,
    is_study: bool,
) -> _Subject:
    acted = [each for each in runs if interventions_in(each.run)]
    if not acted:
        raise BadInput(
            f"'{name}' has had no intervention. One comes from `longtown intervene`, or from an "
            "alarm with [[warning.shocks]] that sounded."
        )
    finished = [each for each in acted if each.run.status == "finished"]
    if not finished:
        raise BadInput(f"'{name}' has not finished, so its fate is not known. Resume it first.")
    histories = _histories(db, [each.run for each in finished], outcome)
    known = [(t, h) for t, h in zip(finished, histories, strict=True) if h.outcome_known]
    if not known:
        raise BadInput(
            f"'{name}' cannot tell whether it collapsed. Say what was to be prevented with "
            "--outcome, such as --outcome 'invalid_share > 0.5'."
        )
    in_time = [
        each
        for each, history in known
        if (history.collapse_day or inf) >= each.run.day_of(each.tick)
    ]
    if not in_time:
        raise BadInput(f"In '{name}' the outcome came before any intervention could prevent it.")
    left_out = {
        "unfinished": len(acted) - len(finished),
        "that cannot tell the outcome": len(finished) - len(known),
        "where the outcome came before the intervention": len(known) - len(in_time),
    }
    notes = [f"Left out: {counted(n, 'run')} {why}." for why, n in left_out.items() if n]
    watched = (each.run for each in runs if each.run.config.get("warning", {}).get("shocks"))
    untouched = [run for run in watched if run.status == "finished" and not interventions_in(run)]
    return _Subject(name, in_time, untouched, draws, is_study, notes)


def _histories(db: Database, runs: Sequence[StoredRun], outcome: str | None) -> list[History]:
    histories = histories_of(db, runs)
    return with_outcome(histories, outcome) if outcome and runs else histories


def estimate_intervention_effect(
    source: str | Run | Study,
    *,
    draws: int | None = None,
    outcome: str | None = None,
    db: Location = None,
) -> RunsEstimate:
    """Estimate the forks, calls and cost of `intervention_effect`, as if none were stored yet."""
    with _opened(source, draws, outcome, db) as (database, subject):
        return estimate_forks(database, subject.name, subject.treated, subject.draws)


def intervention_effect(
    source: str | Run | Study,
    *,
    draws: int | None = None,
    outcome: str | None = None,
    budget: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: ReportChoice = True,
    db: Location = None,
) -> InterventionEffect:
    """Compare a study's runs, or one run, with forks that lack their interventions.

    With `draws`, each run gives so many pairs of forks with new luck; a lone run gives 10 by
    default. `outcome` is a rule over the metrics that replaces collapse.

    In the result, `prevented_ci` is for the number to expect among as many such worlds, with the
    seed (for a lone run, the draw) as the unit. `false_alarm_cost` has the mean changes after false
    alarms, and `changes` those over all pairs. A reused reply counts at the price first paid.
    `n_without_alarm` counts the runs whose alarm never acted, and `n_missed` those that collapsed.
    """
    require_extra("lab", "scipy")
    if budget is not None and not 0 <= budget < inf:
        raise BadInput(f"budget is a number of dollars from 0 up, not {budget}.")
    with _opened(source, draws, outcome, db) as (database, subject):
        folder = report_folder(report, f"{slug(subject.name)[:52]}-effect")
        runs = [each.run for each in subject.treated]
        # An operator may have brought a different model into each run of a condition.
        kinds = {
            (each.condition, *(shock.get("model") for shock in each.interventions)): each.run.config
            for each in subject.treated
        }
        configs = [read_config(stored_config(config)) for config in kinds.values()]
        for config in configs if budget is not None else ():
            require_prices(config, Simulation(build_scenario(config)).models_called)
        owner = f"study {subject.name}" if subject.is_study else runs[0].uid
        shared = SharedBudget(budget, f"effect {owner}")
        where = location_for_workers(database, scheduler)
        pairs = (pair for each in subject.treated for pair in each.forks(subject.draws))
        forks = [fork for pair in pairs for fork in pair if fork]
        Batch(where, shared, workers, scheduler, Demand.of(configs)).all("forks", play_fork, forks)
        analysis = shared_analysis(runs)
        untouched = _histories(database, subject.untouched, outcome)
        effect = InterventionEffect(
            source=subject.name,
            outcome=outcome or "collapse",
            played_by=who_played(database, runs),
            draws=subject.draws,
            pairs=list(_pairs(database, subject, analysis, outcome)),
            n_without_alarm=len(untouched),
            n_missed=sum(history.collapse_day is not None for history in untouched),
            cost_usd=balance(database, shared.account).cost_usd,
            cautions=[*cautions_for_runs(database, runs), *subject.notes],
            analysis=analysis,
        )
    if folder is None:
        return effect
    from longtown.reports.warning.effect_page import write_effect_page

    return replace(effect, report=write_effect_page(effect, folder))


def _pairs(
    db: Database, subject: _Subject, analysis: Analysis, outcome: str | None
) -> Iterator[Pair]:
    named = analysis.headline or charted_measures(analysis)
    measures = [name for name in named if name not in (COLLAPSED, DAYS_STANDING)]
    for each in subject.treated:
        for draw, forks in enumerate(each.forks(subject.draws)):
            runs = [get_run(db, fork.name) if fork else each.run for fork in forks]
            arms = []
            for run, history in zip(runs, _histories(db, runs, outcome), strict=True):
                days = list(history.days.values())
                values = {name: summarise(name, days, analysis) for name in measures}
                # A world that has ended by its rules without a collapse stands for good.
                planned = run.day_of(run.planned_ticks)
                standing = (history.collapse_day or planned + 1) - 1
                cost = cost_from(db, run, each.tick)
                arms.append(
                    Arm(run.name, history.collapse_day, {DAYS_STANDING: standing} | values, cost)
                )
            unit = each.unit or f"draw {draw}"
            yield Pair(each.run.name, each.condition, unit, each.run.day_of(each.tick), *arms)
