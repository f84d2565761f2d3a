"""Writing code, and making tools of it."""

import keyword
import re
from typing import Annotated

from longtown.scenarios.town.needs import require
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.toolbox import MadeTool, is_adopted, made_tool
from longtown.scenarios.town.tools.plans import Short
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import Lookup, MaxItems, MaxLength
from longtown.world.inputs import Steps
from longtown.world.names import fold
from longtown.world.sandbox import run_program
from longtown.world.text import one_line
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Source = Annotated[str, MaxLength(3000), 'Python. use("say", text="hi") calls a tool as you.']
NamedTool = Annotated[MadeTool, Lookup(lambda turn, name: made_tool(turn.world, name))]
Identifier = Annotated[str, MaxLength(30)]
Parameters = Annotated[
    list[Identifier], MaxItems(4), "Names of text variables that its user gives."
]
_IDENTIFIER = re.compile(r"[a-z][a-z0-9_]*")
_LISTED = 12


@tool(category="code", tier=Tier.SKILL, importance=2)
def run_code(turn: TownTurn, source: Source) -> Steps[str]:
    """Run Python, with no files or network, and see its output."""
    require(turn, "knowledge")
    output = yield from run_program(turn, source, {}, turn.rules.code)
    return f"Output: {output}" if output else "The code ran, and gave no output."


@tool(category="code", gate=at("workshop", "at the Workshop"), importance=6)
def make_tool(
    turn: TownTurn,
    name: Identifier,
    description: Short,
    source: Source,
    parameters: Parameters | None = None,
) -> str:
    """Turn code into a tool. Everyone gets it if a vote adopts it."""
    world, me, names = turn.world, turn.agent, tuple(dict.fromkeys(parameters or ()))
    require(turn, "knowledge")
    for each in (name, *names):
        if not _IDENTIFIER.fullmatch(each) or keyword.iskeyword(each) or each == "use":
            raise Refusal(f"'{one_line(each, 40)}' will not do. Write names like count_votes.")
    # Its name is never freed, so that nobody can swap the code under a vote.
    taken = (*world.attached(Toolbox).tools, *turn.state.all(MadeTool))
    if fold(name) in map(fold, taken):
        raise Refusal(f"There is already a tool called {name}. Choose another name.")
    if len(turn.state.where(MadeTool, "author", me.id)) >= turn.rules.keeping.items:
        raise Refusal("You have made as many tools as one citizen may.")
    made = turn.state.add(MadeTool(name, me.id, one_line(description, 160), names, source))
    text, told = f"{me.name} made the tool {name}: {made.description}", neighbours(world, me.ward)
    turn.emit("tool_made", text, seen_by=told, importance=5, tool=name, source=source)
    trial = turn.hint(' With the skill "code" you can try_tool.')
    return f"You made {name}.{trial} A law can adopt it for all."


@tool(category="code", tier=Tier.SKILL, importance=2)
def try_tool(
    turn: TownTurn, name: NamedTool, values: Annotated[list[str], MaxItems(4)] | None = None
) -> Steps[str]:
    """Run a tool that you made, with a value for each of its parameters."""
    if name.author != turn.agent.id:
        raise Refusal("Only its maker can try a tool. A vote can adopt it for everyone.")
    if name.id in turn.world.attached(Toolbox).amendments(turn.world)[1]:
        raise Refusal(f"{name.id} is banned by law.")
    if len(values or ()) != len(name.parameters):
        raise Refusal(f"Give one value for each of: {', '.join(name.parameters) or 'nothing'}.")
    arguments = dict(zip(name.parameters, values or (), strict=True))
    return (yield from run_program(turn, name.source, arguments, turn.rules.code)) or "Done."


@tool(category="code", tier=Tier.SKILL, importance=1)
def inspect_tool(turn: TownTurn, name: NamedTool | None = None) -> str:
    """Read the code of a citizen's tool; with no name, list the newest."""
    if name is None:
        newest = list(turn.state.all(MadeTool).values())[-_LISTED:]
        return "\n".join(_entry(turn, made) for made in newest) or "No citizen has made a tool."
    return "\n".join([_entry(turn, name), *(f"> {line}" for line in name.source.splitlines())])


def _entry(turn: TownTurn, made: MadeTool) -> str:
    status = "adopted" if is_adopted(turn.world, made.id) else "not adopted"
    author = turn.world.agents[made.author].name
    return f"{made.id}({', '.join(made.parameters)}) by {author}, {status}: {made.description}"
