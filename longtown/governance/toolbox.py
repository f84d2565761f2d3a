"""The toolbox of a world with laws: it knows their effects and honours their bans."""

from collections.abc import Iterable
from typing import Any, cast

from longtown.errors import BadInput
from longtown.governance.effects import Effect, Plan
from longtown.governance.records import Ban, Motion
from longtown.world.names import match
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tool
from longtown.world.turn import Refusal
from longtown.world.world import World


class GovernedToolbox(Toolbox):
    def __init__(
        self, tools: Iterable[Tool], effects: Iterable[Effect], absent: frozenset[str] = frozenset()
    ) -> None:
        super().__init__(tools, absent)
        self.effects: dict[str, Effect] = {}
        for effect in effects:
            if self.effects.setdefault(effect.name, effect) is not effect:
                raise BadInput(f"Two law effects are named '{effect.name}'. Rename one of them.")

    def why_unbannable(self, tool: Tool) -> str:
        """Empty if a law may ban it. Without `wait`, every tick would cost a model call."""
        return "Time passes whatever the law says." if tool.name == "wait" else ""

    def amendments(self, world: World[Any, Any]) -> tuple[tuple[Tool, ...], tuple[str, ...]]:
        return (), tuple(world.state.all(Ban))


def toolbox_of(world: World[Any, Any]) -> GovernedToolbox:
    return cast(GovernedToolbox, world.attached(Toolbox))


def effects_of(world: World[Any, Any]) -> dict[str, Effect]:
    return toolbox_of(world).effects


def proposable_effect(world: World[Any, Any], written: str) -> Effect:
    options = [effect for effect in effects_of(world).values() if effect.proposable]
    return match(written, options, lambda effect: (effect.name,), "effect")


def plan_of(world: World[Any, Any], motion: Motion) -> Plan:
    """Check a motion against the world as it is. Raises `Refusal`."""
    effect = effects_of(world).get(motion.effect)
    if effect is None:
        raise Refusal(f"The effect {motion.effect} no longer exists.")
    return effect.plan(world, motion)
