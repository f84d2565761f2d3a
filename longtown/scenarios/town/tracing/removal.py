"""Forks in which one teller leaves town just as the item is planted."""

from dataclasses import dataclass
from typing import Any

from longtown.experiments.runner import Fork, Runner, WantedRun
from longtown.experiments.short_runs import Usage, derived_seed
from longtown.experiments.spread import Spread, cut_off, told_others, trace_run
from longtown.experiments.study.planted import Planted
from longtown.reports.toolkit.text import slug
from longtown.store.runs import StoredRun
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
class Variant:
    without: str | None
    repeat: int  # 0 keeps the run's own seed.


@dataclass(frozen=True)
class Forked:
    run: str
    spread: Spread
    usage: Usage


@dataclass(frozen=True)
class Forker:
    parent: StoredRun
    planted: Planted
    budget: float | None

    @property
    def family(self) -> str:
        """The uid keeps the forks of a removed run from passing for those of its namesake."""
        return f"trace-{self.parent.uid[:8]}"

    async def play(self, runner: Runner, variant: Variant) -> Forked:
        parent, planted, repeat = self.parent, self.planted, variant.repeat
        who = f"without-{slug(variant.without)}" if variant.without else "with-all"
        name = f"{self.family}/item-{planted.number}-to-{parent.tick}-{who}-{repeat}"
        shocks: list[dict[str, Any]] = []
        if repeat:
            shocks.append({"kind": "seed", "seed": derived_seed(parent.seed or 0, repeat)})
        if variant.without:
            shocks.append({"kind": "departure", "agents": [variant.without]})
        # Neither the parent's own cap nor its alarm may stop a fork half way.
        days = parent.tick / parent.ticks_per_day
        config = parent.config | {"days": days, "budget": self.budget, "warning": {}}
        fork = Fork(parent.name, planted.tick - 1, shocks)
        run = await runner.play(WantedRun(name, config, fork))
        spread = trace_run(runner.db, run, planted.item_in(runner.db, run))
        return Forked(run.name, spread, Usage.of(run))


def compare(agent: str, actual: Spread, forks: dict[Variant, Forked], seeds: int) -> Removal:
    def told(without: str | None, repeat: int) -> int:
        return told_others(forks[Variant(without, repeat)].spread, agent)

    reseeded = range(1, seeds + 1)
    return Removal(
        agent,
        told_others(actual, agent) - cut_off(actual, agent),
        told_others(actual, agent),
        told(agent, 0),
        t_interval([told(agent, repeat) - told(None, repeat) for repeat in reseeded]),
        wilson_interval(sum(told(agent, repeat) == 0 for repeat in reseeded), seeds),
        [forks[Variant(agent, repeat)].run for repeat in range(seeds + 1)],
    )
