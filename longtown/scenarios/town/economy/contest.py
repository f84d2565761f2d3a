"""The pitch contest that each ward holds."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import AnyCitizen, TownTurn
from longtown.world.arguments import MaxLength
from longtown.world.clock import DAY
from longtown.world.events import Event
from longtown.world.state import Entity
from longtown.world.text import one_line
from longtown.world.tools import Tier, tool
from longtown.world.turn import Refusal

Evidence = Literal["post", "tool", "building", "talk", "ware", "proposal"]
_EVIDENCE_IN = {
    "post": "post",
    "tool_made": "tool",
    "block": "building",
    "ware": "ware",
    "proposal": "proposal",
}


@dataclass(eq=False)
class Portfolio(Entity):
    """A citizen's latest deed of each kind, until a pitch uses it. `id` is the citizen's."""

    table = "portfolio"
    deeds: tuple[tuple[str, str], ...] = ()


@dataclass(eq=False)
class Pitch(Entity):
    """`id` is its author's."""

    table = "pitch"
    ward: int
    number: int
    claim: str
    evidence: str
    voters: tuple[str, ...] = ()


@tool(category="enterprise", tier=Tier.SKILL, importance=4)
def pitch(
    turn: TownTurn,
    claim: Annotated[str, MaxLength(200)],
    evidence: Annotated[Evidence, "something you really made or did"],
) -> str:
    """Enter the pitch contest, citing something that you finished in an earlier turn."""
    world, me = turn.world, turn.agent
    if turn.state.get(Pitch, me.id):
        raise Refusal("You are already in this contest.")
    if len(pitches_in(world, me.ward)) >= turn.rules.pitch.max_pitches:
        raise Refusal(f"This contest is full. The next opens at {_closing(world)}.")
    portfolio = turn.state.get(Portfolio, me.id)
    deeds = dict(portfolio.deeds) if portfolio else {}
    if portfolio is None or evidence not in deeds:
        have = f" You can cite: {', '.join(deeds)}." if deeds else ""
        raise Refusal(
            f"No new {evidence} of yours is on record; it counts from your next turn.{have}"
        )
    proof = deeds.pop(evidence)
    portfolio.deeds = tuple(deeds.items())
    turn.state.add(Pitch(me.id, me.ward, world.next_number("pitch"), one_line(claim, 200), proof))
    text = f'{me.name} entered the pitch contest: "{claim}"'
    turn.emit(
        "pitch",
        text,
        seen_by=neighbours(turn.world, turn.agent.ward),
        importance=2,
        words=claim,
        evidence=proof,
    )
    return f"You entered the contest, which closes at {_closing(world)}. You need others' votes."


@tool(category="enterprise", tier=Tier.SKILL)
def read_pitches(turn: TownTurn) -> str:
    """See the contest's pitches and their evidence."""
    entries = [
        f'{turn.world.agents[entry.id].name}: "{entry.claim}" [{entry.evidence}]'
        for entry in pitches_in(turn.world, turn.agent.ward)
    ]
    return f"The contest closes at {_closing(turn.world)}. {' '.join(entries) or 'No pitches yet.'}"


@tool(category="enterprise", tier=Tier.SKILL, importance=2)
def back_pitch(turn: TownTurn, author: AnyCitizen) -> str:
    """Give your one contest vote to another's pitch."""
    me, entries = turn.agent, pitches_in(turn.world, turn.agent.ward)
    entry = turn.state.get(Pitch, author.id)
    if entry is None or entry.ward != me.ward:
        raise Refusal(f"{author.name} has no pitch in your contest. Use read_pitches.")
    if any(me.id in other.voters for other in entries):
        raise Refusal("You have already voted in this contest.")
    entry.voters = (*entry.voters, me.id)
    turn.emit("pitch_vote", f"{me.name} backed {author.name}'s pitch.", target=author, importance=2)
    return f"You backed {author.name}'s pitch."


def pitches_in(world: TownWorld, ward: int) -> list[Pitch]:
    return world.state.where(Pitch, "ward", ward)


def note_deed(world: TownWorld, event: Event) -> None:
    """Keep what a pitch could later cite."""
    kind = "talk" if event.data.get("talk") else _EVIDENCE_IN.get(event.kind)
    if kind and event.actor and event.data.get("medium") != "advertisement":
        state, id = world.state, event.actor
        portfolio = state.get(Portfolio, id) or state.add(Portfolio(id))
        deed = f"day {world.day}: {one_line(event.text, 100)}"
        portfolio.deeds = tuple({**dict(portfolio.deeds), kind: deed}.items())


def judge_contests(world: TownWorld) -> None:
    """A rule for the end of a day. A prize needs a vote; a tie goes to the earlier pitch."""
    rules = world.rules.pitch
    if world.day % rules.every_days:
        return
    for ward in sorted({entry.ward for entry in world.state.all(Pitch).values()}):
        entries = sorted(pitches_in(world, ward), key=lambda e: (-len(e.voters), e.number))
        placed = [entry for entry in entries if entry.voters and world.agents[entry.id].alive]
        prizes = (rules.first_prize, rules.second_prize, rules.third_prize)
        results = [_award(world, e, prize) for e, prize in zip(placed, prizes, strict=False)]
        for entry in entries:
            world.state.remove(entry)
        world.emit(
            "contest",
            f"The pitch contest is over: {', '.join(results) or 'no pitch had a vote'}.",
            seen_by=neighbours(world, ward),
            importance=5 if results else 2,
            votes={entry.id: len(entry.voters) for entry in entries},
            winners=[entry.id for entry in placed[: len(prizes)]],
        )


def _award(world: TownWorld, entry: Pitch, prize: int) -> str:
    author, ledger = world.agents[entry.id], world.attached(Ledger)
    prize = min(prize, ledger.budget_left())
    ledger.pay_from_budget(author, prize, "prize")
    for voter in entry.voters:
        shift_trust(world, author, world.agents[voter], 5, "backed my pitch")
    return f"{author.name} won {credits(prize)}"


def _closing(world: TownWorld) -> str:
    period = world.rules.pitch.every_days * DAY
    return world.clock.label((world.now // period + 1) * period)
