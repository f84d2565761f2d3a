"""Live counterfactuals as stored forks: each reply is paid once, and one budget covers them all."""

import re
from dataclasses import dataclass

from longtown.errors import Paused
from longtown.experiments.budget import SharedBudget
from longtown.experiments.runner import Batch, Fork, WantedRun
from longtown.responsibility.candidates.candidate import Intervention
from longtown.responsibility.forks.in_memory import Ending, resampled
from longtown.responsibility.records.incident import Incident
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
        own = {"days": incident.deadline / run.ticks_per_day, "budget": self.budget, "warning": {}}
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
