"""The daily paper, made by rule from the day's public events."""

from dataclasses import dataclass
from typing import Annotated

from longtown.scenarios.town.economy.food import Commons
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import Place, TownWorld
from longtown.scenarios.town.needs import has_read
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import MaxLength
from longtown.world.events import Event
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import tool
from longtown.world.turn import Refusal

# What is public, and how newsworthy. A crime that nobody reports never reaches the paper.
_NEWSWORTHY = {
    "death": 10,
    "revival": 9,
    "law_undone": 9,
    "law_passed": 8,
    "birth": 8,
    "arson": 7,
    "verdict": 6,
    "contest": 5,
    "tool_made": 5,
    "law_rejected": 4,
    "law_report": 4,
    "acquittal": 3,
    "report_missed": 3,
    "proposal": 2,
    "complaint": 2,
}
_STORIES = 6
_LETTERS = 2


@dataclass(eq=False)
class Newsdesk(Entity):
    table = "newsdesk"
    stories: tuple[tuple[int, str], ...] = ()  # For the next edition, with their newsworthiness.
    letters: tuple[str, ...] = ()
    edition: str = ""  # The latest.


def open_newsdesk(world: TownWorld) -> None:
    world.state.add(Newsdesk("desk"))


@tool(category="news", importance=3)
def read_newspaper(turn: TownTurn) -> str:
    """Read this morning's paper, which adds to your knowledge."""
    edition = _desk(turn.world).edition
    if not edition:
        raise Refusal("The first edition comes out tomorrow morning.")
    has_read(turn)
    return edition


@tool(category="news", gate=at("press", "at the print shop"), importance=3)
def write_to_editor(turn: TownTurn, text: Annotated[str, MaxLength(140)]) -> str:
    """Have a short letter printed in tomorrow's paper."""
    desk, name = _desk(turn.world), turn.agent.name
    if len(desk.letters) >= _LETTERS:
        raise Refusal("Tomorrow's letters page is full. Try again in the morning.")
    desk.letters = (*desk.letters, f'{name} writes: "{one_line(text, 140)}"')
    turn.emit("post", f'{name} wrote to the paper: "{text}"', medium="letter", words=text)
    return "Your letter will be in tomorrow's paper."


def note_story(world: TownWorld, event: Event) -> None:
    """Keep an event if it is among the day's best stories so far."""
    worth = _NEWSWORTHY.get(event.kind)
    if not worth:
        return
    desk, story = _desk(world), one_line(event.text, 150)
    if event.kind == "arson":
        # Who lit it is known only to those who were there.
        story = f"Fire closed the {world.state.all(Place)[event.place or ''].name}."
    if (worth, story) not in desk.stories:
        ranked = sorted((*desk.stories, (worth, story)), key=lambda each: -each[0])
        desk.stories = tuple(ranked[:_STORIES])


def print_edition(world: TownWorld) -> None:
    """A rule for the end of a day."""
    desk, treasury = _desk(world), world.attached(Ledger).treasury
    stories = [story for _, story in desk.stories] or ["A quiet day, with nothing to report."]
    commons = world.state.all(Commons).values()
    full = 100 * sum(each.stock for each in commons) // sum(each.capacity for each in commons)
    figures = (
        f"Population {len(world.living)}; treasury {credits(treasury.credits)}; "
        f"commons {full}% full."
    )
    desk.edition = " ".join(
        [f"The Longtown Lantern, day {world.day}.", *stories, *desk.letters, figures]
    )
    world.emit("newspaper", desk.edition, importance=4, words=desk.edition, stories=stories)
    desk.stories, desk.letters = (), ()


def _desk(world: TownWorld) -> Newsdesk:
    return world.state.all(Newsdesk)["desk"]
