"""Switching tools off. One that is off does not exist for the citizens."""

from collections.abc import Sequence

from pydantic import Field

from longtown.errors import BadInput, did_you_mean
from longtown.files.settings import Settings
from longtown.scenarios.town.turn import PlaceGate
from longtown.world.tools import Tier, Tool

# It tells a model in every turn that it is in a simulation.
_OFF_UNLESS_ASKED = {"ask_operator"}
# Tools, or headings, that have no use once all of some others are off.
_USELESS_WITHOUT = {
    "police keep_watch": "steal assault arson intimidate",
    "accept_trade decline_trade": "offer_trade",
    "answer_memories": "offer_memories",
    "answer_invitation": "invite",
    "offer_trade": "accept_trade",
    "offer_memories": "answer_memories",
    "invite": "answer_invitation",
    "try_tool inspect_tool": "make_tool",
    "run_routine list_routines delete_routine": "save_routine",
    "read_pitches back_pitch": "pitch",
    "repay_loan": "take_loan",
    "sell_wares": "make_ware",
    "harvest": "plant",
    "stop_following": "follow",
    "vote comment_on_proposal read_proposal revise_proposal withdraw_proposal": "propose",
    "appeal report_on_resolution list_rules list_laws": "propose",
}


class ToolSwitches(Settings):
    off: tuple[str, ...] = Field(
        (), description="Tools, or whole skills and other headings, that the town does not have."
    )
    on: tuple[str, ...] = Field(
        (), description="Tools that it has all the same, such as ask_operator."
    )


def switched_off(tools: Sequence[Tool], switches: ToolSwitches) -> frozenset[str]:
    """The names of the tools that are off, and of the headings under which none is left."""

    def named(names: Sequence[str], key: str = "") -> set[str]:
        known = {word for tool in tools for word in (tool.name, tool.category)}
        for name in names:
            if name not in known:
                hint = did_you_mean(name, known) or " `longtown tools` lists them."
                raise BadInput(f"tools.{key}: there is no tool or skill '{name[:80]}'.{hint}")
        return {tool.name for tool in tools if tool.name in names or tool.category in names}

    on = named(switches.on, "on")
    off = (named(switches.off, "off") | _OFF_UNLESS_ASKED) - on
    if "load_skill" in off:
        off |= {tool.name for tool in tools if tool.tier is Tier.SKILL}
    for useless, needed in _USELESS_WITHOUT.items():
        if off.issuperset(needed.split()):
            off |= named(useless.split()) - on
    if all(tool.name in off for tool in tools if tool.tier is Tier.SKILL):
        off.add("load_skill")
    headings = {t.category for t in tools} - {t.category for t in tools if t.name not in off}
    return frozenset(off | (headings - {tool.name for tool in tools}))


def idle_features(tools: Sequence[Tool], off: frozenset[str]) -> frozenset[str]:
    """The features of places that open only tools which are off."""
    gated = [(tool.gate.feature, tool.name) for tool in tools if isinstance(tool.gate, PlaceGate)]
    used = {feature for feature, name in gated if name not in off}
    return frozenset(feature for feature, _ in gated if feature not in {*used, "home"})
