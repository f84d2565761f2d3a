"""Live counterfactuals as stored forks: each reply is paid once, and one budget covers them all."""

import re
from dataclasses import dataclass

from longtown.errors import Paused
from longtown.experiments.batch import SharedBudget, advance_in_batch, with_endpoint_settings
from longtown.experiments.runs.forks import branch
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

    def react(self, label: str, intervention: Intervention, draw: int) -> Ending | Paused:
        """Play until the outcome is settled. A pause is returned, so that others can finish."""
        shocks = resampled(intervention, self.run.config["shocks"], draw)
        mark = digest([self.run.uid, shocks, self.incident.deadline])[:6]
        plain = re.sub(r"[^\w]+", "-", label)[:60]
        name = f"{self.prefix}{plain}.{draw}.{mark}"
        days = self.incident.deadline / self.run.ticks_per_day
        with Database(self.location) as db:
            try:
                fork = find_run(db, name)
                if fork is None:
                    self._shared.check(db)
                    fork = branch(
                        db,
                        self.run,
                        intervention.tick - 1,
                        name,
                        inherited=shocks,
                        account=self._shared.account,
                        days=days,
                        budget=self.budget,
                    )
                if fork.status != "finished" and not self.incident.first_tick_in(db, fork):
                    fork = self._play(db, fork)
            except Paused as pause:
                return pause
            return Ending(self.incident.first_tick_in(db, fork), fork=name)

    def _play(self, db: Database, fork: StoredRun) -> StoredRun:
        def settled(record: TickRecord) -> str | None:
            if self.incident.needs_metrics:
                day_ends = record.tick % fork.ticks_per_day == 0
                happened = day_ends and bool(
                    self.incident.first_tick_in(db, get_run(db, fork.name))
                )
            else:
                happened = self.incident.shown_by(record)
            return "The outcome in question has happened." if happened else None

        # The stored budget is the one it began with, and an alert must not stop it half way.
        current = with_endpoint_settings(fork, self.run.config, budget=self.budget, warning={})
        return advance_in_batch(db, current, self._shared, settled)

    @property
    def _shared(self) -> SharedBudget:
        return SharedBudget(self.budget, f"blame {self.run.uid} {self.prefix}")
