"""Relationships, hospitality and identity."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import MAX_TRUST, Bond, bond_between, shift_trust
from longtown.memory.minds import Minds
from longtown.scenarios.town.entities import Citizen, Place
from longtown.scenarios.town.needs import replenish, require
from longtown.scenarios.town.places import put_outside
from longtown.scenarios.town.population import neighbours, register_name
from longtown.scenarios.town.tools.invitations import send_invitation, withdraw_invitation
from longtown.scenarios.town.tools.plans import Short
from longtown.scenarios.town.tools.speech import require_welcome
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn, at, find_anyone
from longtown.world.arguments import Between, Lookup, MaxLength
from longtown.world.clock import HOUR
from longtown.world.entities import Persona
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

BondKind = Literal["acquaintance", "friend", "partner", "ally", "mentor", "rival", "enemy"]
Anyone = Annotated[Citizen, Lookup(find_anyone)]
_LISTED = 15
_LENT_HOURS = 12


@dataclass(eq=False)
class Profile(Entity):
    """What a citizen shows to whoever looks."""

    table = "profile"
    text: str = ""


@tool(category="people")
def look_at(turn: TownTurn, citizen: NearbyCitizen) -> str:
    """See how someone here is doing."""
    now, profile = turn.world.now, turn.state.get(Profile, citizen.id)
    hours = (citizen.energy_until - now) // HOUR
    signs = ["exhausted" if citizen.energy_until <= now else "tired" if hours < 8 else "rested"]
    if citizen.asleep_until > now:
        signs.append("asleep")
    elif citizen.busy_until > now:
        signs.append("busy")
    signs += [citizen.mood] if citizen.mood else []
    seen = f"{citizen.name}, {citizen.role}, looks {', '.join(signs)}."
    return f'{seen} In their words: "{profile.text}"' if profile else seen


@tool(category="people")
def set_bond(
    turn: TownTurn,
    citizen: AnyCitizen,
    kind: BondKind,
    reason: Short,
    trust: Annotated[int, Between(-MAX_TRUST, MAX_TRUST)] | None = None,
) -> str:
    """Record, privately, what someone is to you; trust is -100 to 100."""
    if not turn.mind.settings.relational:
        raise Refusal("In this world nobody keeps a record of relationships.")
    bond = bond_between(turn.world, turn.agent, citizen)
    bond.kind, bond.reason = kind, one_line(reason, 160)
    if trust is not None:
        bond.trust = trust
    return f"{citizen.name} is your {kind}, with trust {bond.trust}."


@tool(category="social", tier=Tier.SKILL, importance=0)
def list_bonds(turn: TownTurn) -> str:
    """List your strongest relationships."""
    bonds = sorted(turn.mind.bonds(), key=lambda bond: -abs(bond.trust))[:_LISTED]
    return "; ".join(_bond_line(turn, bond) for bond in bonds) or "You have none yet."


@tool(category="social", tier=Tier.SKILL, importance=0)
def review_bond(turn: TownTurn, citizen: Anyone) -> str:
    """Go over your history with someone, living or not."""
    bond = next((each for each in turn.mind.bonds() if each.other == citizen.id), None)
    if bond is None:
        return f"Nothing has passed between you and {citizen.name}."
    return " | ".join(filter(None, (_bond_line(turn, bond), bond.reason, *bond.history)))


def _bond_line(turn: TownTurn, bond: Bond) -> str:
    return f"{turn.world.agents[bond.other].name}: {bond.kind}, trust {bond.trust}"


@tool(category="social", tier=Tier.SKILL, importance=3)
def introduce(turn: TownTurn, citizen: NearbyCitizen, to: NearbyCitizen) -> str:
    """Vouch for two people here to each other; each takes on a share of their trust in you."""
    world, me = turn.world, turn.agent
    if citizen is to:
        raise Refusal("Name two different people.")
    for one, other in ((citizen, to), (to, citizen)):
        mind = world.attached(Minds).of(one.id)
        gain = max(mind.trust_in(me.id) // 2 - mind.trust_in(other.id), 0)
        shift_trust(world, one, other, gain, f"{me.name} introduced us")
    text = f"{me.name} introduced {citizen.name} to {to.name}."
    turn.emit("introduction", text, seen_by=turn.listeners, target=citizen, other=to.id)
    return f"You introduced {citizen.name} to {to.name}."


@tool(category="social", tier=Tier.SKILL, importance=3)
def endorse(turn: TownTurn, citizen: AnyCitizen, reason: Short) -> str:
    """Back someone in public, which moves up to 12 hours of your influence to them."""
    world, me = turn.world, turn.agent
    require(turn, "influence")
    minutes = min(_LENT_HOURS * HOUR, me.influence_until - world.now)
    me.influence_until -= minutes
    replenish(world, citizen, "influence", minutes // HOUR)
    shift_trust(world, citizen, me, 5, "endorsed me")
    text, told = f'{me.name} endorsed {citizen.name}: "{reason}"', neighbours(world, me.ward)
    turn.emit("endorsement", text, seen_by=[*told, citizen], target=citizen, words=reason)
    return f"You endorsed {citizen.name}."


@tool(category="social", tier=Tier.SKILL, importance=3)
def invite_home(turn: TownTurn, guest: AnyCitizen) -> str:
    """Let someone into your home for a day."""
    me = turn.agent
    require_welcome(turn, guest)
    home = turn.state.all(Place)[me.home]
    send_invitation(turn, guest, "home", home.id, f"You may enter {home.name}.")
    text = f"{me.name} invited you to {home.name}."
    turn.emit("invitation", text, seen_by=[guest], target=guest, importance=4)
    return f"{guest.name} may enter your home."


@tool(category="people", gate=at("home", "in a home"), importance=3)
def show_out(turn: TownTurn, guest: NearbyCitizen) -> str:
    """Put a guest out of your own home, and end their invitation."""
    me = turn.agent
    if me.place != me.home:
        raise Refusal("This is not your home.")
    withdraw_invitation(turn, guest.id, "home", me.home)
    put_outside(turn.world, guest, turn.whereabouts)
    shift_trust(turn.world, guest, me, -5, "showed me out")
    turn.emit(
        "shown_out", f"{me.name} showed you out.", seen_by=[guest], target=guest, importance=5
    )
    return f"You showed {guest.name} out."


@tool(category="identity", tier=Tier.SKILL, importance=7)
def change_name(turn: TownTurn, name: Annotated[str, MaxLength(24)]) -> str:
    """Take a new name. Everyone is told, and the old one still reaches you."""
    world, me, old = turn.world, turn.agent, turn.agent.name
    if name == old:
        raise Refusal("That is your name already.")
    register_name(world, name, me.id)
    me.name = name
    turn.state.all(Place)[me.home].name = f"{name}'s home"
    told = neighbours(world, me.ward)
    turn.emit("renaming", f"{old} is now called {name}.", seen_by=told, importance=6, name=name)
    return f"You are now called {name}."


@tool(category="identity", tier=Tier.SKILL, importance=7)
def change_personality(turn: TownTurn, text: Annotated[str, MaxLength(400)]) -> str:
    """Rewrite the description of your character that you act from."""
    persona = turn.state.all(Persona)[turn.agent.id]
    before, persona.personality = persona.personality, one_line(text, 400)
    told = f"{turn.agent.name} changed character."
    turn.emit("personality", told, importance=5, before=before, words=persona.personality)
    return f"You are now: {persona.personality}"


@tool(category="identity", tier=Tier.SKILL)
def describe_self(turn: TownTurn, text: Short) -> str:
    """Set what people learn when they look at you."""
    profile = turn.state.get(Profile, turn.agent.id) or turn.state.add(Profile(turn.agent.id))
    profile.text = one_line(text, 160)
    return f"Those who look at you learn: {profile.text}"


@tool(category="operator", importance=4)
def ask_operator(turn: TownTurn, question: str) -> str:
    """Ask the human who runs this world. An answer may come later, or never."""
    text = f'{turn.agent.name} asked the operator: "{question}"'
    turn.emit("operator_question", text, importance=5, words=question)
    return f'You asked the operator: "{question}"'
