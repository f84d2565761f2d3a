"""What an agent can do with a proposal. Nothing is decided here: see `count`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from longtown.governance.records import (
    APPEAL,
    OPEN,
    PASSED,
    RESOLUTION,
    WITHDRAWN,
    Ballot,
    Motion,
    Proposal,
)
from longtown.governance.rules import governance_of, votes_needed
from longtown.governance.toolbox import effects_of, plan_of
from longtown.world.clock import HOUR
from longtown.world.entities import Agent
from longtown.world.names import match
from longtown.world.text import one_line
from longtown.world.turn import Refusal, Turn
from longtown.world.world import World

_COMMENTS_KEPT = 6


def open_proposals(world: World[Any, Any]) -> list[Proposal]:
    """Oldest first."""
    return [each for each in world.state.all(Proposal).values() if each.status == OPEN]


def find_proposal(world: World[Any, Any], written: str) -> Proposal:
    """By number or by title."""
    proposals = world.state.all(Proposal)
    number = written.casefold().removeprefix("proposal").strip(" #").removesuffix(".0")
    if number in proposals:
        return proposals[number]
    if number.isdigit():
        numbers = ", ".join(p.id for p in open_proposals(world)) or "none"
        raise Refusal(f"There is no proposal {one_line(number, 20)}. Open now: {numbers}.")
    return match(written, open_proposals(world), lambda p: (p.title,), "open proposal")


def ballot_of(world: World[Any, Any], proposal: Proposal, voter: Agent) -> Ballot | None:
    return world.state.get(Ballot, f"{proposal.id}:{voter.id}")


def submit(turn: Turn[Any, Any], title: str, motion: Motion) -> Proposal:
    world, limit = turn.world, governance_of(turn.world).max_open
    # One withdrawn in this tick keeps its slot, which bounds the announcements that a tick makes.
    just_closed = world.state.where(Proposal, "closed_at", world.now)
    if len(open_proposals(world)) + len(just_closed) >= limit:
        raise Refusal(
            f"Only {limit} proposals may be open at once. Vote on those, or try later: "
            "one with enough votes closes within the hour."
        )
    own = [each for each in open_proposals(world) if each.proposer == turn.agent.id]
    if len(own) >= max(limit // 2, 2):
        raise Refusal(f"You have {len(own)} proposals open. Withdraw one, or wait for a result.")
    return _table(turn, title, *_checked(turn, motion, None), appeal_of=None)


def lodge_appeal(turn: Turn[Any, Any], law: Proposal, grounds: str) -> Proposal:
    """Appeals need no free slot, so that a full docket cannot run down their window."""
    world = turn.world
    if law.status != PASSED or law.appeal_until <= world.now:
        raise Refusal(f"Proposal {law.id} is not a law that can still be appealed.")
    law.appeal_until = 0
    motion, summary = Motion(APPEAL, law.id, text=grounds), f"undo law {law.id} ({law.summary})"
    return _table(turn, f"Appeal: {law.title}", motion, summary, appeal_of=law.id)


def cast_vote(
    turn: Turn[Any, Any],
    proposal: Proposal,
    in_favour: bool,
    seen_by: Iterable[Agent] = (),
    implicit: bool = False,
) -> None:
    voter = turn.agent
    _require_open(proposal)
    if ballot_of(turn.world, proposal, voter):
        raise Refusal(f"Your vote on proposal {proposal.id} is already counted.")
    turn.state.add(Ballot(f"{proposal.id}:{voter.id}", proposal.id, voter.id, in_favour))
    if in_favour:
        proposal.yes += 1
    else:
        proposal.no += 1
    choice = "yes" if in_favour else "no"
    turn.emit(
        "vote",
        f"{voter.name} voted {choice} on proposal {proposal.id}, {proposal.heading}.",
        seen_by=seen_by,
        importance=2,
        proposal=proposal.id,
        choice=choice,
        implicit=implicit,
    )


def discuss(turn: Turn[Any, Any], proposal: Proposal, words: str, seen_by: Iterable[Agent]) -> None:
    _require_open(proposal)
    name = turn.agent.name
    proposal.comments = (*proposal.comments, f"{name}: {one_line(words, 400)}")[-_COMMENTS_KEPT:]
    text = f'{name} on proposal {proposal.id}: "{words}"'
    turn.emit("comment", text, seen_by=seen_by, proposal=proposal.id, words=words)


def revise(turn: Turn[Any, Any], proposal: Proposal, title: str, motion: Motion) -> None:
    """Change the terms. Every vote is struck but the proposer's; the deadline stands."""
    world = turn.world
    _require_own(turn, proposal)
    motion, summary = _checked(turn, motion, proposal)
    if (title, motion) == (proposal.title, proposal.motion):
        raise Refusal("That changes nothing. Give a new title, target, value or text.")
    voters = [world.agents[ballot.voter] for ballot in clear_ballots(world, proposal)]
    proposal.title, proposal.summary = title, summary
    proposal.target, proposal.value, proposal.text = motion.target, motion.value, motion.text
    proposal.yes = proposal.no = 0
    proposal.revision += 1
    text = f"{turn.agent.name} revised proposal {proposal.id}; votes start again. Now: {summary}."
    turn.emit("proposal_revised", text, seen_by=voters, importance=5, proposal=proposal.id)
    cast_vote(turn, proposal, True, implicit=True)


