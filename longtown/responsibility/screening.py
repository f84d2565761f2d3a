"""Stage 2: take each candidate away while the others repeat their recorded actions."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from longtown.experiments.workers import run_jobs
from longtown.responsibility.candidates import Candidate
from longtown.responsibility.causes import actual_causes
from longtown.responsibility.incident import Incident
from longtown.responsibility.interventions import Intervention, together
from longtown.responsibility.measures import Assessment, Knowledge, assess_screening, situation_from
from longtown.responsibility.replays import Ending, Replayer
from longtown.responsibility.situations import Effort

MOST_SCREENED_TOGETHER = 4
_KEPT_PLACES = ("shock", "agent", "rule")
Key = TypeVar("Key")


@dataclass(frozen=True)
class Screening:
    incident: Incident
    baseline: Ending
    endings: Mapping[str, Ending]

    def effect(self, candidate: Candidate) -> float | None:
        """The most by which the outcome's quantity is further from it on any day, without this.

        The last day alone would not tell, since a stock that runs out is 0 either way.
        """
        was, sign = self.baseline.quantity, self.incident.averting
        gaps = [
            now - then
            for day, now in self.endings[candidate.id].quantity.items()
            if now is not None and (then := was.get(day)) is not None
        ]
        return max((round(sign * gap if sign else abs(gap), 8) + 0 for gap in gaps), default=None)

    def rank(self, candidate: Candidate) -> tuple[float, ...]:
        """First what averts the outcome, then what delays it; then by the effect on its quantity.

        A victim who repeats its record cannot spend what it is left, so reserves count too.
        """
        ending, effect = self.endings[candidate.id], self.effect(candidate) or 0
        gained = round(ending.reserves - self.baseline.reserves, 3) * ending.happened
        return ending.happened, -(ending.tick or 0), -effect, -gained, -candidate.closeness

    def is_diffuse(self, choices: Sequence[Candidate]) -> bool:
        """Whether no one of these stands out, as when many small acts add up."""
        if effects := [effect for effect in map(self.effect, choices) if effect and effect > 0]:
            return len(effects) > MOST_SCREENED_TOGETHER and max(effects) < 2 * median(effects)
        futile = all(self.endings[choice.id].happened for choice in choices)
        return futile and len(choices) > MOST_SCREENED_TOGETHER

    def shortlist(self, candidates: Sequence[Candidate], size: int) -> list[Candidate]:
        """One place each is kept for a shock, an agent and a rule; the rest go to choices.

        A shock may work only through reactions, which screening cannot see. Agents and rules
        avert so much that they would otherwise take every place.
        """
        ordered = sorted(candidates, key=self.rank)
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
    """The first of the `combined` candidates, taken away in every combination; the rest, alone."""

    def __init__(
        self,
        replayer: Replayer,
        screening: Screening,
        combined: Sequence[Candidate],
        workers: int | None,
    ) -> None:
        changes = {c.id: c.intervention for c in combined}
        self._whole_agents = not any(c.narrow for c in combined)
        self._ids = list(changes)[:MOST_SCREENED_TOGETHER]
        groups = {
            frozenset(ids): together(changes[id] for id in ids)
            for size in range(2, len(self._ids) + 1)
            for ids in itertools.combinations(self._ids, size)
        }
        endings = {frozenset({id}): ending for id, ending in screening.endings.items()}
        endings |= {frozenset(): screening.baseline} | screen_all(replayer, groups, workers)
        self._played = {without: ending.happened for without, ending in endings.items()}

        situation = situation_from(self._ids, self._played)
        self.causes = [cause.members for cause in actual_causes(situation, Effort()).causes]

    @property
    def joint_causes(self) -> list[frozenset[str]]:
        """Every smallest set of several acts that is a cause; of agents, all who are in one."""
        joint = [members for members in self.causes if len(members) > 1]
        return [frozenset().union(*joint)] if joint and self._whole_agents else joint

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
