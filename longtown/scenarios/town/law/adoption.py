"""Laws that adopt the tools that citizens make."""

from longtown.governance.effects import Plan, effect, required
from longtown.governance.records import Motion
from longtown.scenarios.town import toolbox
from longtown.scenarios.town.entities import TownWorld
from longtown.world.turn import Refusal

_MOST_ADOPTED = 12  # They are always on offer, and so in every prompt.


@effect()
def adopt_tool(world: TownWorld, motion: Motion) -> Plan:
    """target=a citizen's tool"""
    name = toolbox.made_tool(world, required(motion.target, "target")).id
    if toolbox.is_adopted(world, name):
        raise Refusal(f"{name} is already adopted.")
    if len(world.state.all(toolbox.ToolLaw)["town"].adopted) >= _MOST_ADOPTED:
        raise Refusal(f"The town has already adopted {_MOST_ADOPTED} tools, which is its limit.")

    def enact() -> list[Motion]:
        return [Motion("unadopt_tool", toolbox.adopt_tool(world, name))]

    return Plan(f"adopt the tool {name}", enact, name)


@effect(proposable=False)
def unadopt_tool(world: TownWorld, motion: Motion) -> Plan:
    """target=an adopted tool"""

    def enact() -> list[Motion]:
        toolbox.unadopt_tool(world, motion.target)
        return []

    return Plan(f"give up the tool {motion.target}", enact)
