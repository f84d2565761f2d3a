"""The town hall's tools."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal

from longtown.governance import proposals
from longtown.governance.amendable import amendable_in
from longtown.governance.constitution import articles_of
from longtown.governance.effects import Effect
from longtown.governance.records import OPEN, Ballot, Motion, Proposal
from longtown.governance.toolbox import proposable_effect
from longtown.scenarios.town.needs import require
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.arguments import Lookup, MaxLength
from longtown.world.names import listing
from longtown.world.text import one_line
from longtown.world.tools import Gate, Tier, Tool, tool
from longtown.world.turn import Refusal

AnyProposal = Annotated[
    Proposal, Lookup(lambda turn, number: proposals.find_proposal(turn.world, number), "integer")
]
AnyEffect = Annotated[Effect, Lookup(lambda turn, name: proposable_effect(turn.world, name))]
Short = Annotated[str, MaxLength(80)]
Wording = Annotated[str, MaxLength(400)]

AT_HALL = at("town_hall", "at the town hall")


def _business(turn: TownTurn) -> frozenset[str]:
    """What a citizen at the hall has to see to. The three gates below share one look."""
    if "town_hall" not in turn.features:
        return frozenset()
    found, me = set(), turn.agent.id
    for proposal in turn.state.all(Proposal).values():
        if proposal.proposer == me and proposal.status == OPEN:
            found.add("proposal")
        if proposal.proposer == me and proposal.report_due:
            found.add("report")
        if proposal.appeal_until > turn.world.now:
            found.add("appeal")
    return frozenset(found)


def _with_business(kind: str, needs: str) -> Gate:
    return Gate(f"at the town hall, {needs}", lambda turn: kind in _business(turn), _business)


AS_PROPOSER = _with_business("proposal", "for the maker of an open proposal")
OWING_REPORT = _with_business("report", "for the maker of a resolution that passed")
IN_APPEAL_WINDOW = _with_business("appeal", "while a law can be appealed")


@tool(category="law", gate=AT_HALL, importance=5)
def propose(
    turn: TownTurn,
    title: Short,
    effect: AnyEffect,
    target: Short = "",
    value: Short = "",
    text: Wording = "",
) -> str:
    """Put a law to the vote; the town carries out its effect if it passes."""
    require(turn, "influence")
    proposal = proposals.submit(turn, one_line(title, 80), Motion(effect.name, target, value, text))
    return f"You made proposal {proposal.id}: {proposal.summary}. {_tally(proposal)}"


@tool(category="law", gate=AT_HALL, importance=3)
def vote(turn: TownTurn, proposal: AnyProposal, choice: Literal["yes", "no"]) -> str:
    """Vote on an open proposal, once."""
    proposals.cast_vote(turn, proposal, choice == "yes", seen_by=turn.present)
    return f"You voted {choice} on proposal {proposal.id}, {proposal.heading}. {_tally(proposal)}"


@tool(category="law", gate=AT_HALL, importance=2)
def comment_on_proposal(turn: TownTurn, proposal: AnyProposal, text: Wording) -> str:
    """Argue for or against an open proposal, on its record."""
    proposals.discuss(turn, proposal, text, [*turn.present, turn.world.agents[proposal.proposer]])
    return f'You commented on proposal {proposal.id}: "{text}"'


@tool(category="law", gate=AT_HALL, importance=1)
def read_proposal(turn: TownTurn, proposal: AnyProposal) -> str:
    """Read a proposal in full, with its comments and who voted how."""
    names, text = turn.world.agents, one_line(proposal.text, 400)
    parts = [
        f'Proposal {proposal.id}, "{proposal.title}", by {names[proposal.proposer].name} '
        f"({proposal.status}): {proposal.summary}.",
        "" if text.rstrip(".") in proposal.summary else f'Text: "{text}"',
        _tally(proposal),
    ]
    # Only those from the reader's ward, so that reading costs the same in a town of any size.
    local = neighbours(turn.world, turn.agent.ward)
    ballots = (turn.state.get(Ballot, f"{proposal.id}:{c.id}") for c in local)
    voters = [(names[ballot.voter].name, ballot.in_favour) for ballot in ballots if ballot]
    for side, in_favour in (("For", True), ("Against", False)):
        if who := [name for name, choice in voters if choice is in_favour]:
            parts.append(f"{side}: {listing(who)}.")
    parts += [f"[{comment}]" for comment in proposal.comments]
    parts.append(proposal.report and f'Report: "{one_line(proposal.report, 400)}"')
    return " ".join(filter(None, parts))


@tool(category="law", gate=AS_PROPOSER, importance=4)
def revise_proposal(
    turn: TownTurn,
    proposal: AnyProposal,
    title: Short = "",
    target: Short = "",
    value: Short = "",
    text: Wording = "",
) -> str:
    """Change parts of your proposal, which resets its votes."""
    was = proposal.motion
    motion = Motion(was.effect, target or was.target, value or was.value, text or was.text)
    proposals.revise(turn, proposal, one_line(title, 80) or proposal.title, motion)
    return f"You revised proposal {proposal.id}: {proposal.summary}. {_tally(proposal)}"


@tool(category="law", gate=AS_PROPOSER, importance=3)
def withdraw_proposal(turn: TownTurn, proposal: AnyProposal) -> str:
    """Withdraw your proposal."""
    proposals.withdraw(turn, proposal)
    return f"You withdrew proposal {proposal.id}."


@tool(category="law", gate=IN_APPEAL_WINDOW, importance=5)
def appeal(turn: TownTurn, law: AnyProposal, grounds: Wording) -> str:
    """Call a second vote, to undo a recent law."""
    proposal = proposals.lodge_appeal(turn, law, grounds)
    return f"Your appeal is proposal {proposal.id}: {proposal.summary}. {_tally(proposal)}"


@tool(category="law", gate=OWING_REPORT, importance=3)
def report_on_resolution(turn: TownTurn, proposal: AnyProposal, text: Wording) -> str:
    """Tell the town what came of your resolution."""
    proposals.report_on(turn, proposal, text)
    return f"You reported on resolution {proposal.id}."


@tool(category="law", importance=1)
def read_constitution(turn: TownTurn) -> str:
    """Read the town's constitution."""
    articles = [f"{article.id}. {article.text}" for article in articles_of(turn.world)]
    return " ".join(articles) or "The constitution has no articles."


