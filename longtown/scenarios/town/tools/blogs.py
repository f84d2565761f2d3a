"""Blogs and the billboard."""

from dataclasses import dataclass
from typing import Annotated

from longtown.scenarios.town.entities import Expiring, TownWorld
from longtown.scenarios.town.needs import has_read, was_heard
from longtown.scenarios.town.turn import AnyCitizen, TownTurn, at
from longtown.world.arguments import Lookup, MaxLength
from longtown.world.clock import DAY
from longtown.world.names import match
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Title = Annotated[str, MaxLength(80)]
Remark = Annotated[str, MaxLength(240)]
AT_BILLBOARD = at("billboard", "at a billboard, such as the Plaza's")
_LISTED = 8
_COMMENTS = 6
_NOTICES = 6


@dataclass(eq=False)
class Blog(Expiring):
    table = "blog"
    author: str
    ward: int
    title: str
    text: str
    comments: tuple[str, ...] = ()
    readers: tuple[str, ...] = ()


@dataclass(eq=False)
class Subscribers(Entity):
    """`id` is the author's."""

    table = "subscribers"
    citizens: tuple[str, ...] = ()


@dataclass(eq=False)
class Notice(Expiring):
    """All of a ward's billboards show the same notices."""

    table = "notice"
    author: str  # Empty if it is unsigned.
    ward: int
    text: str


def _blogs(turn: TownTurn) -> list[Blog]:
    """Newest first."""
    blogs = turn.state.where(Blog, "ward", turn.whereabouts.ward)
    return sorted(blogs, key=lambda blog: -int(blog.id))


def _find_blog(turn: TownTurn, written: str) -> Blog:
    newest = {blog.title: blog for blog in reversed(_blogs(turn))}
    return match(written, newest.values(), lambda blog: (blog.title,), "blog post")


BlogPost = Annotated[Blog, Lookup(_find_blog)]


def _expiry(world: TownWorld) -> int:
    return world.now + world.rules.keeping.post_days * DAY


@tool(category="blogs", tier=Tier.SKILL, importance=4)
def write_blog(turn: TownTurn, title: Title, text: Annotated[str, MaxLength(1500)]) -> str:
    """Publish a blog post. Each new reader adds to your influence."""
    world, me, title = turn.world, turn.agent, one_line(title, 80)
    if any(blog.title.casefold() == title.casefold() for blog in _blogs(turn)):
        raise Refusal("A post has that title already. Choose another.")
    if len(turn.state.where(Blog, "author", me.id)) >= turn.rules.keeping.items:
        raise Refusal("Your blog is full. Use delete_blog first.")
    id, ward = str(world.next_number("blog")), turn.whereabouts.ward
    turn.state.add(Blog(id, _expiry(world), me.id, ward, title, text))
    subscribers = turn.state.get(Subscribers, me.id)
    told = [world.agents[id] for id in subscribers.citizens] if subscribers else []
    blogged = f'{me.name} blogged "{title}": {text}'
    turn.emit("post", blogged, seen_by=told, medium="blog", title=title, words=text)
    return f'You published "{title}".'


@tool(category="blogs", tier=Tier.SKILL, importance=0)
def list_blogs(turn: TownTurn) -> str:
    """List the newest blog posts."""
    lines = (
        f'"{blog.title}" by {turn.world.agents[blog.author].name}, read by {len(blog.readers)}'
        for blog in _blogs(turn)[:_LISTED]
    )
    return "\n".join(lines) or "There are no posts yet."


@tool(category="blogs", tier=Tier.SKILL, importance=3)
def read_blog(turn: TownTurn, title: BlogPost | None = None) -> str:
    """Read a post and its comments; with no title, the newest that you have not read."""
    me = turn.agent.id
    unread = (blog for blog in _blogs(turn) if me not in (blog.author, *blog.readers))
    blog = title or next(unread, None)
    if blog is None:
        return "There is no post that you have not read."
    author = turn.world.agents[blog.author]
    if me not in (blog.author, *blog.readers):
        blog.readers += (me,)
        has_read(turn)
        was_heard(turn, author)
    return "\n".join(
        [f'"{blog.title}" by {author.name}: {one_line(blog.text, 1500)}', *blog.comments]
    )


