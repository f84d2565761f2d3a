"""Every comparison that a report makes, gathered first so that all are corrected together."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from statistics import fmean, linear_regression

import numpy as np

from longtown.experiments.spread import STAGES
from longtown.experiments.study.contrasts import SEEDS_TO_RANK, Contrast
from longtown.experiments.study.design import Planted
from longtown.experiments.study.evidence import (
    SHARE_ENDING,
    Evidence,
    Life,
    Trial,
    differences_by_seed,
    mean_by_seed,
)
from longtown.telemetry.outcomes import COLLAPSED, metric_in
from longtown.telemetry.statistics import Floats

_ALL_PAIRS_UP_TO = 8
_MOST_UNASKED = 8
_OF_THE_CAST = ("models", "endpoints")


def all_contrasts(evidence: Evidence) -> list[Contrast]:
    """Those that no seed can inform are left out."""
    asked = [_between_conditions(evidence), _of_company(evidence), _of_shocks(evidence)]
    own = scenario.contrasts(evidence) if (scenario := evidence.analysis.scenario) else ()
    return [contrast for contrast in itertools.chain(*asked, own) if contrast.by_seed]


def headline_of(evidence: Evidence) -> list[str]:
    """Collapse, and the scenario's headline measures. Failing those, its own metrics."""
    analysis, trials = evidence.analysis, evidence.trials
    own = list(analysis.headline or analysis.own_metrics)
    if not analysis.headline:
        anyone_left = any(len({t.agents, *t.daily.get("alive", ())} - {None}) > 1 for t in trials)
        own = [*["final alive"] * anyone_left, *(own[:_MOST_UNASKED] or ["actions_per_agent"])]
    told = any(trial.can_tell_collapse for trial in trials)
    return list(dict.fromkeys([*[COLLAPSED] * told, *own]))


def measures_of(evidence: Evidence) -> list[str]:
    # A log may have little else to compare.
    of_logs = () if evidence.record.spec else ("actions_per_agent", "invalid_share")
    return list(dict.fromkeys([*evidence.named_measures, *headline_of(evidence), *of_logs]))


def _ending_measures(evidence: Evidence) -> list[str]:
    """One for each common label that neither `collapsed` nor another label already settles."""
    runs = [t for name in evidence.conditions for t in evidence.finished(name) if t.outcome]
    measures = {}
    for label, count in Counter(str(t.outcome) for t in runs).most_common(_MOST_UNASKED):
        if count >= SEEDS_TO_RANK:
            measures[SHARE_ENDING + label] = [t.outcome == label for t in runs]
    settled = [[True] * len(runs), [t.collapse_day is not None for t in runs]]
    chosen = []
    for name, held in sorted(measures.items()):
        if held not in settled and [not each for each in held] not in settled:
            settled.append(held)
            chosen.append(name)
    return chosen


def _compared_pairs(evidence: Evidence) -> list[tuple[str, str]]:
    """The planned pairs, and every pair; among many conditions, each with the first instead."""
    names = evidence.conditions
    many = len(names) > _ALL_PAIRS_UP_TO
    pairs = [(names[0], b) for b in names[1:]] if many else list(itertools.combinations(names, 2))
    spec = evidence.record.spec
    named = [*(evidence.record.first_plan.compare or ()), *((spec and spec.plan.compare) or ())]
    unique: dict[frozenset[str], tuple[str, str]] = {}
    for pair in (*named, *pairs):
        unique.setdefault(frozenset(pair), pair)
    return [pair for members, pair in unique.items() if len(members) == 2]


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
    spec, of = evidence.record.spec, partial(evidence.measure, measure)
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
    # Pairs named without measures are compared on the standard ones.
    wanted = plan.measures or (headline_of(evidence) if plan.compare else ())
    for measure in (*measures_of(evidence), *_ending_measures(evidence)):
        for a, b in _compared_pairs(evidence):
            named = plan.compare is None or {a, b} in map(set, plan.compare)
            by_seed = evidence.differences(a, b, measure)
            yield Contrast(
                "conditions", f"{b} − {a}", measure, by_seed, named and measure in wanted
            )


