"""What many short runs would cost, from a rehearsal of each kind of run, with no paid call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from longtown.agents.prices import total_cost
from longtown.experiments.progress import current_progress
from longtown.experiments.runs.bills import PricedCall
from longtown.experiments.runs.estimate import ModelEstimate, estimate
from longtown.experiments.short_runs.launcher import check_models
from longtown.experiments.short_runs.settings import ShortRunSettings
from longtown.experiments.workers import run_jobs
from longtown.world.text import digest

# Each with the number of times that it is paid.
Parts = Sequence[tuple[ModelEstimate | PricedCall, float]]


@dataclass(frozen=True)
class Planned:
    """`runs` runs like `config`, each of which pays for `share` of what that config does."""

    config: dict[str, Any]
    runs: int
    share: float = 1

    @property
    def kind(self) -> str:
        """Runs of one kind share a rehearsal. The order of the models is their seating."""
        return digest([self.config, list(self.config["models"])])


@dataclass(frozen=True)
class ModelCost:
    model: str
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None  # None if its price is unknown.


@dataclass(frozen=True)
class ShortRunsEstimate:
    """For all of the work, were nothing stored yet and no game or search to end early."""

    name: str
    runs: int
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    models: list[ModelCost]

    def summary(self) -> dict[str, Any]:
        """What the command prints with `--dry-run --json`."""
        return asdict(self)


def estimate_runs(
    settings: ShortRunSettings, plan: Sequence[Planned], workers: int | None
) -> ShortRunsEstimate:
    configs = {each.kind: each.config for each in plan}
    times: defaultdict[str, float] = defaultdict(float)
    for each in plan:
        if any(settings.of_model(model).route != "scripted" for model in each.config["models"]):
            times[each.kind] += each.runs * each.share
    check_models(settings, configs.values())
    shared = settings.for_each_run()

    def rehearse(key: str) -> Sequence[ModelEstimate]:
        return estimate(shared | configs[key]).models

    rehearsed = {}
    for key, found in run_jobs(rehearse, times, workers=workers if len(times) > 1 else 1):
        rehearsed[key] = found
        current_progress().counted("rehearsals", len(rehearsed), len(times))
    parts = [(each, count) for key, count in times.items() for each in rehearsed[key]]
    return summed(settings.name, sum(each.runs for each in plan), parts)


def summed(name: str, runs: int, parts: Parts) -> ShortRunsEstimate:
    models = [
        ModelCost(model, *_totals([part for part in parts if part[0].model == model]))
        for model in dict.fromkeys(each.model for each, _ in parts)
    ]
    return ShortRunsEstimate(name, runs, *_totals(parts), models)


def _totals(parts: Parts) -> tuple[int, int, int, float | None]:
    costs = [None if each.cost_usd is None else each.cost_usd * count for each, count in parts]
    return (
        round(sum(each.model_calls * count for each, count in parts)),
        round(sum(each.prompt_tokens * count for each, count in parts)),
        round(sum(each.completion_tokens * count for each, count in parts)),
        total_cost(costs),
    )
