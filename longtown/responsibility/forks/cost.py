"""What stage 3 may cost, judged by what the same stretch of the run cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from longtown.agents.prices import price_of
from longtown.agents.settings import ModelSettings
from longtown.experiments.estimate import Planned, estimate_runs, recorded
from longtown.files.numbers import dollars
from longtown.responsibility.records.history import History


@dataclass(frozen=True)
class Cost:
    """`cost_usd` is None where it cannot be told."""

    forks: int
    model_calls: int
    cost_usd: float | None

    def describe(self) -> str:
        calls = f"about {self.model_calls:,}" if self.model_calls else "an unknown number of"
        if self.cost_usd == 0 and not self.model_calls:
            return f"up to {self.forks} forks with no model calls, so it is free"
        price = "an unknown price" if self.cost_usd is None else f"about {dollars(self.cost_usd)}"
        return f"up to {self.forks} forks and {calls} model calls, at {price}"


def estimate_cost(
    history: History, first_ticks: Sequence[int], deadline: int, models: Sequence[ModelSettings]
) -> Cost:
    """For one fork from each of these ticks, if none stops early. A fork may ask the `models`."""
    run = history.run
    if run.status == "finished" and run.tick < run.planned_ticks and run.alive:
        # Its scenario ended it, as a game's last move does, and will end a fork alike.
        deadline = min(deadline, run.tick)
    last = min(deadline, run.tick)
    plan = [
        Planned(
            recorded(history.db, run, (first, last), models),
            forks,
            (deadline - first + 1) / (last - first + 1),
        )
        for first, forks in Counter(first_ticks).items()
    ]
    found = estimate_runs(run.name, plan)
    # A fork may ask a model that the run did not ask in this stretch.
    unknown = not found.cost_usd and any(map(_may_charge, models))
    return Cost(found.runs, found.model_calls, None if unknown else found.cost_usd)


def charges(model: ModelSettings) -> bool:
    """Whether it is known to cost money."""
    return bool((price := price_of(model)) and (price.input or price.output))


def _may_charge(model: ModelSettings) -> bool:
    return price_of(model) is None or charges(model)
