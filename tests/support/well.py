"""A user's scenario, as the text of its plugin, and a study of it."""

WELL = '''
from dataclasses import dataclass

from longtown import extend as lt


@dataclass(eq=False)
class Water(lt.Entity):
    table = "water"
    buckets: int


@dataclass
class Sight:
    def describe(self):
        return "A well."


def left(world):
    return world.state.all(Water)["well"].buckets


@lt.tool(category="water")
def draw(turn: lt.Turn) -> str:
    """Draw a bucket."""
    turn.state.all(Water)["well"].buckets = max(0, left(turn.world) - 1)
    turn.emit("drawn", "A bucket came up.", seen_by=turn.world.living, target=turn.agent, litres=9)
    turn.end()
    return "You drew one."


def drawing(percent):
    return lambda seen: lt.Decision([lt.Call("draw")] if seen.luck.chance(percent) else [])


@lt.metric(between=(0, None))
def buckets(day):
    """Buckets left."""
    return day.state["water"]["well"]["buckets"]


class Well(lt.Scenario):
    name = "well"
    default_cast = ("thirsty",)

    def __init__(self, config):
        policies = {"thirsty": drawing(100), "modest": drawing(10)}
        super().__init__(config, lt.Toolbox([draw]), policies)

    def populate(self, world):
        world.state.add(Water("well", 10))
        for seat in range(self.config.agents):
            world.state.add(lt.Agent(f"v{seat}", f"Villager {seat}", seat))

    def briefing(self, world):
        return "You share a well."

    def view(self, turn):
        return Sight()

    def outcome(self, world):
        return "wet" if left(world) else "dry"

'''


def well(folder, *lines):
    """The settings of a well whose class has these lines too.

    Two thirsty agents draw four buckets a day, so they empty it halfway through day 3.
    """
    plugin = folder / "well.py"
    plugin.write_text(WELL + "".join(f"    {line}\n" for line in lines))
    return {"scenario": "well", "plugins": [str(plugin)], "agents": 2, "tick_minutes": 720}


def well_study(folder, *lines, days=4, seeds=6):
    casts = {"greedy": "scripted/thirsty", "mild": "scripted/modest"}
    conditions = {name: {"models": {model: 2}} for name, model in casts.items()}
    world = well(folder, *lines)
    return {"name": "w", "seeds": seeds, "days": days, "world": world, "conditions": conditions}