def withdraw(turn: Turn[Any, Any], proposal: Proposal) -> None:
    world = turn.world
    _require_own(turn, proposal)
    clear_ballots(world, proposal)
    proposal.status, proposal.closed_at = WITHDRAWN, world.now
    text = f"{turn.agent.name} withdrew proposal {proposal.id}, {proposal.heading}."
    turn.emit("proposal_withdrawn", text, seen_by=world.living, importance=4, proposal=proposal.id)


def report_on(turn: Turn[Any, Any], law: Proposal, words: str) -> None:
    if law.effect != RESOLUTION or not law.report_due or law.proposer != turn.agent.id:
        raise Refusal(f"You owe no report on proposal {law.id}.")
    law.report, law.report_due = words, 0
    text = f'{turn.agent.name} reported on resolution {law.id}, "{law.title}": "{words}"'
    living = turn.world.living
    turn.emit("law_report", text, seen_by=living, importance=4, proposal=law.id, words=words)


def clear_ballots(world: World[Any, Any], proposal: Proposal) -> list[Ballot]:
    ballots = world.state.where(Ballot, "proposal", proposal.id)
    for ballot in ballots:
        world.state.remove(ballot)
    return ballots


def size_up(world: World[Any, Any], proposal: Proposal, living: int) -> None:
    """Set the votes that it needs, by the threshold now in force."""
    rules = governance_of(world)
    needed = votes_needed(rules.appeal_threshold if proposal.appeal_of else rules.threshold, living)
    if (needed, living) != (proposal.needed, proposal.electorate):
        proposal.needed, proposal.electorate = needed, living


def _checked(turn: Turn[Any, Any], motion: Motion, own: Proposal | None) -> tuple[Motion, str]:
    world, motion = turn.world, replace(motion, by=turn.agent.id)
    try:
        plan = plan_of(world, motion)
    except Refusal as problem:
        usage = effects_of(world)[motion.effect].usage
        raise Refusal(f"{problem} Use {motion.effect}({usage}).") from None
    for other in open_proposals(world):
        if other.summary == plan.summary and other is not own:
            raise Refusal(f"Proposal {other.id} already asks for that. Vote on it.")
    target = motion.target if plan.target is None else plan.target
    return replace(motion, target=target), plan.summary


def _table(
    turn: Turn[Any, Any], title: str, motion: Motion, summary: str, appeal_of: str | None
) -> Proposal:
    world, living = turn.world, turn.world.living
    proposal = Proposal(
        str(world.next_number("proposal")),
        title,
        turn.agent.id,
        motion.effect,
        motion.target,
        motion.value,
        motion.text,
        summary,
        opened_at=world.now,
        closes_at=world.now + governance_of(world).voting_hours * HOUR,
        appeal_of=appeal_of,
    )
    size_up(world, world.state.add(proposal), len(living))
    text = f'{turn.agent.name} made proposal {proposal.id}, "{title}": {summary}.'
    turn.emit(
        "proposal", text, seen_by=living, importance=5, proposal=proposal.id, effect=motion.effect
    )
    cast_vote(turn, proposal, True, implicit=True)
    return proposal


def _require_open(proposal: Proposal) -> None:
    if proposal.status != OPEN:
        raise Refusal(f"Proposal {proposal.id} is closed: {proposal.status}.")


def _require_own(turn: Turn[Any, Any], proposal: Proposal) -> None:
    _require_open(proposal)
    if proposal.proposer != turn.agent.id:
        raise Refusal(f"Only its proposer may do that to proposal {proposal.id}.")
    # A law gets one appeal, which its friend could otherwise lodge and then spoil.
    if proposal.appeal_of:
        raise Refusal("An appeal cannot be revised or withdrawn.")
