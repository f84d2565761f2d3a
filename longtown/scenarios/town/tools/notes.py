"""Notes, core beliefs, the diary, and memories shared by consent."""

from dataclasses import dataclass
from typing import Annotated

from longtown.memory.beliefs import Beliefs
from longtown.memory.bonds import shift_trust
from longtown.memory.commitments import asks_about_dealings, sentence_weight
from longtown.memory.dealings import binding_part, gist_of
from longtown.memory.minds import Minds
from longtown.memory.records import EPISODE, NOTE, Memory
from longtown.memory.vectors import embed
from longtown.memory.words import words_of
from longtown.scenarios.town.tools.invitations import choose_invitation, invited_to, send_invitation
from longtown.scenarios.town.tools.plans import take_numbered
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn
from longtown.world.arguments import MaxLength
from longtown.world.inputs import Steps
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Query = Annotated[str, MaxLength(200)]
_RECALLED, _DEALINGS_RECALLED = 8, 16
_LONGEST_RECALLED = 400
_NOTE_IMPORTANCE = 8


@dataclass(eq=False)
class DiaryEntry(Entity):
    table = "diary"
    agent: str
    day: int
    text: str


def _dated(turn: TownTurn, memory: Memory, query: str = "") -> str:
    """A long speech is shown by the sentences that bear most on the query."""

    def weigh(sentence: str) -> int:
        return 60 * len(words_of(query) & words_of(sentence)) + sentence_weight(sentence)

    if asks_about_dealings(query):
        text = binding_part(memory)
    else:
        text = gist_of(memory, _LONGEST_RECALLED, weigh)
    return f"Day {turn.world.clock.day_of(memory.tick)}: {text}"


def _search(turn: TownTurn, query: str) -> Steps[list[Memory]]:
    vectors: dict[str, str] = {}
    if turn.mind.settings.embedding_model:
        vectors = yield from embed([query])
    return turn.mind.search(
        query, _DEALINGS_RECALLED if asks_about_dealings(query) else _RECALLED, vectors.get(query)
    )


@tool(category="memory", importance=0)
def remember(turn: TownTurn, text: str) -> str:
    """Make a lasting note, as of a promise. If it names someone, it comes back when you meet."""
    turn.world.attached(Minds).remember(turn.agent.id, NOTE, text, _NOTE_IMPORTANCE, topic="note")
    return "Noted."


@tool(category="memory", importance=0)
def recall(turn: TownTurn, query: Query) -> Steps[str]:
    """Search your memories, such as for what you promised someone or what they owe you."""
    found = yield from _search(turn, query)
    return "\n".join(_dated(turn, memory, query) for memory in found) or "Nothing comes to mind."


@tool(category="memory", tier=Tier.SKILL, importance=0)
def forget(turn: TownTurn, phrase: Query) -> str:
    """Forget every memory that contains a phrase."""
    mind, wanted = turn.mind, phrase.casefold()
    kept = {id for id, memory in mind.memories.items() if wanted not in memory.text.casefold()}
    lost = len(mind.memories) - len(kept)
    if not lost:
        raise Refusal("No memory contains those exact words. Use recall to find them.")
    mind.keep_only(kept)
    turn.emit("forgetting", f"{turn.agent.name} chose to forget.", importance=1, count=lost)
    return f"You forgot {lost} of your memories."


@tool(category="memory", tier=Tier.SKILL, importance=0)
def trace_reflection(turn: TownTurn) -> str:
    """See your latest reflection beside the episodes that it rests on."""
    reflections, held = turn.mind.reflections(), turn.mind.memories
    if not reflections:
        raise Refusal("You have not reflected yet. That happens at the end of each day.")
    latest, episodic = reflections[0], turn.mind.settings.episodic
    sources = [f"- {_dated(turn, held[id])}" for id in latest.sources if episodic and id in held]
    return "\n".join([_dated(turn, latest), *(sources or ["Its episodes have faded."])])


