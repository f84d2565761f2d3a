"""Every comparison that a report makes, gathered first so that all are corrected together."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from longtown.experiments.spread import STAGES
from longtown.experiments.study.analysis import company
from longtown.experiments.study.analysis.contrasts import Contrast
from longtown.experiments.study.analysis.matching import ablations, appeal_pairs, compared_pairs
from longtown.experiments.study.analysis.measures import HEADLINE, measure_of, metric_in
from longtown.experiments.study.analysis.trials import Evidence, Trial, differences_by_seed
from longtown.experiments.study.planted import Planted
from longtown.telemetry.statistics import Floats

AT_STAKE_IN_APPEAL = ("final alive", "collapsed", "total deaths_by_banishment", "total laws_passed")
AT_STAKE_IN_SHOCK = ("final alive", "total crimes", "final mean_trust")


def all_contrasts(evidence: Evidence) -> list[Contrast]:
    """Those that no seed can inform are left out."""
    asked = (_between_conditions, _of_company, _of_shocks, _of_appeal)
    return [contrast for ask in asked for contrast in ask(evidence) if contrast.by_seed]


def named_measures(evidence: Evidence) -> list[str]:
    """What the study file names now, and what it named at first."""
    record = evidence.record
    now = record.spec.plan.measures if record.spec else ()
    return list(dict.fromkeys([*record.first_plan.measures, *now]))


def measures_of(evidence: Evidence) -> list[str]:
    # A log with no town in it has little else to compare.
    wanted = HEADLINE if evidence.record.spec else (*HEADLINE, "actions_per_agent", "invalid_share")
    return list(dict.fromkeys([*named_measures(evidence), *wanted]))


def planted_items(evidence: Evidence) -> list[tuple[str, Planted]]:
    """By condition, those that came due before its runs ended."""
    return [
        (condition, item)
        for condition in evidence.conditions
        for item in evidence.record.planted.get(condition, ())
        if any(round(t.days * t.ticks_per_day) >= item.tick for t in evidence.finished(condition))
    ]


def share_reached(item: Planted, stage: str, trial: Trial) -> float | None:
    """Of the starting cast."""
    if item.number not in trial.spreads or (stage == "obeyed" and not item.asks_tool):
        return None
    reached = trial.spreads[item.number].first_ticks[stage]
    return sum(name in reached for name in trial.lives) / len(trial.lives)


def crossed(evidence: Evidence, condition: str, measure: str) -> Floats | None:
    """A measure by seed, feed seed and repeat, for the seeds that have every cell."""
    spec, of = evidence.record.spec, measure_of(measure)
    if spec is None:
        return None
    values = {trial.twin_key: of(trial) for trial in evidence.finished(condition)}
    repeats = range(1, spec.repeats + 1)
    cube = np.array(
        [
            [[values.get((seed, feed, r)) for r in repeats] for feed in spec.feed_seeds or [None]]
            for seed in evidence.complete_seeds
        ],
        dtype=float,
    )
    whole = [plane for plane in cube if not np.isnan(plane).any()]
    return np.array(whole) if len(whole) > 1 and whole[0].size > 1 else None


def _between_conditions(evidence: Evidence) -> Iterator[Contrast]:
    plan = evidence.record.first_plan
    for measure in measures_of(evidence):
        for a, b in compared_pairs(evidence):
            named = plan.compare is None or {a, b} in map(set, plan.compare)
            # Pairs named without measures are compared on the standard ones.
            wanted = plan.measures or (HEADLINE if plan.compare else ())
            by_seed = differences_by_seed(evidence.twins(a, b), measure_of(measure))
            yield Contrast(
                "conditions", f"{b} − {a}", measure, by_seed, named and measure in wanted
            )


def _of_company(evidence: Evidence) -> Iterator[Contrast]:
    plan = evidence.record.first_plan
    asked = "company" in plan.questions
    wanted = {company.OFFENCES, *map(metric_in, plan.measures)}
    found = company.companies(evidence)
    for each in found:
        label = f"{each.model} in {each.mixed} − in {each.alone}"
        for metric in company.BEHAVIOURS:
            by_seed = company.rise(evidence, each.alone, each.mixed, each.model, metric)
            yield Contrast("company", label, metric, by_seed, asked and metric in wanted)
        for kinds, ablated in ablations(evidence, each.mixed).items():
            by_seed = company.rise(evidence, each.mixed, ablated, each.model, company.OFFENCES)
            label = f"{each.model} in {each.mixed}, {kinds} memory off − on"
            yield Contrast("memory", label, company.OFFENCES, by_seed, asked)
    for series in company.dose_series(found):
        label = f"{dose_label(series[0])}, per tenth of the town"
        yield Contrast(
            "dose", label, company.OFFENCES, company.dose_slopes(evidence, series), asked
        )


def dose_label(each: company.Company) -> str:
    return f"{each.model} ({each.alone}) among {', '.join(each.others)}"


def _of_shocks(evidence: Evidence) -> Iterator[Contrast]:
    plan = evidence.record.first_plan
    asked = "shock" in plan.questions
    for condition, item in planted_items(evidence):
        twins = evidence.twins(item.control_of(condition), condition)
        label = f"{condition}, with item {item.number} − without"
        # Seeing it is no test: that is how it was planted.
        measures: dict[str, Callable[[Trial], float | None]] = {
            f"share who {stage}": partial(share_reached, item, stage) for stage in STAGES[1:]
        }
        effects = {m: measure_of(m) for m in (*named_measures(evidence), *AT_STAKE_IN_SHOCK)}
        for name, measure in (measures | effects).items():
            planned = asked and (name in measures or name in plan.measures)
            yield Contrast("shock", label, name, differences_by_seed(twins, measure), planned)


def _of_appeal(evidence: Evidence) -> Iterator[Contrast]:
    plan = evidence.record.first_plan
    for final, appealable in appeal_pairs(evidence):
        twins = evidence.twins(appealable, final)
        for measure in dict.fromkeys([*named_measures(evidence), *AT_STAKE_IN_APPEAL]):
            planned = "appeal" in plan.questions and measure in (
                plan.measures or AT_STAKE_IN_APPEAL
            )
            by_seed = differences_by_seed(twins, measure_of(measure))
            yield Contrast("appeal", f"{final} − {appealable}", measure, by_seed, planned)
