"""The two-belief model of the Flag Game: zealots for the truth or a rival, and copiers."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from longtown.scenarios.flags.outcomes import CAMP_PERCENT, CONSENSUS_PERCENT

Floats = NDArray[np.float64]
_NEGLIGIBLE = 1e-15


@dataclass(frozen=True)
class Population:
    """Each agent is a zealot with probability `zealots`, and then for the rival with `rival`.

    The others copy what they hear; `bias` is the log odds with which that favours the truth.
    """

    agents: int
    zealots: float
    rival: float
    bias: float

    @property
    def kinds(self) -> tuple[float, float, float]:
        """The chances of being a truth zealot, a rival zealot and a copier."""
        return self.zealots * (1 - self.rival), self.zealots * self.rival, 1 - self.zealots

    @property
    def adoption(self) -> float:
        """The chance that a copier takes up the truth on hearing it."""
        return 1 / (1 + math.exp(-self.bias))


@dataclass(frozen=True)
class Shares:
    """Mean accuracy, and the probability of each outcome."""

    accuracy: float
    correct_consensus: float
    collapse: float
    polarization: float
    fragmentation: float


def solve(population: Population) -> dict[str, float]:
    """The parameters with their exact result and its limit: a row of `flags --theory`."""
    limit = {"mean_field_accuracy": mean_field_accuracy(population)}
    return asdict(population) | asdict(exact(population)) | limit


def exact(population: Population) -> Shares:
    """The long-run result, summed over every possible count of zealots."""
    size = population.agents
    log_factorial = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, size + 1)))])
    weights = _zealot_count_chances(population, log_factorial)
    believers = np.zeros(size + 1)
    wins = _truth_wins_unaided(population, log_factorial)
    believers[size] = weights[1:, 0].sum() + weights[0, 0] * wins
    believers[0] = weights[0, 1:].sum() + weights[0, 0] * (1 - wins)
    for truthful, rivals in np.argwhere(weights[1:, 1:] > _NEGLIGIBLE) + 1:
        stationary = _stationary(size, truthful, rivals, population.bias)
        believers[truthful : size - rivals + 1] += weights[truthful, rivals] * stationary
    return _shares(believers)


def simulate(population: Population, *, populations: int, rounds: int, seed: int) -> Shares:
    """The same model run step by step on fresh populations. A round is one step per agent."""
    size, adoption = population.agents, population.adoption
    random = np.random.default_rng(seed)
    truthful, rivals, copiers = random.multinomial(size, population.kinds, populations).T
    convinced = random.binomial(copiers, 0.5)
    for _ in range(rounds * size):
        rise = adoption * (copiers - convinced) * (truthful + convinced)
        fall = (1 - adoption) * convinced * (rivals + copiers - convinced)
        luck = random.random(populations) * size**2
        convinced += (luck < rise).astype(int) - (luck >= size**2 - fall)
    return _shares(np.bincount(truthful + convinced, minlength=size + 1) / populations)


def mean_field_accuracy(population: Population) -> float:
    """The truth's share at which an endless population comes to rest, from an even start."""
    truthful, rivals, copiers = population.kinds
    adoption = population.adoption

    def drift(x: float) -> float:
        return (
            adoption * truthful * (1 - x)
            - (1 - adoption) * rivals * x
            + (2 * adoption - 1) * copiers * x * (1 - x)
        )

    if drift(0.5) == 0:
        return truthful + copiers / 2
    low, high = (0.5, 1.0) if drift(0.5) > 0 else (0.0, 0.5)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if drift(middle) > 0 else (low, middle)
    return truthful + copiers * low


def _zealot_count_chances(population: Population, log_factorial: Floats) -> Floats:
    """The multinomial, indexed by the counts of truth zealots and rival zealots."""
    size = population.agents
    truthful, rivals = np.indices((size + 1, size + 1))
    possible = truthful + rivals <= size
    counts = truthful, rivals, np.where(possible, size - truthful - rivals, 0)
    log_chance = log_factorial[size]
    for count, chance in zip(counts, population.kinds, strict=True):
        log_power = count * math.log(chance) if chance else np.where(count, -np.inf, 0)
        log_chance = log_chance + log_power - log_factorial[count]
    return np.exp(np.where(possible, log_chance, -np.inf))


def _truth_wins_unaided(population: Population, log_factorial: Floats) -> float:
    """Gambler's ruin among copiers alone, who start by fair coins."""
    size, bias = population.agents, population.bias
    if bias == 0:
        return 0.5
    start = np.arange(size + 1)
    binomial = np.exp(log_factorial[size] - log_factorial - log_factorial[::-1] - size * np.log(2))
    # Worked out for the favoured belief, so that no exponent is positive.
    favoured_wins = float(binomial @ (np.expm1(-abs(bias) * start) / np.expm1(-abs(bias) * size)))
    return favoured_wins if bias > 0 else 1 - favoured_wins


def _stationary(size: int, truthful: int, rivals: int, bias: float) -> Floats:
    """How many copiers hold the truth between two camps of zealots, by detailed balance."""
    copiers = size - truthful - rivals
    held = np.arange(copiers)
    ratio = (copiers - held) * (truthful + held) / ((held + 1) * (rivals + copiers - held - 1))
    log_chance = np.concatenate([[0.0], np.cumsum(np.log(ratio) + bias)])
    chance: Floats = np.exp(log_chance - log_chance.max())
    return chance / float(chance.sum())


def _shares(believers: Floats) -> Shares:
    """Outcomes from the distribution of the number of agents who hold the truth."""
    size = len(believers) - 1
    right = np.arange(size + 1)
    wrong = size - right
    correct = 100 * right >= CONSENSUS_PERCENT * size
    collapsed = 100 * wrong >= CONSENSUS_PERCENT * size
    polarized = 100 * np.minimum(right, wrong) >= CAMP_PERCENT * size
    return Shares(
        accuracy=float(believers @ right / size),
        correct_consensus=float(believers[correct].sum()),
        collapse=float(believers[collapsed].sum()),
        polarization=float(believers[polarized].sum()),
        fragmentation=float(believers[~(correct | collapsed | polarized)].sum()),
    )
