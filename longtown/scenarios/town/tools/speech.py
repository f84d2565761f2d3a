"""Speaking, and being seen."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.memory.minds import Minds
from longtown.memory.records import DEED, SPEECH
from longtown.memory.sentences import excerpt, mentions
from longtown.scenarios.town.entities import Citizen
from longtown.scenarios.town.needs import require, was_heard
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn, at
from longtown.world.arguments import MaxLength
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

LONGEST_SPEECH = 1000
_TOLERATED = 1500  # Models cannot count characters, so up to this many are still said whole.
Speech = Annotated[str, MaxLength(LONGEST_SPEECH, refuse=False)]
Volume = Literal["say", "whisper", "message", "announce"]
_VERBS = {"say": "said", "whisper": "whispered", "message": "wrote", "announce": "announced"}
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
    turn: TownTurn, volume: Volume, text: str, hearers: list[Citizen], to: Citizen | None = None
) -> str:
    """Let the words be heard and remembered, and return what the speaker is told."""
    me, words = turn.agent, as_spoken(text)
    addressed = [to] if to else _named_in(words, hearers) if volume == "say" else []
    own = _VERBS[volume] + (f" to {to.name}" if to else "")
    heard = own if volume in ("say", "announce") else f"{_VERBS[volume]} to you"
    turn.emit(
        SPEECH,
        f'{me.name} {heard}: "{words}"',
        seen_by=hearers,
        alerts=[] if volume == "message" else addressed,
        target=to,
        importance=5 if to else 4,
        words=words,
        volume=volume,
    )
    told = f'You {own}: "{words}"'
    if hearers or to:
        partner = addressed[0].id if addressed else _partner_among(turn, hearers)
        turn.world.attached(Minds).remember(me.id, DEED, told, 4, topic=volume, target=partner)
    else:
        told = f'Nobody was here to hear you say: "{words}"'
    return told + what_was_cut(text)


def as_spoken(text: str) -> str:
    return text if len(text) <= _TOLERATED else excerpt(text, _TOLERATED)


def what_was_cut(text: str) -> str:
    cut = len(text) > _TOLERATED
    return f" The rest was not said: a speech may have {LONGEST_SPEECH} characters." * cut


def _named_in(words: str, hearers: list[Citizen]) -> list[Citizen]:
    """One or two who are named count as addressed. A roll call is a remark to all."""
    named = [each for each in hearers if each.name in words and mentions(words, each.name)]
    return sorted(named, key=lambda each: words.index(each.name)) if len(named) <= 2 else []


def _partner_among(turn: TownTurn, hearers: list[Citizen]) -> str | None:
    """Whom an open remark is meant for: the only hearer, or the one who has just spoken."""
    if len(hearers) == 1:
        return hearers[0].id
    ids = {each.id for each in hearers}
    return next((m.about for m in turn.mind.speech_since(turn.world.tick) if m.about in ids), None)


@tool(category="speech", importance=0)
def say(turn: TownTurn, text: Speech, to: NearbyCitizen | None = None) -> str:
    """Speak to everyone here. The one it is `to` can answer at once, so stay to hear it."""
    listeners = turn.listeners
    if to:
        shift_trust(turn.world, to, turn.agent, 1, "spoke to me")
    if listeners or to:
        was_heard(turn)
    return _speak(turn, "say", text, listeners, to)


@tool(category="speech", importance=0)
def whisper(turn: TownTurn, to: NearbyCitizen, text: Speech) -> str:
    """Speak to one person here, unheard by the rest."""
    shift_trust(turn.world, to, turn.agent, 1, "confided in me")
    return _speak(turn, "whisper", text, [], to)


@tool(category="speech", importance=0)
def message(turn: TownTurn, to: AnyCitizen, text: Speech) -> str:
    """Write privately to someone anywhere in town."""
    require_welcome(turn, to)
    return _speak(turn, "message", text, [to], to)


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


@tool(category="speech", gate=at("stage", "from a stage, such as the Plaza's"), importance=0)
def announce(turn: TownTurn, text: Speech) -> str:
    """Call out to everyone in town who is awake."""
    require(turn, "influence")
    now, citizens = turn.world.now, neighbours(turn.world, turn.whereabouts.ward)
    awake = [citizen for citizen in citizens if citizen.asleep_until <= now]
    hearers = [each for each in dict.fromkeys(awake + turn.listeners) if each is not turn.agent]
    return _speak(turn, "announce", text, hearers)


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
