"""A user's own scenario, as a plugin: four people fish a pond that refills a little each day."""

from dataclasses import dataclass
from typing import Annotated

from longtown import extend as lt


class PondRules(lt.RunConfig.model_fields["rules"].annotation):
    regrowth: int = 8


class PondConfig(lt.RunConfig):
    tick_minutes: int = 720
    rules: PondRules = PondRules()


@dataclass(eq=False)
class Stock(lt.Entity):
    table = "stock"
    fish: int


@dataclass
class Shore:
    day: int
    fish: int

    def describe(self):
        return f"You see {self.fish} fish."


@lt.tool(category="fishing")
def catch(turn: lt.Turn, count: Annotated[int, "How many to take."]) -> str:
    """Take fish from the pond."""
    stock = turn.state.all(Stock)["pond"]
    taken = min(count, stock.fish)
    stock.fish -= taken
    turn.emit("catch", f"{turn.agent.name} caught {taken}.", seen_by=turn.world.living)
    turn.end()
    return f"You caught {taken}."


def modest(seen):
    return lt.Decision([lt.Call("catch", {"count": 1})])


def greedy(seen):
    """Two hauls early on, and modest ever after."""
    return lt.Decision([lt.Call("catch", {"count": 30 if seen.key.tick in (2, 3) else 1})])


@lt.metric()
def fish(day):
    """Fish left in the pond."""
    return day.state["stock"]["pond"]["fish"]


class Pond(lt.Scenario):
    name = "pond"
    config_type = PondConfig
    default_cast = ("modest",)

    def __init__(self, config):
        super().__init__(config, lt.Toolbox([catch]), {"modest": modest, "greedy": greedy})

    def populate(self, world):
        world.state.add(Stock("pond", 80))
        for seat in range(self.config.agents):
            world.state.add(lt.Agent(f"f{seat}", f"Fisher {seat}", seat))

    def briefing(self, world):
        return "You share a pond."

    def view(self, turn):
        return Shore(turn.world.day, turn.state.all(Stock)["pond"].fish)

    def before_turns(self, world):
        stock = world.state.all(Stock)["pond"]
        if world.tick % 2:
            stock.fish += world.rules.regrowth * stock.fish // 50
