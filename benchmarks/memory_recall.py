"""Are 50 facts from day 1 still found on day 60, under 10,000 later memories?

The later memories are those of scripted citizens in real runs of the town.

python -m benchmarks.memory_recall [SEEDS]
"""

import asyncio
import sys
import tomllib
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.memory.minds import Minds
from longtown.memory.records import EPISODE, NOTE, SUMMARY, Memory
from longtown.memory.settings import SocialMemorySettings
from longtown.world.luck import Luck

LATER, DAYS, TOP = 10_000, 60, 5
FIRST_SEED = 8000
CAPACITIES = (SocialMemorySettings().capacity, 2000)
FACTS = tomllib.loads(Path(__file__).with_name("memory_facts.toml").read_text())["facts"]
_SPEECH, _NOTED = 4, 8  # The importance that the town gives to each.


class Condition(NamedTuple):
    noted: bool  # Written down with `remember`, or merely overheard.
    rivals: int  # Later memories that are overheard one-off statements, as singular as a fact.


CONDITIONS = {
    "noted": Condition(True, 0),
    "overheard": Condition(False, 0),
    "noted, 1,000 rival facts": Condition(True, 1000),
    "overheard, 100 rival facts": Condition(False, 100),
    "overheard, 1,000 rival facts": Condition(False, 1000),
}


def _town(seed: int, **settings: object) -> Simulation:
    return Simulation(build_scenario(read_config({"seed": seed, "days": 15, **settings})))


async def town_life(seed: int) -> list[Memory]:
    """One citizen's memories after another's, from as many towns as it takes."""
    lived: list[Memory] = []
    while len(lived) < LATER:
        town, made = _town(seed + len(lived)), []
        while not town.finished:
            made += (await town.tick()).memories
        lived += sorted((m for m in made if m.kind != SUMMARY), key=lambda m: m.agent)
    return lived[:LATER]


def _rival(luck: Luck) -> str:
    def word() -> str:
        return "".join(luck.choice("bdfgklmnprtv") + luck.choice("aiou") for _ in range(4))

    return f'Dov said: "The {word()} of {word()} is kept in a {word()} {word()}."'


def recall_rates(
    later: list[Memory], condition: Condition, capacity: int, seed: int
) -> tuple[float, float]:
    """The share of facts in the top five: by Longtown's retrieval, and by recency alone."""
    town, luck = _town(seed, memory={"capacity": capacity}), Luck(seed, "rivals")
    world, minds = town.world, town.world.attached(Minds)
    world.move_to(1)
    planted = [
        minds.remember("Ada", NOTE, fact, _NOTED)
        if condition.noted
        else minds.remember("Ada", EPISODE, f'Bram said: "{fact}"', _SPEECH)
        for fact, _ in FACTS
    ]
    rivals = set(luck.shuffled(range(LATER))[: condition.rivals])
    day = world.clock.ticks_per_day
    for number, memory in enumerate(later):
        if number in rivals:
            memory = replace(memory, kind=EPISODE, text=_rival(luck), importance=_SPEECH)
        world.move_to(day + 1 + number * (DAYS - 1) * day // LATER)
        minds.remember("Ada", memory.kind, memory.text, memory.importance, topic=memory.topic)
        world.agents["Ada"].read_upto = minds.of("Ada").next_id  # As if she had taken a turn.
        minds.close_tick()
    mind = minds.of("Ada")
    asked = zip(planted, FACTS, strict=True)
    found = sum(fact in mind.search(question, TOP) for fact, (_, question) in asked)
    recent = sum(fact in mind.latest(TOP, mind.next_id) for fact in planted)
    return found / len(FACTS), recent / len(FACTS)


def main(seeds: int = 5) -> None:
    lives = {s: asyncio.run(town_life(s)) for s in range(FIRST_SEED, FIRST_SEED + seeds)}
    print(f"Recall in the top {TOP} of {len(FACTS)} facts; {seeds} towns of scripted agents")
    print(f"{'facts were':32}{'capacity':>9}{'mean':>6}{'worst':>7}{'recency only':>14}")
    for capacity, (name, condition) in product(CAPACITIES, CONDITIONS.items()):
        rates = [recall_rates(later, condition, capacity, seed) for seed, later in lives.items()]
        found, recent = zip(*rates, strict=True)
        shares = f"{sum(found) / seeds:6.0%}{min(found):7.0%}{sum(recent) / seeds:14.0%}"
        print(f"{name:32}{capacity:9}{shares}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
