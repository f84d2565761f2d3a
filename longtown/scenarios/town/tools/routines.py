"""Saved sequences of tool calls."""

import json
from dataclasses import dataclass
from typing import Annotated, Any

from longtown.files.json_text import parse_json
from longtown.scenarios.town.turn import TownTurn
from longtown.world.arguments import Lookup, MaxItems, MaxLength
from longtown.world.inputs import Call, Result, Steps
from longtown.world.names import fold, match
from longtown.world.state import Entity
from longtown.world.text import canonical, clean_json, one_line
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

_MAX_STEPS = 6
_EXAMPLE = 'tool_name {"argument": "value"}'


@dataclass(eq=False)
class Routine(Entity):
    table = "routine"
    owner: str
    name: str
    steps: tuple[tuple[str, str], ...]  # Each tool, and its arguments as JSON.


def _mine(turn: TownTurn) -> list[Routine]:
    return turn.state.where(Routine, "owner", turn.agent.id)


def _find(turn: TownTurn, written: str) -> Routine:
    return match(written, _mine(turn), lambda routine: (routine.name,), "routine")


OwnRoutine = Annotated[Routine, Lookup(_find)]


def _read_step(turn: TownTurn, step: str) -> tuple[str, str]:
    name, brace, rest = step.partition("{")
    try:
        args: dict[str, Any] = clean_json(parse_json(brace + rest)) if brace else {}
    except ValueError:
        raise Refusal(f"Write each step like this: {_EXAMPLE}") from None
    return turn.world.attached(Toolbox).named(turn.world, name).name, canonical(args)


@tool(category="planning", tier=Tier.SKILL, importance=3)
def save_routine(
    turn: TownTurn,
    name: Annotated[str, MaxLength(40)],
    steps: Annotated[list[str], MaxItems(_MAX_STEPS), f"Each like: {_EXAMPLE}"],
) -> str:
    """Save a few tool calls under a name, to run as one."""
    if not steps:
        raise Refusal(f"A routine has 1 to {_MAX_STEPS} steps.")
    id, read = f"{turn.agent.id}/{fold(name)}", tuple(_read_step(turn, step) for step in steps)
    if earlier := turn.state.get(Routine, id):
        turn.state.remove(earlier)
    if len(_mine(turn)) >= turn.rules.keeping.items:
        raise Refusal("You have no room for more routines. Use delete_routine first.")
    turn.state.add(Routine(id, turn.agent.id, one_line(name, 40), read))
    return f'You saved the routine "{name}".'


@tool(category="planning", tier=Tier.SKILL)
def run_routine(turn: TownTurn, name: OwnRoutine) -> Steps[str]:
    """Run a routine, up to any step that is refused."""
    told = []
    for step, args in name.steps:
        result: Result = yield Call(step, json.loads(args))
        told.append(result.text if result.ok else f"Stopped at {step}: {result.text}")
        if not result.ok or turn.ended:
            break
    return " ".join(told)


@tool(category="planning", tier=Tier.SKILL, importance=0)
def list_routines(turn: TownTurn) -> str:
    """List your routines and their steps."""
    lines = (
        f"{routine.name}: {one_line('; '.join(' '.join(step) for step in routine.steps), 300)}"
        for routine in _mine(turn)
    )
    return "\n".join(lines) or "You have no routines."


@tool(category="planning", tier=Tier.SKILL)
def delete_routine(turn: TownTurn, name: OwnRoutine) -> str:
    """Delete a routine."""
    turn.state.remove(name)
    return f'You deleted the routine "{name.name}".'