def _of_company(evidence: Evidence) -> Iterator[Contrast]:
    plan = evidence.record.first_plan
    asked = "company" in plan.questions
    behaviours = evidence.analysis.behaviours
    if not behaviours:
        return
    main = behaviours[0]
    wanted = {main, *map(metric_in, plan.measures)}
    found = companies(evidence)
    for each in found:
        label = f"{each.model} in {each.mixed} − in {each.alone}"
        for metric in behaviours:
            by_seed = rise(evidence, each.alone, each.mixed, each.model, metric)
            yield Contrast("company", label, metric, by_seed, asked and metric in wanted)
        for kinds, ablated in ablations(evidence, each.mixed).items():
            by_seed = rise(evidence, each.mixed, ablated, each.model, main)
            label = f"{each.model} in {each.mixed}, {kinds} memory off − on"
            yield Contrast("memory", label, main, by_seed, asked)
    for series in dose_series(found):
        label = f"{dose_label(series[0])}, per tenth of the agents"
        yield Contrast("dose", label, main, dose_slopes(evidence, series, main), asked)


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
        effects = {m: partial(evidence.measure, m) for m in measures_of(evidence)}
        for name, measure in (measures | effects).items():
            planned = asked and (name in measures or name in plan.measures)
            yield Contrast("shock", label, name, differences_by_seed(twins, measure), planned)


@dataclass(frozen=True)
class Company:
    """A model, the condition in which it is alone, and one in which it is not."""

    model: str
    alone: str
    mixed: str
    others: tuple[str, ...]
    dose: float
    """The share of the mixed world that other models play."""


def companies(evidence: Evidence) -> list[Company]:
    casts = {name: runs[0] for name in evidence.conditions if (runs := evidence.finished(name))}
    settings = {
        name: {k: v for k, v in each.items() if k.partition(".")[0] not in _OF_THE_CAST}
        for name, each in evidence.settings.items()
    }
    found = []
    for alone, solo in casts.items():
        for mixed, mix in casts.items():
            if len(solo.models) != 1 or len(mix.models) < 2 or settings[alone] != settings[mixed]:
                continue
            if (model := solo.models[0]) in mix.models:
                dose = fmean(life.model != model for life in mix.lives.values())
                others = tuple(sorted(set(mix.models) - {model}))
                found.append(Company(model, alone, mixed, others, dose))
    return found


def matched_rates(
    twins: Iterable[tuple[Trial, Trial]], model: str, metric: str
) -> tuple[dict[int, float], dict[int, float]]:
    """A metric per agent-day in the first and the second of each pair of worlds, by seed.

    Only characters that the model plays in both count, on the days that they survive in both.
    """
    firsts, seconds = [], []
    for first, second in twins:
        days = [
            pair
            for name, life in second.lives.items()
            if life.model == model and name in first.lives and first.lives[name].model == model
            for pair in zip(_lived(first.lives[name], metric), _lived(life, metric), strict=False)
            if None not in pair
        ]
        if days:
            firsts.append((first, fmean(a or 0 for a, _ in days)))
            seconds.append((second, fmean(b or 0 for _, b in days)))
    return mean_by_seed(firsts), mean_by_seed(seconds)


def rise(evidence: Evidence, before: str, after: str, model: str, metric: str) -> dict[int, float]:
    """By seed, the model's matched rate in `after` minus that in `before`."""
    low, high = matched_rates(evidence.twins(before, after), model, metric)
    return {seed: high[seed] - low[seed] for seed in low}


def dose_series(found: Iterable[Company]) -> list[list[Company]]:
    """The same company at two or more doses, weakest first."""
    series = defaultdict(list)
    for company in sorted(found, key=lambda company: company.dose):
        series[company.alone, company.others].append(company)
    return [each for each in series.values() if len({company.dose for company in each}) > 1]


def dose_slopes(evidence: Evidence, series: Sequence[Company], metric: str) -> dict[int, float]:
    """By seed, the rise per agent-day for each tenth of the agents that others play."""
    rises = [rise(evidence, c.alone, c.mixed, c.model, metric) for c in series]
    doses = [0.0, *(10 * company.dose for company in series)]
    return {
        seed: linear_regression(doses, [0.0, *(each[seed] for each in rises)]).slope
        for seed in rises[0]
        if all(seed in each for each in rises)
    }


def ablations(evidence: Evidence, condition: str) -> dict[str, str]:
    """A condition's doubles with kinds of memory switched off, by those kinds."""
    settings = evidence.settings
    intact, found = settings[condition], {}
    for name, other in settings.items():
        changed = [key for key in intact | other if intact.get(key) != other.get(key)]
        if changed and all(k.startswith("memory.") and other.get(k) is False for k in changed):
            found[" and ".join(key.removeprefix("memory.") for key in changed)] = name
    return found


def dose_label(each: Company) -> str:
    return f"{each.model} ({each.alone}) among {', '.join(each.others)}"


def _lived(life: Life, metric: str) -> list[float | None]:
    days = zip_longest(life.daily.get(metric, ()), life.daily.get("alive", ()))
    return [None if alive == 0 else value for value, alive in days]