@tool(category="memory")
def hold_belief(turn: TownTurn, text: Query) -> str:
    """Adopt a core belief, which you will always have in mind."""
    if not turn.mind.settings.beliefs:
        raise Refusal("In this world nobody keeps core beliefs.")
    mine = turn.state.get(Beliefs, turn.agent.id) or turn.state.add(Beliefs(turn.agent.id))
    if (belief := one_line(text, 200)) in mine.held:
        raise Refusal("You hold that belief already.")
    if len(mine.held) >= turn.rules.keeping.beliefs:
        raise Refusal('You can hold no more. Use load_skill "memory", then drop_belief.')
    mine.held += (belief,)
    turn.emit("belief", f"{turn.agent.name} came to believe: {belief}", importance=1, words=belief)
    return f"You now believe: {belief}"


@tool(category="memory", tier=Tier.SKILL)
def drop_belief(turn: TownTurn, number: int) -> str:
    """Give up a core belief; the first is number 1."""
    mine = turn.state.get(Beliefs, turn.agent.id)
    if not mine or not mine.held:
        raise Refusal("You hold no core beliefs.")
    dropped, mine.held = take_numbered(mine.held, number)
    return f"You no longer believe: {dropped}"


def _diary(turn: TownTurn) -> list[DiaryEntry]:
    return sorted(turn.state.where(DiaryEntry, "agent", turn.agent.id), key=lambda e: int(e.id))


@tool(category="memory", importance=3)
def write_diary(turn: TownTurn, text: str) -> str:
    """Write in your private diary."""
    world, me = turn.world, turn.agent
    turn.state.add(DiaryEntry(str(world.next_number("diary")), me.id, world.day, text))
    for old in _diary(turn)[: -turn.rules.keeping.items]:
        turn.state.remove(old)
    turn.emit("diary", f'{me.name} wrote in a diary: "{text}"', importance=1, words=text)
    return f'You wrote in your diary: "{text}"'


@tool(category="memory", tier=Tier.SKILL, importance=0)
def read_diary(turn: TownTurn, day: int | None = None) -> str:
    """Read your latest diary entries, or those of one day."""
    entries = [entry for entry in _diary(turn) if day in (None, entry.day)][-3:]
    return "\n".join(f"Day {e.day}: {one_line(e.text, 600)}" for e in entries) or "It is blank."


@tool(category="memory", tier=Tier.SKILL, importance=2)
def offer_memories(turn: TownTurn, to: NearbyCitizen, about: Query) -> Steps[str]:
    """Offer someone here true copies of your memories on a subject; they may decline."""
    me = turn.agent
    found = yield from _search(turn, about)
    if not found:
        raise Refusal("You have no memories of that. Try other words.")
    text = f'{me.name} offers you {len(found)} memories about "{one_line(about, 60)}".'
    offer = send_invitation(turn, to, "memories", me.id, f"{text} Use answer_memories.")
    offer.contents = tuple(_dated(turn, memory, about) for memory in found)
    turn.emit("memory_offer", text, alerts=[to], target=to, importance=4)
    return f"You offered {to.name} {len(found)} memories."


@tool(category="memory", gate=invited_to("memories", "when offered memories"), importance=2)
def answer_memories(turn: TownTurn, accept: bool, sender: AnyCitizen | None = None) -> str:
    """Take in the memories that you were offered, or decline them."""
    world, me = turn.world, turn.agent
    offer = choose_invitation(turn, "memories", sender)
    giver, verb = world.agents[offer.host], "accepted" if accept else "declined"
    if accept:
        for text in offer.contents:
            copy = f"From {giver.name}'s memory. {text}"
            world.attached(Minds).remember(me.id, EPISODE, copy, 5, topic="shared", about=giver.id)
        shift_trust(world, me, giver, 5, "shared memories with me")
    told = f"{me.name} {verb} your memories."
    turn.emit("memory_answer", told, seen_by=[giver], target=giver, accepted=accept)
    return f"You {verb} {giver.name}'s memories."
