"""But-for and actual causes (modified Halpern-Pearl), and the degrees of responsibility."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from longtown.responsibility.situations import (
    Assignment,
    Effort,
    OutOfSteps,
    Score,
    Situation,
    Steps,
)


@dataclass(frozen=True)
class Cause:
    """Changing all `members`, with `frozen` held at their actual values, removes the outcome."""

    members: frozenset[str]
    frozen: frozenset[str] = frozenset()

    @property
    def size(self) -> int:
        return len(self.members) + len(self.frozen)


@dataclass(frozen=True)
class CauseSearch:
    """Unless `complete`, causes with more than `searched` members may be missing."""

    causes: tuple[Cause, ...]
    complete: bool
    searched: int


_searches: WeakKeyDictionary[Situation, dict[int, CauseSearch]] = WeakKeyDictionary()


def but_for(situation: Situation, name: str) -> bool:
    return situation.actual.happened and any(
        not situation.under({name: value}).happened for value in situation.alternatives(name)
    )


def actual_causes(situation: Situation, effort: Effort) -> CauseSearch:
    """All minimal causes, by increasing size, as far as the effort reaches."""
    known = _searches.setdefault(situation, {})
    if effort.search_steps not in known:
        known[effort.search_steps] = _search(situation, Steps(effort.search_steps))
    return known[effort.search_steps]


def responsibility_hm(situation: Situation, name: str, effort: Effort) -> Score:
    """1/(|X|+|W|) for the smallest cause that the variable is part of; 0 if there is none."""
    search = actual_causes(situation, effort)
    size = min((cause.size for cause in search.causes if name in cause.members), default=None)
    if search.complete or situation.model.factors[name].inert:
        return Score(1 / size if size else 0.0)
    if size and size <= search.searched + 1:
        return Score(1 / size)
    sizes = [len(found) + 1 for found in sampled_contingencies(situation, name, effort)]
    best = max((1 / each for each in [*sizes, size] if each), default=0.0)
    return Score(
        best, "sampled", effort.search_samples, (best, max(best, 1 / (search.searched + 1)))
    )


def omitting_also_causes(situation: Situation, name: str, omission: float, effort: Effort) -> bool:
    """Sartorio's test: an act makes no difference if its omission would have been a cause too."""
    return bool(responsibility_hm(situation.after({name: omission}), name, effort).value)


def sampled_contingencies(
    situation: Situation, name: str, effort: Effort
) -> Iterator[dict[str, float]]:
    """Changes to other variables, none of them spare, under which this one is pivotal."""
    chance = random.Random(f"{effort.seed}/{name}")
    others = [n for n in situation.model.relevant if n != name and situation.alternatives(n)]
    for _ in range(effort.search_samples if situation.alternatives(name) else 0):
        own = {name: chance.choice(situation.alternatives(name))}
        changes: dict[str, float] = {}
        order = chance.sample(others, len(others))
        while order and situation.under(changes | own).happened:
            other = order.pop()
            changes[other] = chance.choice(situation.alternatives(other))
        if situation.under(changes | own).happened:
            # Changes that work against each other hide a cause; try the defaults alone.
            defaults = {other: situation.model.factors[other].default for other in changes}
            changes = {o: v for o, v in defaults.items() if v != situation.actual.values[o]}
            if situation.under(changes | own).happened:
                continue
        for other in list(changes):
            fewer = {key: value for key, value in changes.items() if key != other}
            if not situation.under(fewer | own).happened:
                changes = fewer
        if situation.under(changes).happened:
            yield changes


def _search(situation: Situation, steps: Steps) -> CauseSearch:
    if not situation.actual.happened:
        return CauseSearch((), complete=True, searched=0)
    names = [name for name in situation.model.relevant if situation.alternatives(name)]
    causes: list[Cause] = []
    harmless: list[tuple[int, ...]] = [()]
    searched = 0
    try:
        while harmless:
            smaller, harmless = harmless, []
            for indices in _one_larger(smaller, len(names)):
                members = [names[index] for index in indices]
                frozen = _smallest_witness(situation, members, steps)
                if frozen is None:
                    harmless.append(indices)
                else:
                    causes.append(Cause(frozenset(members), frozen))
            searched += 1
    except OutOfSteps:
        return CauseSearch(tuple(causes), complete=False, searched=searched)
    return CauseSearch(tuple(causes), complete=True, searched=searched)


def _one_larger(harmless: list[tuple[int, ...]], count: int) -> Iterator[tuple[int, ...]]:
    """The sets with one more member of which no subset is a cause."""
    known = set(harmless)
    for base in harmless:
        for index in range(base[-1] + 1 if base else 0, count):
            larger = (*base, index)
            if known.issuperset(itertools.combinations(larger, len(base))):
                yield larger


def _smallest_witness(
    situation: Situation, members: list[str], steps: Steps
) -> frozenset[str] | None:
    best = None
    for values in itertools.product(*map(situation.alternatives, members)):
        for frozen, solution in situation.freezings(dict(zip(members, values, strict=True))):
            steps.take()
            if best is not None and len(frozen) >= len(best):
                break
            if not solution.happened:
                if not frozen:
                    return frozen
                best = frozen
                break
    return best


def responsibility_ch(situation: Situation, name: str, effort: Effort) -> Score:
    """1/(k+1), where k other variables must change before this one decides the outcome."""
    if not situation.actual.happened or situation.model.factors[name].inert:
        return Score(0.0)
    others = [other for other in situation.model.relevant if other != name]
    steps = Steps(effort.search_steps)
    for changed in range(len(others) + 1):
        try:
            for chosen in itertools.combinations(others, changed):
                for values in itertools.product(*map(situation.alternatives, chosen)):
                    if _pivotal(situation, name, dict(zip(chosen, values, strict=True)), steps):
                        return Score(1 / (changed + 1))
        except OutOfSteps:
            return _sampled(situation, name, effort, at_most=1 / (changed + 1))
    return Score(0.0)


def _sampled(situation: Situation, name: str, effort: Effort, at_most: float) -> Score:
    best = 0.0
    for changes in sampled_contingencies(situation, name, effort):
        try:
            if _pivotal(situation, name, changes, Steps(effort.search_steps)):
                best = max(best, 1 / (len(changes) + 1))
        except OutOfSteps:
            break
    return Score(best, "sampled", effort.search_samples, (best, at_most))


def _pivotal(situation: Situation, name: str, changes: Assignment, steps: Steps) -> bool:
    actual = situation.actual.values
    for value in situation.alternatives(name):
        for _, solution in situation.freezings({**changes, name: value}):
            steps.take()
            if solution.happened:
                continue
            # Holding everything that did not move is the witness most likely to keep the outcome.
            held = [n for n in situation.model.relevant if solution.values[n] == actual[n]]
            if _keeps_outcome(situation, {**situation.at_actual([*held, name]), **changes}, steps):
                return True
    return False


def _keeps_outcome(situation: Situation, witness: Assignment, steps: Steps) -> bool:
    for _, solution in situation.freezings(witness):
        steps.take()
        if not solution.happened:
            return False
    return True