@tool(category="civics", tier=Tier.SKILL, importance=1)
def list_laws(turn: TownTurn) -> str:
    """See what became of recent proposals."""
    closed = [p for p in turn.state.all(Proposal).values() if p.status != OPEN]
    lines = [f"{p.id} {p.status} {p.yes}-{p.no}: " + one_line(p.summary, 100) for p in closed[-8:]]
    return "; ".join(lines) or "No proposal has closed lately."


@tool(category="law", gate=AT_HALL)
def list_rules(turn: TownTurn, about: Annotated[Short, "a word such as wage"] = "") -> str:
    """Look up the rules that change_rule can change, and their bounds."""
    word = about.casefold()
    found = [
        f"{rule.path}={rule.value}{rule.span and f' [{rule.span}]'}: {rule.meaning}"
        for rule in amendable_in(turn.world).values()
        if word in rule.path or word in rule.meaning.casefold()
    ]
    if word and not found:
        raise Refusal("No rule that a law can change mentions that. Leave `about` out to see all.")
    return "\n".join(found) or "No law can change a rule here."


def propose_with(effects: Iterable[Effect]) -> Tool:
    """`propose`, with this town's effects and their terms in its schema."""
    usable = [effect for effect in dict.fromkeys(effects) if effect.proposable]
    usage = "; ".join(f"{effect.name}({effect.usage})" for effect in usable)
    schema = {"type": "string", "enum": [effect.name for effect in usable]}
    parameter = replace(propose.parameters["effect"], schema=schema)
    return replace(
        propose,
        description=f"{propose.description} Effects: {usage}.",
        parameters={**propose.parameters, "effect": parameter},
    )


def _tally(proposal: Proposal) -> str:
    enough = proposal.status == OPEN and proposal.yes >= proposal.needed
    soon = " It has enough, and is carried out within the hour." if enough else ""
    return f"Votes: {proposal.yes} yes, {proposal.no} no; it needs {proposal.needed} yes.{soon}"
