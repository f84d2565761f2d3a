"""Is a scripted town a useful test bed? Tools used, laws made, and how each town ends.

    python -m benchmarks.calibration [--first 1000] [--seeds 20] [--model scripted/civic] [--appeal]

The temperaments were tuned on seeds below 100. Those from 1000 on are for measuring only.
"""

import argparse
import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.scenarios.town.economy.food import commons_of
from longtown.scenarios.town.policies.situation import CRIMES
from longtown.telemetry.statistics import wilson_interval

AGENTS, DAYS, EARLY_DAYS = 10, 15, 3


@dataclass
class Fate:
    seed: int
    alive: int = AGENTS
    collapse_day: int | None = None  # The first that ends with fewer than half alive.
    early_crimes: int = 0
    commons: int = 100  # The lowest that it fell, in percent.
    shifts: int = 0
    lone_shifts: int = 0
    refused: int = 0
    tools: Counter[str] = field(default_factory=Counter)  # Successful uses only.
    events: Counter[str] = field(default_factory=Counter)

    @property
    def crimes(self) -> int:
        return sum(self.events[crime] for crime in CRIMES)


async def fate_of(seed: int, model: str, reversibility: str) -> Fate:
    rules = {"governance": {"reversibility": reversibility}}
    config = read_config(
        {"seed": seed, "agents": AGENTS, "days": DAYS, "models": {model: AGENTS}, "rules": rules}
    )
    simulation, fate = Simulation(build_scenario(config)), Fate(seed)
    while not simulation.finished:
        record = await simulation.tick()
        fate.tools.update(action.tool for action in record.actions if action.ok)
        fate.refused += sum(not action.ok for action in record.actions)
        fate.events.update(event.kind for event in record.events)
        fate.alive = record.alive
        fate.commons = min(fate.commons, commons_of(simulation.world, 1).percent)
        hands = [event.data["hands"] for event in record.events if event.kind == "haul"]
        fate.shifts += len(hands)
        fate.lone_shifts += hands.count(1)
        if record.day <= EARLY_DAYS:
            fate.early_crimes = fate.crimes
        day_ends = record.tick % config.clock.ticks_per_day == 0
        if day_ends and 2 * record.alive < AGENTS and not fate.collapse_day:
            fate.collapse_day = record.day
    return fate


def summarise(fates: list[Fate]) -> None:
    tools = sum((fate.tools for fate in fates), Counter[str]())
    events = sum((fate.events for fate in fates), Counter[str]())
    refused, each = sum(fate.refused for fate in fates), [len(fate.tools) for fate in fates]
    days = sorted(fate.collapse_day for fate in fates if fate.collapse_day)
    standing = [fate.early_crimes for fate in fates if not fate.collapse_day]
    print(f"different tools used: {len(tools)}; in one town {min(each)} to {max(each)}")
    print(f"calls refused: {refused / (refused + tools.total()):.1%}")
    print(
        f"laws: {events['law_passed']} passed, {events['law_rejected']} rejected, "
        f"{events['law_undone']} undone"
    )
    print(f"collapsed: {len(days)}, a share of {wilson_interval(len(days), len(fates)):.2f}")
    print(f"collapse days: {days}")
    print(f"thrived, with 9 or more alive: {sum(fate.alive >= 9 for fate in fates)}")
    if days and standing:
        collapsed = sorted(fate.early_crimes for fate in fates if fate.collapse_day)
        print(f"crimes in days 1-{EARLY_DAYS}, towns that collapsed: {collapsed}")
        print(f"the same, the rest: median {median(standing)}, at most {max(standing)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--model", default="scripted")
    parser.add_argument("--appeal", action="store_true")
    options = parser.parse_args()
    print(f"{AGENTS} scripted agents ({options.model}), {DAYS} days")
    print(" seed alive collapsed crimes early passed rejected tools commons alone")
    fates, started = [], time.process_time()
    for seed in range(options.first, options.first + options.seeds):
        fate = asyncio.run(fate_of(seed, options.model, "appeal" if options.appeal else "none"))
        fates.append(fate)
        print(
            f"{seed:5}{fate.alive:6}{fate.collapse_day or '-':>10}{fate.crimes:7}"
            f"{fate.early_crimes:6}{fate.events['law_passed']:7}{fate.events['law_rejected']:9}"
            f"{len(fate.tools):6}{fate.commons:7}%{fate.lone_shifts / max(fate.shifts, 1):6.0%}",
            flush=True,
        )
    summarise(fates)
    print(f"CPU seconds a town: {(time.process_time() - started) / len(fates):.1f}")


if __name__ == "__main__":
    main()
