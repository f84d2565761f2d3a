"""Stage 3: the others react. Each change is compared with as many unchanged, resampled forks."""

import itertools
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from longtown.errors import Paused
from longtown.experiments.progress import current_progress
from longtown.experiments.workers import run_jobs
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.interventions import Intervention, together
from longtown.responsibility.replays import Ending
from longtown.responsibility.scoring import assess_forks, live_shares
from longtown.responsibility.situations import Score
from longtown.telemetry.statistics import ALPHA, fisher_greater, holm

# From this draw on, a test ends once it has averted nothing or is out of reach of significance.
# Stopping for want of an effect can miss a cause, but cannot name a false one.
PATIENCE = 3
MOST_SHARING = 3
SHARING_DRAWS = 4

Arm = frozenset[str]  # The candidates that are taken away together.
Player = Callable[[str, Intervention, int], Coroutine[Any, Any, Ending | Paused] | Ending]


class Trial(NamedTuple):
    without: Arm
    tick: int
    draw: int


class _Tally(NamedTuple):
    unchanged: list[Ending]
    changed: list[Ending]
    over: bool


@dataclass(frozen=True)
class Verdict:
    """`p` is Fisher's, one-sided, adjusted by Holm's method for the number of changes tried."""

    unchanged: list[Ending]
    changed: list[Ending]
    p: float | None  # None if the draws were cut short by a pause.
    scores: dict[str, Score]

    @property
    def counts(self) -> tuple[int, int, int]:
        return _count(self.unchanged), _count(self.changed), len(self.changed)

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
        results = [self._tally(arm, len(arms)) for arm in arms]
        raw = [
            fisher_greater(_count(unchanged), _count(changed), self.draws)
            if len(changed) == self.draws
            else 1.0
            for unchanged, changed, _ in results
        ]
        return {
            arm: Verdict(
                unchanged,
                changed,
                p if over else None,
                assess_forks([e.happened for e in unchanged], [e.happened for e in changed]),
            )
            for arm, (unchanged, changed, over), p in zip(arms, results, holm(raw), strict=True)
            if changed
        }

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
        for draw in self._counted_draws():
            for arm in arms:
                while not (tally := self._tally(arm, len(arms))).over and not self.paused:
                    if draw <= max(PATIENCE, len(tally.changed) + 1):
                        yield from self._pair(arm, draw)
                        break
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

    def _counted_draws(self) -> Iterator[int]:
        for draw in range(1, self.draws + 1):
            yield draw
            current_progress().counted("Stage 3, draws", draw, self.draws)

    def _tick(self, arm: Arm) -> int:
        return min(self.candidates[id].tick for id in arm)

    def _pair(self, arm: Arm, draw: int) -> tuple[Trial, Trial]:
        return Trial(frozenset(), self._tick(arm), draw), Trial(arm, self._tick(arm), draw)

    def _tally(self, arm: Arm, arms: int) -> _Tally:
        """The unbroken run of draws from the first, up to where the test is over."""
        unchanged: list[Ending] = []
        changed: list[Ending] = []
        for draw in range(1, self.draws + 1):
            control, treated = self._pair(arm, draw)
            if control not in self.endings or treated not in self.endings:
                return _Tally(unchanged, changed, over=False)
            unchanged.append(self.endings[control])
            changed.append(self.endings[treated])
            with_it, without = _count(unchanged), _count(changed)
            at_best = fisher_greater(with_it + self.draws - draw, without, self.draws)
            if draw >= PATIENCE and (with_it <= without or at_best * max(1, arms - 1) > ALPHA):
                break
        return _Tally(unchanged, changed, over=True)


def arm_label(without: Iterable[str]) -> str:
    return "-".join(["without", *sorted(without)]) if without else "unchanged"


def _count(endings: Iterable[Ending]) -> int:
    return sum(ending.happened for ending in endings)
