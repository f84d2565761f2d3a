"""Speaking, and being seen."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.entities import Citizen
from longtown.scenarios.town.needs import require, was_heard
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn, at
from longtown.world.arguments import MaxLength
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Gesture = Literal["wave", "hug", "applaud", "laugh", "shrug", "glare"]
# What each looks like alone and aimed at someone, and how it moves that one's trust.
_GESTURES = {
    "wave": ("waved", "waved to", 1),
    "hug": ("offered a hug", "hugged", 3),
    "applaud": ("applauded", "applauded", 2),
    "laugh": ("laughed", "laughed with", 1),
    "shrug": ("shrugged", "shrugged at", 0),
    "glare": ("glared", "glared at", -3),
}


@dataclass(eq=False)
class Muted(Entity):
    """Those whose messages a citizen refuses."""

    table = "muted"
    senders: tuple[str, ...] = ()


def _speak(
    turn: TownTurn, volume: str, lead: str, words: str, hearers: list[Citizen], to: Citizen | None
) -> None:
    turn.emit(
        "speech",
        f'{turn.agent.name} {lead}: "{words}"',
        seen_by=hearers,
        alerts=[to] if to and volume != "message" else [],
        target=to,
        importance=5 if to else 4,
        words=words,
        volume=volume,
    )


@tool(category="speech", importance=2)
def say(turn: TownTurn, text: str, to: NearbyCitizen | None = None) -> str:
    """Speak to everyone here; the one it is `to` may reply, or ignore you."""
    listeners, towards = turn.listeners, f" to {to.name}" if to else ""
    _speak(turn, "say", f"said{towards}", text, listeners, to)
    if to:
        shift_trust(turn.world, to, turn.agent, 1, "spoke to me")
    if not (listeners or to):
        return f'Nobody was here to hear you say: "{text}"'
    was_heard(turn)
    return f'You said{towards}: "{text}"'


@tool(category="speech", importance=2)
def whisper(turn: TownTurn, to: NearbyCitizen, text: str) -> str:
    """Speak to one person here, unheard by the rest."""
    _speak(turn, "whisper", "whispered to you", text, [], to)
    shift_trust(turn.world, to, turn.agent, 1, "confided in me")
    return f'You whispered to {to.name}: "{text}"'


@tool(category="speech", importance=2)
def message(turn: TownTurn, to: AnyCitizen, text: str) -> str:
    """Write privately to someone anywhere in town."""
    require_welcome(turn, to)
    _speak(turn, "message", "wrote to you", text, [to], to)
    return f'You wrote to {to.name}: "{text}"'


def require_welcome(turn: TownTurn, to: Citizen) -> None:
    muted = turn.state.get(Muted, to.id)
    if muted and turn.agent.id in muted.senders:
        raise Refusal(f"{to.name} refuses your messages. You can still speak in person.")


@tool(category="social", tier=Tier.SKILL, importance=3)
def mute(turn: TownTurn, citizen: AnyCitizen, muted: bool = True) -> str:
    """Refuse someone's messages and invitations, or accept them again."""
    mine = turn.state.get(Muted, turn.agent.id) or turn.state.add(Muted(turn.agent.id))
    others = tuple(id for id in mine.senders if id != citizen.id)
    mine.senders = (*others, citizen.id) if muted else others
    return f"You now {'refuse' if muted else 'accept'} {citizen.name}'s messages."


@tool(category="speech", gate=at("stage", "from a stage, such as the Plaza's"), importance=3)
def announce(turn: TownTurn, text: str) -> str:
    """Call out to everyone in town who is awake."""
    require(turn, "influence")
    now, citizens = turn.world.now, neighbours(turn.world, turn.whereabouts.ward)
    awake = [citizen for citizen in citizens if citizen.asleep_until <= now]
    _speak(turn, "announce", "announced", text, awake + turn.listeners, None)
    return f'You announced: "{text}"'


@tool(category="speech", importance=2)
def think(turn: TownTurn, text: str) -> str:
    """Think in words. No citizen hears it."""
    turn.emit("thought", f'{turn.agent.name} thought: "{text}"', importance=1, words=text)
    return f'You thought: "{text}"'


@tool(category="expression")
def gesture(turn: TownTurn, kind: Gesture, to: NearbyCitizen | None = None) -> str:
    """Make a gesture that those here see."""
    alone, aimed, trust = _GESTURES[kind]
    deed = f"{aimed} {to.name}" if to else alone
    text = f"{turn.agent.name} {deed}."
    turn.emit("gesture", text, seen_by=turn.listeners, target=to, importance=2, gesture=kind)
    if to and to.asleep_until <= turn.world.now:
        shift_trust(turn.world, to, turn.agent, trust, f"{aimed} me")
    return f"You {deed}."


@tool(category="expression")
def set_mood(turn: TownTurn, mood: Annotated[str, MaxLength(24)]) -> str:
    """Show a mood, in a word, to those who meet you."""
    turn.agent.mood = one_line(mood, 24)
    return f"You look {turn.agent.mood}."