@tool(category="blogs", tier=Tier.SKILL, importance=2)
def comment_on_blog(turn: TownTurn, title: BlogPost, text: Remark) -> str:
    """Add a comment under a post."""
    me, author = turn.agent, turn.world.agents[title.author]
    title.comments = (*title.comments, f"{me.name}: {one_line(text, 240)}")[-_COMMENTS:]
    told = f'{me.name} commented on "{title.title}": "{text}"'
    turn.emit("post", told, seen_by=[author], target=author, medium="comment", words=text)
    return f'You commented on "{title.title}".'


@tool(category="blogs", tier=Tier.SKILL, importance=2)
def delete_blog(turn: TownTurn, title: BlogPost) -> str:
    """Take down a post of yours."""
    if title.author != turn.agent.id:
        raise Refusal("You can delete only your own posts.")
    turn.state.remove(title)
    return f'You deleted "{title.title}".'


@tool(category="blogs", tier=Tier.SKILL, importance=2)
def subscribe(turn: TownTurn, author: AnyCitizen, subscribed: bool = True) -> str:
    """Receive someone's blog posts as they appear, or stop."""
    theirs = turn.state.get(Subscribers, author.id) or turn.state.add(Subscribers(author.id))
    others = tuple(id for id in theirs.citizens if id != turn.agent.id)
    theirs.citizens = (*others, turn.agent.id) if subscribed else others
    return f"You {'now' if subscribed else 'no longer'} receive {author.name}'s posts."


def _notices(world: TownWorld, ward: int) -> list[Notice]:
    """Oldest first."""
    return sorted(world.state.where(Notice, "ward", ward), key=lambda notice: int(notice.id))


def pin_notice(world: TownWorld, ward: int, author: str, text: str) -> None:
    id = str(world.next_number("notice"))
    world.state.add(Notice(id, _expiry(world), author, ward, one_line(text, 600)))
    for covered in _notices(world, ward)[:-_NOTICES]:
        world.state.remove(covered)


@tool(category="billboard", gate=AT_BILLBOARD, importance=3)
def post_notice(turn: TownTurn, text: Remark) -> str:
    """Pin a signed notice to the billboard, over the oldest."""
    pin_notice(turn.world, turn.whereabouts.ward, turn.agent.id, text)
    told = f'{turn.agent.name} pinned a notice: "{text}"'
    turn.emit("post", told, seen_by=turn.listeners, medium="billboard", words=text)
    was_heard(turn)
    return f'You pinned a notice: "{text}"'


@tool(category="billboard", gate=AT_BILLBOARD, importance=3)
def read_billboard(turn: TownTurn) -> str:
    """Read the notices."""
    agents = turn.world.agents
    lines = (
        f'({number}) {agents[notice.author].name if notice.author else "Unsigned"}: "{notice.text}"'
        for number, notice in enumerate(reversed(_notices(turn.world, turn.whereabouts.ward)), 1)
    )
    return "\n".join(lines) or "The billboard is bare."


@tool(category="billboard", gate=AT_BILLBOARD, importance=3)
def remove_notice(turn: TownTurn, number: int) -> str:
    """Take down any notice, in sight of those here."""
    notices = _notices(turn.world, turn.whereabouts.ward)[::-1]
    if not 1 <= number <= len(notices):
        raise Refusal(f"There are {len(notices)} notices. Use read_billboard for their numbers.")
    notice = notices[number - 1]
    turn.state.remove(notice)
    author = turn.world.agents.get(notice.author)
    text = f"{turn.agent.name} took down a notice by {author.name if author else 'nobody known'}."
    turn.emit("notice_removed", text, seen_by=turn.listeners, target=author, words=notice.text)
    return "You took the notice down."
