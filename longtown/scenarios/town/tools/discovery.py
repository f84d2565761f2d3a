"""Finding tools that are not on offer, and loading skills."""

from typing import Annotated

from longtown.memory.words import words_of
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.turn import TownTurn
from longtown.world.arguments import MaxLength
from longtown.world.names import match
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tier, Tool, tool

_FOUND = 6


def skills_in(world: TownWorld) -> dict[str, list[str]]:
    """Each skill, and the names of the tools that it opens."""
    skills: dict[str, list[str]] = {}
    for each in world.attached(Toolbox).tools.values():
        if each.tier is Tier.SKILL:
            skills.setdefault(each.category, []).append(each.name)
    return dict(sorted(skills.items()))


@tool(category="discovery", importance=1)
def find_tools(turn: TownTurn, query: Annotated[str, MaxLength(200)]) -> str:
    """Search all the town's tools by keyword, and learn how to reach them."""
    wanted = words_of(query)

    def fit(each: Tool) -> int:
        titled = len(wanted & words_of(f"{each.name} {each.category}"))
        return 2 * titled + len(wanted & words_of(each.description))

    toolbox = turn.world.attached(Toolbox)
    catalogue = toolbox.catalogue(turn.world)
    found = sorted(filter(fit, catalogue), key=fit, reverse=True)[:_FOUND]
    if not found:
        subjects = ", ".join(sorted({each.category for each in catalogue}))
        return f"No tool matches. Try one of these subjects: {subjects}."
    return "\n".join(f"{t.signature}: {t.description}{_reach(toolbox, t)}" for t in found)


def _reach(toolbox: Toolbox, each: Tool) -> str:
    skill = f' Needs load_skill "{each.category}".' if each.tier is Tier.SKILL else ""
    return skill + (f" Only {toolbox.needs_of(each.gate)}." if each.gate else "")


@tool(category="discovery", importance=0)
def load_skill(turn: TownTurn, skill: str) -> str:
    """Open a skill's tools. You keep only your latest few skills."""
    skills = turn.world.attached(skills_in)
    name = skill if skill in skills else match(skill, skills, lambda each: (each,), "skill")
    held = (*(each for each in turn.agent.skills if each != name), name)
    kept = turn.rules.keeping.skills
    turn.agent.skills = held[-kept:]
    dropped = f" You put aside: {', '.join(held[:-kept])}." if held[:-kept] else ""
    return f"You can now use {', '.join(skills[name])}.{dropped}"
