"""What interventions did: each run beside a fork without them, played by the runner."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from longtown.engine.registry import read_config, stored_config
from longtown.errors import BadInput
from longtown.experiments.estimate import Planned, RunsEstimate, estimate_runs, recorded
from longtown.experiments.runner import Fork, Runner, WantedRun, config_for_fork
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import StoredRun, parent_of
from longtown.telemetry.statistics import Estimate, mean_interval
from longtown.world.inputs import InputKey
from longtown.world.text import digest


@dataclass(frozen=True)
class Treated:
    """A finished run with interventions. `unit` is shared by runs that are not independent."""

    run: StoredRun
    condition: str
    unit: str

    @property
    def interventions(self) -> list[dict[str, Any]]:
        return interventions_in(self.run)

    @property
    def tick(self) -> int:
        """The first at which one applied."""
        return int(min(shock["tick"] for shock in self.interventions))

    def fork(self, *, treated: bool, draw: int) -> WantedRun:
        """Draw 0 has the run's own luck and replies, for as long as they fit."""
        run, arm = self.run, "with" if treated else "without"
        kept = [s for s in run.config["shocks"] if treated or s not in self.interventions]
        luck = [{"kind": "seed", "seed": int(digest([run.seed, draw])[:12], 16)}] if draw else []
        name = f"{run.name[:150]}.{arm}-{draw}.{digest([run.uid, self.interventions])[:6]}"
        config = config_for_fork(run, run.planned_ticks, None)
        return WantedRun(name, config, Fork(run.name, self.tick - 1, luck, inherited=kept))

    def forks(self, draws: int) -> list[tuple[WantedRun | None, WantedRun]]:
        """Pairs, with and without. With no draws, None stands for the run itself."""
        return [
            (self.fork(treated=True, draw=n) if n else None, self.fork(treated=False, draw=n))
            for n in range(min(1, draws), draws + 1)
        ]


def interventions_in(run: StoredRun) -> list[dict[str, Any]]:
    """Those that an alarm or the operator added, and that came due."""
    added = (shock for shock in run.config.get("shocks", ()) if shock.get("added_by"))
    return [shock for shock in added if shock.get("tick", run.tick + 1) <= run.tick]


async def play_fork(runner: Runner, wanted: WantedRun) -> str:
    return (await runner.play(wanted)).name


def estimate_forks(db: Database, name: str, runs: Sequence[Treated], draws: int) -> RunsEstimate:
    """Were each fork to ask, to the planned end, as much a tick as its run did after the shock."""
    plan = []
    for each in runs:
        run, config = each.run, read_config(stored_config(each.run.config))
        calls = recorded(db, run, (each.tick, run.tick), map(config.of_model, config.labels()))
        share = (run.planned_ticks - each.tick + 1) / (run.tick - each.tick + 1)
        plan.append(Planned(calls, 2 * draws or 1, share))
    return estimate_runs(name, plan)


def check_draws(draws: int) -> None:
    if not isinstance(draws, int) or not 0 <= draws <= 1000:
        raise BadInput(f"draws is a whole number from 0 to 1,000, not {draws!r}.")


def cost_from(db: Database, run: StoredRun, tick: int) -> float | None:
    """What its model calls cost from a tick on, with reused replies at the price first paid."""
    costs = list(_call_costs(db, run, tick).values())
    return None if None in costs else sum(filter(None, costs), 0.0)


def _call_costs(db: Database, run: StoredRun, tick: int) -> dict[tuple[Any, ...], float | None]:
    key = (*InputKey._fields, "digest")
    columns = (*key, "reused", "cost_usd")
    calls = list(read_rows(db, run, "model_calls", ticks=(tick, run.tick), columns=columns))
    parent = parent_of(db, run) if any(call["reused"] for call in calls) else None
    paid = _call_costs(db, parent, tick) if parent else {}
    keyed = {tuple(call[name] for name in key): call for call in calls}
    return {k: paid.get(k) if call["reused"] else call["cost_usd"] for k, call in keyed.items()}


@dataclass(frozen=True)
class Arm:
    run: str
    collapse_day: int | None
    measures: dict[str, float | None]
    cost_usd: float | None

    @property
    def collapsed(self) -> bool:
        return self.collapse_day is not None


@dataclass(frozen=True)
class Pair:
    """One world with its interventions, and the same world without them."""

    run: str
    condition: str
    unit: str
    day: int
    treated: Arm
    control: Arm

    @property
    def result(self) -> str:
        if self.control.collapsed:
            return "collapsed anyway" if self.treated.collapsed else "prevented"
        return "false alarm, then collapsed" if self.treated.collapsed else "false alarm"


def mean_over(
    pairs: Sequence[Pair],
    value: Callable[[Pair], float | None],
    least: float = -float("inf"),
    most: float = float("inf"),
) -> Estimate:
    """The mean over the pairs, with an interval that takes their units as independent."""
    by_unit: dict[str, list[float]] = defaultdict(list)
    for pair in pairs:
        if (found := value(pair)) is not None:
            by_unit[pair.unit].append(found)
    if not by_unit:
        return Estimate(None, 0)
    count = sum(map(len, by_unit.values()))
    mean, size = sum(map(sum, by_unit.values())) / count, count / len(by_unit)
    # Each unit's part in a ratio of totals. With units of one size it is the unit's own mean.
    parts = [mean + (sum(own) - mean * len(own)) / size for own in by_unit.values()]
    found_mean = mean_interval((min(most, max(least, round(x, 12))) for x in parts), least, most)
    if found_mean.low is None or found_mean.high is None:
        return Estimate(mean, count)
    return replace(
        found_mean,
        value=mean,
        n=count,
        low=min(mean, found_mean.low),
        high=max(mean, found_mean.high),
    )
