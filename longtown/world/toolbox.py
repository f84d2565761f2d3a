"""A scenario's catalogue of tools: which are on offer to whom, and why others are refused."""

from collections.abc import Iterable
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.world.names import fold
from longtown.world.text import one_line
from longtown.world.tools import Gate, Tier, Tool
from longtown.world.turn import Refusal, Turn
from longtown.world.world import World

MAX_OFFERED = 64
_CACHED_OFFERS = 2048


class Toolbox:
    """Tools reach it as `turn.world.attached(Toolbox)`; the engine attaches it.

    A scenario whose tools come and go (bans, tools that agents make) overrides `amendments`.
    """

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools: dict[str, Tool] = {}
        self.add(tools)

    def add(self, tools: Iterable[Tool]) -> None:
        for tool in tools:
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise BadInput(f"Two tools are named '{tool.name}'. Rename one of them.")
        self._gates = tuple(dict.fromkeys(t.gate for t in self.tools.values() if t.gate))
        self._offers: dict[object, tuple[Tool, ...]] = {}

    def amendments(self, world: World[Any, Any]) -> tuple[tuple[Tool, ...], tuple[str, ...]]:
        """The tools added to this world (the same objects each time) and the names banned in it."""
        return (), ()

    def catalogue(self, world: World[Any, Any]) -> list[Tool]:
        added, banned = self.amendments(world)
        return [tool for tool in (*self.tools.values(), *added) if tool.name not in banned]

    def offered(self, turn: Turn[Any, Any]) -> tuple[Tool, ...]:
        """Core tools, then those the situation opens, then skills, the latest loaded first.

        Equal situations give the same tuple, so what is derived from it can be cached.
        """
        added, banned = self.amendments(turn.world)
        gates = (*self._gates, *(t.gate for t in added if t.gate)) if added else self._gates
        open_gates = tuple([gate for gate in gates if gate.is_open(turn)])
        key = (open_gates, turn.agent.skills, added, banned)
        offer = self._offers.get(key)
        if offer is None:
            if len(self._offers) >= _CACHED_OFFERS:
                self._offers.clear()
            offer = _select(self.catalogue(turn.world), open_gates, turn.agent.skills)
            self._offers[key] = offer
        return offer

    def usable(self, turn: Turn[Any, Any], written: str) -> Tool:
        """The tool of that name, if this agent may use it right now; else a `Refusal`."""
        _, banned = self.amendments(turn.world)
        tool = self.tools.get(written) or self.named(turn.world, written)
        if tool.name in banned:
            raise Refusal(f"{tool.name} is banned by law.")
        if tool.tier is Tier.SKILL and tool.category not in turn.agent.skills:
            raise Refusal(f"{tool.name} needs the skill '{tool.category}'. Use load_skill first.")
        if tool.gate and not tool.gate.is_open(turn):
            raise Refusal(f"{tool.name} works only {tool.gate.needs}.")
        return tool

    def named(self, world: World[Any, Any], written: str) -> Tool:
        known = {tool.name: tool for tool in (*self.tools.values(), *self.amendments(world)[0])}
        wanted = fold(written[:200])
        for name, tool in known.items():
            if fold(name) == wanted:
                return tool
        hint = did_you_mean(written, known) or " Use one of the tools on offer."
        raise Refusal(f"There is no tool '{one_line(written, 40)}'.{hint}")


def _select(
    catalogue: list[Tool], open_gates: tuple[Gate, ...], skills: tuple[str, ...]
) -> tuple[Tool, ...]:
    allowed = [tool for tool in catalogue if tool.gate is None or tool.gate in open_gates]
    offer = [tool for tier in (Tier.CORE, Tier.GATED) for tool in allowed if tool.tier is tier]
    for skill in reversed(skills):
        offer += [tool for tool in allowed if tool.tier is Tier.SKILL and tool.category == skill]
    return tuple(offer[:MAX_OFFERED])
