"""What lawmaking keeps in the world's state."""

from dataclasses import dataclass

from longtown.world.state import Entity
from longtown.world.text import one_line

OPEN = "open"
PASSED = "passed"
REJECTED = "rejected"  # The threshold went out of reach.
EXPIRED = "expired"
WITHDRAWN = "withdrawn"
VOID = "void"  # It had the votes, but its effect was no longer possible.
UNDONE = "undone"

APPEAL = "appeal"  # The effect of a proposal to undo a law.
RESOLUTION = "resolution"


@dataclass(frozen=True)
class Motion:
    """An effect and its terms. Every effect has the same flat terms, and reads those it needs."""

    effect: str
    target: str = ""
    value: str = ""
    text: str = ""
    by: str = ""  # The proposer's id.


@dataclass(eq=False)
class Proposal(Entity):
    table = "proposal"
    title: str
    proposer: str
    effect: str
    target: str
    value: str
    text: str
    summary: str  # What it would do, in the effect's words: a title may mislead.
    opened_at: int
    closes_at: int
    status: str = OPEN
    yes: int = 0
    no: int = 0
    needed: int = 0
    electorate: int = 0
    revision: int = 0
    comments: tuple[str, ...] = ()  # The latest few.
    closed_at: int | None = None
    appeal_of: str | None = None
    appeal_until: int = 0
    reversal: tuple[Motion, ...] = ()  # What would undo it, while it can be appealed.
    report_due: int = 0
    report: str = ""

    @property
    def heading(self) -> str:
        """Its title, never without what it would do."""
        return f'"{self.title}" ({one_line(self.summary, 100)})'

    @property
    def motion(self) -> Motion:
        return Motion(self.effect, self.target, self.value, self.text, self.proposer)


@dataclass(eq=False)
class Ballot(Entity):
    """One vote on an open proposal. `id` is "proposal:voter"."""

    table = "ballot"
    proposal: str
    voter: str
    in_favour: bool


@dataclass(eq=False)
class Article(Entity):
    table = "article"
    text: str


@dataclass(eq=False)
class Ban(Entity):
    """`id` is the name of a tool that nobody may use."""

    table = "ban"
