"""The library: news, the web, and an archive of citizens' research."""

from dataclasses import dataclass
from typing import Annotated

from longtown.memory.words import words_of
from longtown.scenarios.town.feeds import Story
from longtown.scenarios.town.needs import has_read, replenish, require
from longtown.scenarios.town.tools.blogs import Title
from longtown.scenarios.town.tools.notes import Query
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import Between, Lookup, MaxLength
from longtown.world.feeds.items import PAGE
from longtown.world.inputs import Request, Steps
from longtown.world.names import match
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import tool
from longtown.world.turn import Refusal

AT_LIBRARY = at("library", "at the Library")
_STORIES = 6
_FOUND = 6
_PART = 1200


@dataclass(eq=False)
class Paper(Entity):
    table = "paper"
    author: str
    ward: int
    day: int
    title: str
    text: str
    citations: int = 0


def _papers(turn: TownTurn) -> list[Paper]:
    """Newest first."""
    papers = turn.state.where(Paper, "ward", turn.whereabouts.ward)
    return sorted(papers, key=lambda paper: -int(paper.id))


def _find_paper(turn: TownTurn, written: str) -> Paper:
    return match(written, _papers(turn), lambda paper: (paper.title,), "paper")


def _entry(turn: TownTurn, paper: Paper) -> str:
    author = turn.world.agents[paper.author].name
    return f'"{paper.title}" by {author}, day {paper.day}, {paper.citations} citations'


NamedPaper = Annotated[Paper, Lookup(_find_paper)]


@tool(category="library", gate=AT_LIBRARY, importance=3)
def read_world_news(turn: TownTurn) -> str:
    """Read the latest news from beyond the town."""
    stories = list(turn.state.all(Story).values())[-_STORIES:]
    if not stories:
        return "No news has come in."
    has_read(turn)
    return "\n".join(f"{story.title}. {story.text}".strip() for story in reversed(stories))


@tool(category="library", gate=AT_LIBRARY, importance=3)
def browse_web(
    turn: TownTurn,
    url: Annotated[str, MaxLength(500)] = "",
    part: Annotated[int, Between(1, 9)] = 1,
) -> Steps[str]:
    """Read a web page; with no url, list what can be read."""
    page = yield Request(PAGE, {"url": url})
    if "error" in page:
        raise Refusal(f"The page cannot be read: {page['error']}. Give no url to see what can.")
    parts = max(-(-len(page["text"]) // _PART), 1)
    if part > parts:
        raise Refusal(f"That page has {parts} parts.")
    if url:
        has_read(turn)
    more = f" (part {part} of {parts})" if parts > 1 else ""
    return f'{page["title"]}{more}: "{page["text"][(part - 1) * _PART : part * _PART]}"'


@tool(category="library", gate=AT_LIBRARY, importance=5)
def publish_paper(
    turn: TownTurn,
    title: Title,
    text: Annotated[str, MaxLength(1500)],
    cites: NamedPaper | None = None,
) -> str:
    """Add your research to the archive. Being cited fills an author's influence."""
    world, me, title = turn.world, turn.agent, one_line(title, 80)
    require(turn, "knowledge")
    papers = _papers(turn)
    if any(paper.title.casefold() == title.casefold() for paper in papers):
        raise Refusal("A paper has that title already. Choose another.")
    told = []
    if cites and cites.author != me.id:
        cites.citations += 1
        told.append(world.agents[cites.author])
        replenish(world, told[0], "influence")
    papers.sort(key=lambda paper: -paper.citations)
    for least_cited in papers[turn.rules.keeping.papers - 1 :]:
        turn.state.remove(least_cited)
    id, ward = str(world.next_number("paper")), turn.whereabouts.ward
    turn.state.add(Paper(id, me.id, ward, world.day, title, text))
    citing = f', citing "{cites.title}"' if cites else ""
    published = f'{me.name} published "{title}"{citing}.'
    turn.emit("post", published, seen_by=told, medium="paper", title=title, words=text)
    return f'"{title}" is in the archive.'


@tool(category="library", gate=AT_LIBRARY, importance=1)
def search_archive(turn: TownTurn, query: Query = "") -> str:
    """Find citizens' papers; with no query, the newest."""
    wanted, papers = words_of(query), _papers(turn)

    def fit(paper: Paper) -> int:
        return len(wanted & words_of(f"{paper.title} {paper.text} {paper.author}"))

    found = sorted(filter(fit, papers), key=fit, reverse=True) if wanted else papers
    return "\n".join(_entry(turn, paper) for paper in found[:_FOUND]) or "No paper matches."


@tool(category="library", gate=AT_LIBRARY, importance=4)
def read_paper(turn: TownTurn, title: NamedPaper) -> str:
    """Read a paper from the archive."""
    if title.author != turn.agent.id:
        has_read(turn)
    return f"{_entry(turn, title)}: {one_line(title.text, 1500)}"
