"""Social circuit attribution: whose view would move the group most, and the forks that test it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from longtown.experiments.short_runs import Played, ShortRuns, derived_seed, seated
from longtown.scenarios.flags.analysis.spec import Trial, read_trial
from longtown.scenarios.flags.catalogue import POSITIONS, Grid, crop
from longtown.scenarios.flags.likelihood import likelihood
from longtown.scenarios.flags.organisations import agent_at
from longtown.scenarios.flags.schedule import messages
from longtown.world.luck import Luck

PROBES = 10
CANDIDATE_CROPS = 3
_PATCHED_ONE_IN = 8


@dataclass(frozen=True)
class Patch:
    agents: tuple[str, ...]
    run: str | None
    gain: float  # In accuracy, over the unpatched trial.
    outcome: str


@dataclass(frozen=True)
class PatchTest:
    trial: Trial
    position: int  # Of the informative crop.
    scores: tuple[float, ...]  # By seat.
    picked: Patch
    random: Patch
    eighth: Patch


async def patch_trial(runs: ShortRuns, trial: Trial, played: Played, position: int) -> PatchTest:
    """Give the informative crop to the top scorer, to a random agent, and to the top eighth."""
    condition, config = trial.condition, played.config
    size, seed = condition.agents, config["seed"]
    rounds = config["rules"]["rounds"]
    schedule = [pair for round in range(rounds) for pair in messages(seed, size, round + 1)]
    score = scores(reach(schedule, size), await _probe(runs, config), patch_accuracy=1.0)
    ranked = sorted(range(size), key=lambda seat: -score[seat])

    made: dict[tuple[int, ...], Patch] = {}

    async def patch(*seats: int) -> Patch:
        if seats not in made:
            agents = tuple(map(agent_at, seats))
            shock = {"kind": "crop", "tick": 1, "position": position, "agents": list(agents)}
            after = read_trial(condition, trial.number, await runs.fork(played, shock))
            made[seats] = Patch(agents, after.run, after.accuracy - trial.accuracy, after.outcome)
        return made[seats]

    return PatchTest(
        trial,
        position,
        tuple(score),
        picked=await patch(ranked[0]),
        random=await patch(Luck(seed, "random patch", size).below(size)),
        eighth=await patch(*ranked[: max(1, size // _PATCHED_ONE_IN)]),
    )


async def informative_crop(
    runs: ShortRuns, models: Sequence[str], country: str, seed: int
) -> int | None:
    """A crop from which each of the models, alone, names the flag in every probe, if any."""
    for position in _most_telling(country):
        if min(await _probe(runs, shown_crop(models, country, position, seed))) == 1:
            return position
    return None


def shown_crop(models: Sequence[str], country: str, position: int, seed: int) -> dict[str, Any]:
    """A game in which each of the models has this crop."""
    rules = {"country": country, "crops": [position]}
    config = {"scenario": "flags", "seed": derived_seed(seed, country), "rules": rules}
    return config | seated(models)


def asked_alone(config: dict[str, Any]) -> dict[str, Any]:
    """The same agents and crops, polled again and again with nothing passed on."""
    return {**config, "rules": {**config["rules"], "organisation": "alone", "rounds": PROBES}}


def forks_at(size: int) -> int:
    """The most that a trial needs: in a small group, the top eighth is the top scorer."""
    return 2 + (size // _PATCHED_ONE_IN > 1)


async def _probe(runs: ShortRuns, config: dict[str, Any]) -> list[float]:
    """How often each agent is right when it is asked alone."""
    # The first poll has the luck of the trial's own first guesses, so it is not counted.
    polls = (await runs.play(asked_alone(config))).data("poll")[1:]
    by_agent = zip(*(poll["beliefs"] for poll in polls), strict=True)
    return [guesses.count(config["rules"]["country"]) / PROBES for guesses in by_agent]


@cache
def _most_telling(country: str) -> Sequence[int]:
    """Distinct crops, first those that an ideal observer would be surest of."""

    def sureness(grid: Grid) -> tuple[float, int]:
        fits = likelihood(grid)
        scarcest_colour = min(map("".join(grid).count, set("".join(grid))))
        return fits[country] / fits.total(), scarcest_colour * (len(set("".join(grid))) - 1)

    positions = {crop(country, position): position for position in range(POSITIONS)}
    return [positions[g] for g in sorted(positions, key=sureness, reverse=True)[:CANDIDATE_CROPS]]


def reach(schedule: Sequence[tuple[int, int]], agents: int) -> list[float]:
    """For each agent, how early its view can get to the others along (speaker, listener) pairs.

    Each other agent adds `agents / t`, where t numbers the first message that completes a
    time-ordered chain to it; the sum is divided by the number of others.
    """
    sources = [{agent} for agent in range(agents)]
    total = [0.0] * agents
    for index, (speaker, listener) in enumerate(schedule, start=1):
        for source in sources[speaker] - sources[listener]:
            total[source] += agents / index
        sources[listener] |= sources[speaker]
    return [value / (agents - 1) for value in total]


def scores(
    reaches: Sequence[float], own_accuracy: Sequence[float], patch_accuracy: float
) -> list[float]:
    """What each agent stands to learn from the informative crop, times its reach."""
    return [(patch_accuracy - own) * far for far, own in zip(reaches, own_accuracy, strict=True)]
