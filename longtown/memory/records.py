"""A memory, and the entity that says which of an agent's memories it still searches."""

from dataclasses import dataclass

from longtown.world.state import Entity

EPISODE = "episode"  # Something perceived.
DEED = "deed"  # The result of an action of one's own.
NOTE = "note"  # Something that the agent chose to write down.
REFLECTION = "reflection"
SUMMARY = "summary"  # Stands for archived memories, which are its sources.

SPEECH = "speech"  # The kind of event for words that are heard.
# The topics of memories of speech: that event, and the tools with which an agent speaks.
SPOKEN = frozenset({SPEECH, "say", "whisper", "message", "announce", "give_talk"})

TRIVIAL = 1  # A memory of this importance, such as a step taken, is never searched for.
ROUTINE = 2  # One no more important than this is kept only while it is recent.


@dataclass(slots=True)
class Memory:
    """Never changed once made."""

    agent: str
    id: int  # Counted per agent, so that another's day does not renumber this agent's prompt.
    tick: int
    kind: str
    text: str
    importance: int
    topic: str = ""  # The event's kind, or the tool's name.
    about: str | None = None  # Who did it.
    target: str | None = None  # To whom.
    event: int | None = None
    sources: tuple[int, ...] = ()


@dataclass(eq=False)
class Shelf(Entity):
    """An agent's working set is `kept` and every memory from `since` on. The rest is archive."""

    table = "shelf"
    kept: tuple[int, ...] = ()
    since: int = 0
