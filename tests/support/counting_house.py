"""A plugin with a scenario small enough to see the engine through."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.extend import (
    Agent,
    Answer,
    Between,
    Call,
    Decision,
    Gate,
    Refusal,
    Request,
    Scenario,
    Tier,
    Toolbox,
    tool,
)

HOUSE = {"scenario": "house", "plugins": [__name__], "agents": 3}
fetched = []


@dataclass(eq=False)
class Clerk(Agent):
    beans: int = 0


@dataclass
class Desk:
    beans: list[int]

    def describe(self):
        return f"Beans: {self.beans}"


@tool(category="beans")
def take(turn, count: Annotated[int, Between(1, 9)], hand: Literal["left", "right"] = "left"):
    """Take beans."""
    turn.agent.beans += count
    turn.emit("take", f"{turn.agent.name} took {count}.", seen_by=turn.world.living)
    if turn.agent.beans > 20:
        raise Refusal("Your hands are full.")
    return f"Taken in the {hand} hand."


@tool(category="talk")
def poke(turn, whom: str):
    """Poke someone."""
    turn.emit("poke", "You were poked.", alerts=[turn.world.agents[whom]])
    return "Poked."


@tool(category="time")
def nap(turn, minutes: int, until: str = ""):
    """Sleep."""
    turn.end(minutes, until)
    return "Asleep."


@tool(category="outside")
def look_out(turn):
    """Look out of the window."""
    sight = yield Request("window", {})
    return f"You see {sight}."


@tool(category="beans")
def again(turn):
    """Call itself."""
    result = yield Call("again")
    return result.text


@tool(category="beans", gate=Gate("with 5 beans", lambda turn: turn.agent.beans >= 5))
def boast(turn):
    """Boast."""
    return "Boasted."


@tool(category="maths", tier=Tier.SKILL)
def add_up(turn):
    """Add up."""
    return "Added."


async def window(payload):
    fetched.append(payload)
    return Answer(f"bird {len(fetched)}\x00")


class House(Scenario):
    name = "house"
    agent_type = Clerk
    default_cast = ("curious",)

    def __init__(self, config):
        tools = Toolbox([take, poke, nap, look_out, again, boast, add_up])
        looking = [Call("look_out"), Call("nap", {"minutes": 30})]
        super().__init__(config, tools, {"curious": lambda seen: Decision(looking)})

    def populate(self, world):
        for seat in range(self.config.agents):
            world.state.add(Clerk(f"c{seat}", f"Clerk {seat}", seat))

    def briefing(self, world):
        return "Count beans."

    def view(self, turn):
        return Desk([clerk.beans for clerk in turn.world.agents.values()])

    def services(self):
        return {"window": window}
