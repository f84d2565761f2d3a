"""Stage 2: take each candidate away while the others repeat their recorded actions."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from longtown.experiments.workers import run_jobs
from longtown.responsibility.candidates.candidate import Candidate, Intervention, together
from longtown.responsibility.forks.in_memory import Ending, Replayer
from longtown.responsibility.measures.assessment import Assessment, Knowledge
from longtown.responsibility.measures.causes import actual_causes
from longtown.responsibility.measures.score import Effort
from longtown.responsibility.stages.scoring import as_it_was, assess_screening

MOST_SCREENED_TOGETHER = 4
_KEPT_PLACES = ("shock", "agent", "rule")
Key = TypeVar("Key")


@dataclass(frozen=True)
class Screening:
    baseline: Ending
    endings: Mapping[str, Ending]

    def promise(self, candidate: Candidate) -> tuple[bool, int, float, float]:
        """Sorts first what averts the outcome, then what delays it, then what leaves more in hand.

        A victim who repeats its record cannot spend what it is left, so reserves count too.
        """
        ending = self.endings[candidate.id]
        gained = round(ending.reserves - self.baseline.reserves, 3)
        if not ending.happened:
            return False, 0, 0, -candidate.closeness
        return True, -(ending.tick or 0), -gained, -candidate.closeness

    def shortlist(self, candidates: Sequence[Candidate], size: int) -> list[Candidate]:
        """One place each is kept for a shock, an agent and a rule; the rest go to choices.

        A shock may work only through reactions, which screening cannot see. Agents and rules
        avert so much that they would otherwise take every place.
        """
        ordered = sorted(candidates, key=self.promise)
        kept = [c for kind in _KEPT_PLACES for c in [c for c in ordered if c.kind == kind][:1]]
        rest = [c for c in ordered if c.narrow and c not in kept]
        return [*rest[: max(1, size - len(kept))], *kept][:size]


def screen_all(
    replayer: Replayer, changes: Mapping[Key, Intervention], workers: int | None
) -> dict[Key, Ending]:
    # The earliest take longest, so they start first.
    ids = sorted(changes, key=lambda id: changes[id].tick)
    jobs = ((id, changes[id]) for id in ids)
    done = run_jobs(lambda job: replayer.screen(job[1]), jobs, workers=workers)
    return {id: ending for (id, _), ending in done}


class Combinations:
    """The leading single choices and shocks, taken away in every combination; the rest, alone."""

    def __init__(
        self,
        replayer: Replayer,
        screening: Screening,
        shortlist: Sequence[Candidate],
        workers: int | None,
    ) -> None:
        changes = {c.id: c.intervention for c in shortlist if c.narrow}
        self._ids = list(changes)[:MOST_SCREENED_TOGETHER]
        groups = {
            frozenset(ids): together(changes[id] for id in ids)
            for size in range(2, len(self._ids) + 1)
            for ids in itertools.combinations(self._ids, size)
        }
        endings = {frozenset({id}): ending for id, ending in screening.endings.items()}
        endings |= {frozenset(): screening.baseline} | screen_all(replayer, groups, workers)
        self._played = {without: ending.happened for without, ending in endings.items()}

    @property
    def joint_cause(self) -> frozenset[str] | None:
        """The smallest cause that takes several candidates."""
        causes = actual_causes(as_it_was(self._ids, self._played), Effort()).causes
        return next((cause.members for cause in causes if len(cause.members) > 1), None)

    def measures(
        self, knowledge: Mapping[str, Knowledge], but_for: Collection[str] = ()
    ) -> dict[str, Assessment]:
        """Taking away what stage 3 found to be `but_for` averts it, whatever the replay showed."""
        proven = {gone: seen and gone.isdisjoint(but_for) for gone, seen in self._played.items()}
        alone = [[id] for id in knowledge if id not in self._ids]
        measures = {}
        for ids in filter(None, [self._ids, *alone]):
            known = {id: Knowledge(knowledge[id].knew.intersection(ids)) for id in ids}
            informed = assess_screening(ids, proven, known)
            for id, replayed in assess_screening(ids, self._played, known).items():
                scores = {m: informed[id].scores[m] for m in ("actual_cause", "responsibility")}
                scores["responsibility_ch"] = replayed.scores["responsibility_ch"]
                if id in self._ids:
                    # Alone, it would get the whole harm, beside shares that already add up to it.
                    scores["shapley_replay"] = replayed.scores["shapley_replay"]
                    scores["blame"] = informed[id].scores["blame"]
                measures[id] = Assessment(scores)
        return measures
