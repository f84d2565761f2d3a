"""Live counterfactuals as stored forks under one budget, and what they may cost."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from longtown.agents.prices import price_of
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.experiments.budget import SharedBudget
from longtown.experiments.estimate import Planned, estimate_runs, recorded
from longtown.experiments.runner import Batch, Fork, WantedRun
from longtown.files.numbers import dollars
from longtown.responsibility.history import History
from longtown.responsibility.incident import Incident
from longtown.responsibility.interventions import Intervention, resampled
from longtown.responsibility.replays import Ending
from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, find_run, get_run
from longtown.store.spending import balance
from longtown.world.text import digest


@dataclass(frozen=True)
class StoredForks:
    location: str
    run: StoredRun
    incident: Incident
    budget: float | None = None

    @property
    def prefix(self) -> str:
        """Shared by the forks of this question, so asking it again finds them and their cost."""
        event = self.incident.event
        topic = event["id"] if event else digest(self.incident.condition)[:6]
        return f"{self.run.name[:100]}.why-{topic}/"

    def cost_usd(self, db: Database) -> float | None:
        """Of all the forks of this question. None if some call had no price."""
        return balance(db, self._shared.account).cost_usd

    async def react(self, label: str, intervention: Intervention, draw: int) -> Ending | Paused:
        """Play until the outcome is settled. A pause is returned, so that others can finish."""
        run, incident = self.run, self.incident
        shocks = resampled(intervention, run.config["shocks"], draw)
        plain = re.sub(r"[^\w]+", "-", label)[:60]
        name = f"{self.prefix}{plain}.{draw}.{digest([run.uid, shocks, incident.deadline])[:6]}"
        # Neither the parent's own cap nor its alarm may stop a fork half way.
        days = incident.deadline / run.ticks_per_day
        own: dict[str, Any] = {"days": days, "budget": self.budget, "warning": {}}
        fork = Fork(run.name, intervention.tick - 1, inherited=shocks)

        def settled(record: TickRecord) -> str | None:
            if incident.needs_metrics:
                happened = record.tick % run.ticks_per_day == 0 and bool(first_tick())
            else:
                happened = incident.shown_by(record)
            return "The outcome in question has happened." if happened else None

        def first_tick() -> int | None:
            return incident.first_tick_in(runner.db, get_run(runner.db, name))

        with Batch(self.location, self._shared).runner() as runner:
            try:
                if not find_run(runner.db, name):
                    self._shared.check(runner.db)
                await runner.find_or_create(wanted := WantedRun(name, run.config | own, fork))
                if not first_tick():
                    await runner.play(wanted, settled)
            except Paused as pause:
                return pause
            return Ending(first_tick(), fork=name)

    @property
    def _shared(self) -> SharedBudget:
        return SharedBudget(self.budget, f"blame {self.run.uid} {self.prefix}")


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
