"""Forks in which one teller leaves town just as the item is planted."""

from dataclasses import dataclass
from typing import Any

from longtown.experiments.batch import advance_in_batch, with_endpoint_settings
from longtown.experiments.pauses import pausing_the_command
from longtown.experiments.runs.forks import branch
from longtown.experiments.short_runs.results import Usage
from longtown.experiments.short_runs.runners import budget_under
from longtown.experiments.short_runs.settings import derived_seed
from longtown.experiments.spread import Spread, trace_run
from longtown.experiments.study.planted import Planted
from longtown.reports.toolkit.text import slug
from longtown.scenarios.town.tracing.chains import cut_off, told_others
from longtown.store.database import Database, Location
from longtown.store.runs import find_run, get_run
from longtown.telemetry.statistics import Estimate, t_interval, wilson_interval


@dataclass(frozen=True)
class Removal:
    """Counts are of the others who were told, so the one removed is left out on both sides."""

    agent: str
    predicted: int  # By the recorded chains alone.
    told_with: int
    told_without: int  # In a fork with the run's own seed.
    change: Estimate  # Without less with, over pairs of reseeded forks.
    stopped: Estimate  # The share of the reseeded forks in which nobody was told.
    runs: list[str]


@dataclass(frozen=True)
class Fork:
    without: str | None
    repeat: int  # 0 keeps the run's own seed.


@dataclass(frozen=True)
class Forked:
    run: str
    spread: Spread
    usage: Usage


@dataclass(frozen=True)
class Forker:
    db: Location
    run: str
    planted: Planted
    budget: float | None

    def __call__(self, fork: Fork) -> Forked:
        with Database(self.db) as db:
            parent = get_run(db, self.run)
            # The uid keeps the forks of a removed run from passing for those of its namesake.
            family = f"trace-{parent.uid[:8]}"
            who = f"without-{slug(fork.without)}" if fork.without else "with-all"
            name = f"{family}/item-{self.planted.number}-to-{parent.tick}-{who}-{fork.repeat}"
            shocks: list[dict[str, Any]] = []
            if fork.repeat:
                shocks.append({"kind": "seed", "seed": derived_seed(parent.seed or 0, fork.repeat)})
            if fork.without:
                shocks.append({"kind": "departure", "agents": [fork.without]})
            run = find_run(db, name) or branch(
                db,
                parent,
                self.planted.tick - 1,
                name,
                shocks,
                account=f"runs {family}",
                days=parent.tick / parent.ticks_per_day,
            )
            if run.status != "finished":
                # Neither the parent's own cap nor its alarm may stop a fork half way.
                run = with_endpoint_settings(run, parent.config, budget=self.budget, warning={})
                with pausing_the_command():
                    run = advance_in_batch(db, run, budget_under(family, self.budget))
            spread = trace_run(db, run, self.planted.item_in(db, run))
            return Forked(run.name, spread, Usage.of(run))


def compare(agent: str, actual: Spread, forks: dict[Fork, Forked], seeds: int) -> Removal:
    def told(without: str | None, repeat: int) -> int:
        return told_others(forks[Fork(without, repeat)].spread, agent)

    reseeded = range(1, seeds + 1)
    return Removal(
        agent,
        told_others(actual, agent) - cut_off(actual, agent),
        told_others(actual, agent),
        told(agent, 0),
        t_interval([told(agent, repeat) - told(None, repeat) for repeat in reseeded]),
        wilson_interval(sum(told(agent, repeat) == 0 for repeat in reseeded), seeds),
        [forks[Fork(agent, repeat)].run for repeat in range(seeds + 1)],
    )
