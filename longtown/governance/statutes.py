"""The effects that make sense in any world: rules, tools and resolutions."""

from operator import attrgetter
from typing import Any

from longtown.governance.effects import Plan, effect, required
from longtown.governance.records import Ban, Motion
from longtown.world.rules import BadRule, rule_path, with_rule
from longtown.world.text import one_line
from longtown.world.toolbox import Toolbox
from longtown.world.turn import Refusal
from longtown.world.world import World

_NEVER_BANNED = "wait"  # Without it, every agent would cost a model call in every tick.


@effect()
def change_rule(world: World[Any, Any], motion: Motion) -> Plan:
    """target=rule, value"""
    try:
        path = rule_path(world.rules, required(motion.target, "target"))
        changed = with_rule(world.rules, path, required(motion.value, "value").casefold())
    except BadRule as problem:
        raise Refusal(str(problem)) from None
    before, after = map(attrgetter(path), (world.rules, changed))
    if after == before:
        raise Refusal(f"{path} is already {before}.")

    def enact() -> list[Motion]:
        world.change_rule(path, after)
        return [Motion("change_rule", path, str(before))]

    return Plan(f"change {path} from {before} to {after}", enact, path)


@effect()
def ban_tool(world: World[Any, Any], motion: Motion) -> Plan:
    """target=tool"""
    name = world.attached(Toolbox).named(world, required(motion.target, "target")).name
    if world.state.get(Ban, name):
        raise Refusal(f"{name} is already banned.")
    if name == _NEVER_BANNED:
        raise Refusal(f"{name} cannot be banned.")

    def enact() -> list[Motion]:
        world.state.add(Ban(name))
        return [Motion("lift_ban", name)]

    return Plan(f"ban the tool {name}", enact, name)


@effect(proposable=False)
def lift_ban(world: World[Any, Any], motion: Motion) -> Plan:
    """target=tool"""
    ban = world.state.get(Ban, motion.target)
    if ban is None:
        raise Refusal(f"{motion.target} is not banned.")

    def enact() -> list[Motion]:
        world.state.remove(ban)
        return []

    return Plan(f"allow the tool {ban.id} again", enact)


@effect()
def resolution(world: World[Any, Any], motion: Motion) -> Plan:
    """text; you report on it later"""
    text = one_line(required(motion.text, "text"), 200).rstrip(".")
    return Plan(f'resolve "{text}"', tuple)
