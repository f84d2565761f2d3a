"""Whether a model behaves differently among other models than among its own kind."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import fmean, linear_regression

from longtown.experiments.study.analysis.trials import Evidence, Life, Trial, mean_by_seed

_OF_THE_CAST = ("models", "endpoints")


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
