"""Stage 3: the others react. Each change is compared with as many unchanged, resampled forks."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from longtown.agents.prices import price_of
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.experiments.budget import SharedBudget
from longtown.experiments.estimate import Planned, estimate_runs, recorded
from longtown.experiments.progress import current_progress
from longtown.experiments.runner import Batch, Fork, WantedRun, config_for_fork
from longtown.experiments.workers import run_jobs
from longtown.files.numbers import dollars
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.history import History
from longtown.responsibility.incident import Incident
from longtown.responsibility.interventions import Intervention, resampled, together
from longtown.responsibility.measures import assess_forks, live_shares
from longtown.responsibility.replays import Ending
from longtown.responsibility.situations import Score
from longtown.store.database import Database
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun, find_run, get_run
from longtown.store.spending import balance
from longtown.telemetry.statistics import ALPHA, fisher_greater, holm
from longtown.world.text import digest

# A test ends at this draw if the change has averted nothing, or the outcome has not recurred.
# Stopping for want of an effect can miss a cause, but cannot name a false one.
PATIENCE = 4
# A test is judged after each of these multiples of `draws`. It goes on while the answer is open:
# while it is not significant, and Fisher's p is below the figure given here.
LOOKS = {1: 0.8, 2: 0.5, 4: 0.2, 8: 0.0}
MOST_SHARING = 3
SHARING_DRAWS = 4

Arm = frozenset[str]  # The candidates that are taken away together.
Player = Callable[[str, Intervention, int], Coroutine[Any, Any, Ending | Paused] | Ending]


class Trial(NamedTuple):
    without: Arm
    tick: int
    draw: int


class Standing(NamedTuple):
    used: int  # The draws that count.
    p: float | None  # Adjusted for the looks. None before the first.
    due: int  # The draws needed for the next look; 0 once the test is over.


def standing(unchanged: Sequence[bool], changed: Sequence[bool], draws: int, arms: int) -> Standing:
    """Where one of `arms` sequential tests stands, given whether each fork had the outcome."""
    p = None
    looks = {multiple * draws: open_below for multiple, open_below in LOOKS.items()}
    for due in sorted({min(PATIENCE, draws), *looks}):
        if len(changed) < due:
            return Standing(len(changed), p, due)
        with_it, without = sum(unchanged[:due]), sum(changed[:due])
        if with_it == 0 or without == due:
            return Standing(due, 1.0, 0)
        if due in looks:
            plain = fisher_greater(with_it, without, due)
            p = min(p or 1.0, plain * len(looks))
            if p * arms <= ALPHA or plain >= looks[due]:
                break
    return Standing(due, p, 0)


@dataclass(frozen=True)
class Verdict:
    """`p` is Fisher's, one-sided, adjusted for the looks (Bonferroni) and the changes (Holm)."""

    unchanged: list[Ending]
    changed: list[Ending]
    p: float | None  # None if a pause came before the test was first judged.
    scores: dict[str, Score]

    @property
    def counts(self) -> tuple[int, int, int]:
        return sum(_happened(self.unchanged)), sum(_happened(self.changed)), len(self.changed)

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p <= ALPHA


