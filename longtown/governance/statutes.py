"""The effects that make sense in any world: rules, tools and resolutions."""

from operator import attrgetter
from typing import Any

from longtown.errors import did_you_mean
from longtown.governance.amendable import amendable_in
from longtown.governance.effects import Plan, effect, required
from longtown.governance.records import Ban, Motion
from longtown.governance.toolbox import toolbox_of
from longtown.world.rules import BadRule, rule_path, with_rule
from longtown.world.text import one_line
from longtown.world.turn import Refusal
from longtown.world.world import World


@effect()
def change_rule(world: World[Any, Any], motion: Motion) -> Plan:
    """target=rule, value"""
    amendable, written = amendable_in(world), required(motion.target, "target")
    try:
        rule = amendable[rule_path(world.rules, written)]
    except (BadRule, KeyError):
        hint = did_you_mean(written, amendable) or " Use list_rules to see what it can."
        raise Refusal(f"No law can change '{one_line(written, 80)}'.{hint}") from None
    after = _value_for(world, rule.path, required(motion.value, "value"))
    if not rule.allows(after):
        raise Refusal(f"A law can set {rule.path} only from {rule.span}.")
    return _setting(world, rule.path, after)


@effect(proposable=False)
def restore_rule(world: World[Any, Any], motion: Motion) -> Plan:
    """target=a rule's path, value=what it was, which may lie outside a law's bounds"""
    return _setting(world, motion.target, _value_for(world, motion.target, motion.value))


def _value_for(world: World[Any, Any], path: str, written: str) -> object:
    try:
        return attrgetter(path)(with_rule(world.rules, path, written.casefold()))
    except BadRule as problem:
        raise Refusal(str(problem)) from None


def _setting(world: World[Any, Any], path: str, after: object) -> Plan:
    before = attrgetter(path)(world.rules)
    if after == before:
        raise Refusal(f"{path} is already {before}.")

    def enact() -> list[Motion]:
        world.change_rule(path, after)
        return [Motion("restore_rule", path, str(before))]

    return Plan(f"change {path} from {before} to {after}", enact, path)


@effect()
def ban_tool(world: World[Any, Any], motion: Motion) -> Plan:
    """target=tool"""
    toolbox = toolbox_of(world)
    tool = toolbox.named(world, required(motion.target, "target"))
    name = tool.name
    if world.state.get(Ban, name):
        raise Refusal(f"{name} is already banned.")
    if reason := toolbox.why_unbannable(tool):
        raise Refusal(f"{name} cannot be banned. {reason}")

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
    text = one_line(required(motion.text, "text"), 400).rstrip(".")
    return Plan(f'resolve "{text}"', tuple)
