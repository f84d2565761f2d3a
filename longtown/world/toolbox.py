"""A scenario's catalogue of tools: which are on offer to whom, and why others are refused."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from longtown.errors import BadInput, did_you_mean
from longtown.world.names import fold
from longtown.world.text import one_line
from longtown.world.tools import Gate, Tier, Tool
from longtown.world.turn import Refusal, Turn
from longtown.world.world import World

MAX_OFFERED = 64
_CACHED = 256
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
_OPTIONAL = re.compile(r"\[\[([\w ]+):(.*?)\]\]", re.DOTALL)


class Toolbox:
    """Tools reach it as `turn.world.attached(Toolbox)`; the engine attaches it.

    A scenario whose tools come and go (bans, tools that agents make) overrides `amendments`.
    The tools named in `absent` are left out, and so is every hint at them.
    """

    def __init__(self, tools: Iterable[Tool], absent: frozenset[str] = frozenset()) -> None:
        self.absent = absent
        self.tools: dict[str, Tool] = {}
        for tool in tools:
            if self.tools.setdefault(tool.name, tool) is not tool:
                raise BadInput(f"Two tools are named '{tool.name}'. Rename one of them.")
        self.tools = {
            n: self._without_mentions(t) for n, t in self.tools.items() if n not in absent
        }
        gates = [tool.gate for tool in self.tools.values() if tool.gate]
        # The functions of a turn whose values decide which gates are open.
        self._deciding = list(dict.fromkeys(gate.depends_on or gate.is_open for gate in gates))
        self._allowed: dict[object, _Allowed] = {}

    @cached_property
    def standing(self) -> tuple[Tool, ...]:
        """If there are any, a model has these as its native tools for the whole run, open or not,
        so that its provider can cache them. It is told of the others as they come on offer.
        """
        return ()

    def amendments(self, world: World[Any, Any]) -> tuple[tuple[Tool, ...], tuple[str, ...]]:
        """The tools added to this world (the same objects each time) and the names banned in it."""
        return (), ()

    def catalogue(self, world: World[Any, Any]) -> list[Tool]:
        added, banned = self.amendments(world)
        return [tool for tool in (*self.tools.values(), *added) if tool.name not in banned]

    def offered(self, turn: Turn[Any, Any]) -> tuple[Tool, ...]:
        """Core tools, then those the situation opens, then skills, the latest loaded first.

        Equal situations give equal tuples, so what is derived from one can be cached.
        """
        added, banned = self.amendments(turn.world)
        own = [tool.gate.is_open(turn) for tool in added if tool.gate] if added else ()
        key = (*[read(turn) for read in self._deciding], *own, added, banned)
        allowed = self._allowed.get(key)
        if allowed is None:
            if len(self._allowed) >= _CACHED:
                self._allowed.clear()
            tools = [t for t in self.catalogue(turn.world) if not t.gate or t.gate.is_open(turn)]
            allowed = self._allowed[key] = _Allowed(tools)
        return allowed.with_skills(turn.agent.skills)

    def usable(self, turn: Turn[Any, Any], written: str) -> Tool:
        """The tool of that name, if this agent may use it right now; else a `Refusal`."""
        _, banned = self.amendments(turn.world)
        tool = self.tools.get(written) or self.named(turn.world, written)
        if tool.name in banned:
            raise Refusal(f"{tool.name} is banned by law.")
        if tool.tier is Tier.SKILL and tool.category not in turn.agent.skills:
            raise Refusal(f"{tool.name} needs the skill '{tool.category}'. Use load_skill first.")
        if tool.gate and not tool.gate.is_open(turn):
            raise Refusal(f"{tool.name} works only {self.needs_of(tool.gate)}.")
        return tool

    def named(self, world: World[Any, Any], written: str) -> Tool:
        known = {tool.name: tool for tool in (*self.tools.values(), *self.amendments(world)[0])}
        wanted = fold(written[:200])
        for name, tool in known.items():
            if fold(name) == wanted:
                return tool
        hint = did_you_mean(written, known) or " Use one of the tools on offer."
        raise Refusal(f"There is no tool '{one_line(written, 40)}'.{hint}")

    def needs_of(self, gate: Gate) -> str:
        """What a gate needs, less any directions in brackets that name an absent tool."""
        need, _, directions = gate.needs.partition(" (")
        return need if self.mentions_absent(directions) else gate.needs

    def mentions_absent(self, text: str) -> bool:
        return not self.absent.isdisjoint(re.findall(r"\w+", text))

    def without_hints(self, text: str) -> str:
        """A refusal or a description, less any later sentence that names an absent tool."""
        if not self.mentions_absent(text):
            return text
        fact, *hints = _SENTENCE_END.split(text)
        return " ".join([fact, *(hint for hint in hints if not self.mentions_absent(hint))])

    def fill_optional(self, text: str, banned: Iterable[str] = ()) -> str:
        """Keep each part written `[[tool other:words]]` unless one of those is absent or banned."""
        lacking = self.absent.union(banned)
        return _OPTIONAL.sub(lambda part: part[2] * lacking.isdisjoint(part[1].split()), text)

    def _without_mentions(self, tool: Tool) -> Tool:
        description, parameters = self.without_hints(tool.description), dict(tool.parameters)
        for name, parameter in tool.parameters.items():
            choices = parameter.schema.get("enum", ())
            if not self.absent.isdisjoint(choices):
                kept = [choice for choice in choices if choice not in self.absent]
                parameters[name] = replace(parameter, schema={**parameter.schema, "enum": kept})
        if (description, parameters) == (tool.description, tool.parameters):
            return tool
        return replace(tool, description=description, parameters=parameters)


class _Allowed:
    """The tools whose gates are open in one situation."""

    def __init__(self, tools: list[Tool]) -> None:
        self._always = [t for tier in (Tier.CORE, Tier.GATED) for t in tools if t.tier is tier]
        self._by_skill: dict[str, list[Tool]] = {}
        for tool in tools:
            if tool.tier is Tier.SKILL:
                self._by_skill.setdefault(tool.category, []).append(tool)
        self._offers: dict[tuple[str, ...], tuple[Tool, ...]] = {}

    def with_skills(self, skills: tuple[str, ...]) -> tuple[Tool, ...]:
        if skills not in self._offers:
            if len(self._offers) >= _CACHED // 4:
                self._offers.clear()
            loaded = [tool for skill in reversed(skills) for tool in self._by_skill.get(skill, ())]
            self._offers[skills] = (*self._always, *loaded)[:MAX_OFFERED]
        return self._offers[skills]