@dataclass
class LiveTests:
    candidates: Mapping[str, Candidate]
    play: Player
    draws: int
    workers: int | None = None
    scheduler: str | None = None
    at_once: int = 1
    endings: dict[Trial, Ending] = field(default_factory=dict)
    paused: Paused | None = None

    def compare(self, arms: Sequence[Arm]) -> dict[Arm, Verdict]:
        """The verdicts do not depend on the order in which the forks finish."""
        self._run(self._needed(arms))
        found = [self._standing(arm, len(arms)) for arm in arms]
        adjusted = holm([1.0 if each.p is None else each.p for each in found])
        verdicts = {}
        for arm, (used, own, _), p in zip(arms, found, adjusted, strict=True):
            if used:
                unchanged, changed = (side[:used] for side in self._played(arm))
                scores = assess_forks(_happened(unchanged), _happened(changed))
                verdicts[arm] = Verdict(unchanged, changed, None if own is None else p, scores)
        return verdicts

    def shares(self, ids: Sequence[str]) -> dict[str, Score]:
        """Live Shapley shares among two or three causes."""
        tick = self._tick(frozenset(ids))
        groups = [frozenset(g) for n in range(len(ids) + 1) for g in itertools.combinations(ids, n)]
        draws = range(1, min(self.draws, SHARING_DRAWS) + 1)
        self._run(Trial(group, tick, draw) for draw in draws for group in groups)
        if self.paused:
            return {}
        played = [{g: self.endings[Trial(g, tick, d)].happened for g in groups} for d in draws]
        return live_shares(ids, played)

    def _needed(self, arms: Sequence[Arm]) -> Iterator[Trial | None]:
        """None while the forks under way may yet end a test: a further draw would be wasted."""
        asked = dict.fromkeys(arms, 0)
        stage = f"Stage 3, draws (raised while a test is open, up to {max(LOOKS) * self.draws})"
        while not self.paused:
            going = {arm: now for arm in arms if (now := self._standing(arm, len(arms))).due}
            if not going:
                return
            done, due = min(s.used for s in going.values()), max(s.due for s in going.values())
            current_progress().counted(stage, done, due)
            waiting = [arm for arm in going if asked[arm] < going[arm].due]
            for arm in waiting:
                asked[arm] += 1
                yield from self._pair(arm, asked[arm])
            if not waiting:
                yield None

    def _run(self, trials: Iterable[Trial | None]) -> None:
        play: Callable[..., Any] = self.play

        def jobs() -> Iterator[tuple[Trial, str, Intervention] | None]:
            started = set(self.endings)
            for trial in trials:
                if trial is None:
                    yield None
                elif trial not in started and not self.paused:
                    started.add(trial)
                    changes = [self.candidates[id].intervention for id in sorted(trial.without)]
                    change = together([Intervention(trial.tick), *changes])
                    yield trial, arm_label(trial.without), change

        for (trial, _, _), result in run_jobs(
            lambda job: play(job[1], job[2], job[0].draw),
            jobs(),
            workers=self.workers,
            scheduler=self.scheduler,
            at_once=self.at_once,
        ):
            if isinstance(result, Paused):
                self.paused = result
            else:
                self.endings[trial] = result

    def _tick(self, arm: Arm) -> int:
        return min(self.candidates[id].tick for id in arm)

    def _pair(self, arm: Arm, draw: int) -> tuple[Trial, Trial]:
        return Trial(frozenset(), self._tick(arm), draw), Trial(arm, self._tick(arm), draw)

    def _played(self, arm: Arm) -> tuple[list[Ending], list[Ending]]:
        """The unchanged and the changed forks of the unbroken run of draws from the first."""
        pairs = (self._pair(arm, draw) for draw in itertools.count(1))
        ended = list(itertools.takewhile(lambda p: all(t in self.endings for t in p), pairs))
        return [self.endings[a] for a, _ in ended], [self.endings[b] for _, b in ended]

    def _standing(self, arm: Arm, arms: int) -> Standing:
        unchanged, changed = self._played(arm)
        return standing(_happened(unchanged), _happened(changed), self.draws, arms)


def arm_label(without: Iterable[str]) -> str:
    return "-".join(["without", *sorted(without)]) if without else "unchanged"


def _happened(endings: Iterable[Ending]) -> list[bool]:
    return [ending.happened for ending in endings]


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
        config = config_for_fork(run, incident.deadline, self.budget)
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
                await runner.find_or_create(wanted := WantedRun(name, config, fork))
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
        return (
            f"up to {self.forks} forks and {calls} model calls, at {price}. That is if every "
            f"answer stays open; clear answers take about 1/{max(LOOKS)} of it"
        )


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
