"""The count that ends each tick. Deciding here makes the order of a tick's votes irrelevant."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from longtown.governance.proposals import clear_ballots, open_proposals, size_up
from longtown.governance.records import (
    EXPIRED,
    PASSED,
    REJECTED,
    RESOLUTION,
    UNDONE,
    VOID,
    Ballot,
    Motion,
    Proposal,
)
from longtown.governance.rules import governance_of
from longtown.governance.toolbox import plan_of
from longtown.world.clock import DAY, HOUR
from longtown.world.turn import Refusal
from longtown.world.world import World

_SHELF_LIFE = 3 * DAY  # Of a closed proposal in the live state. Its stored rows stay.


def count_votes(world: World[Any, Any]) -> None:
    """A rule for the end of a tick. Oldest first, so that each sees what the last one enacted."""
    for proposal in open_proposals(world):
        _recount(world, proposal)
        if proposal.yes >= proposal.needed:
            _carry(world, proposal)
        elif proposal.electorate - proposal.no < proposal.needed:
            _reject(world, proposal, REJECTED, "out_of_reach", "was voted down")
        elif world.now >= proposal.closes_at:
            _reject(world, proposal, EXPIRED, "expired", "expired")
    _review(world)


def _recount(world: World[Any, Any], proposal: Proposal) -> None:
    """The electorate is whoever lives now: the votes of the dead are struck."""
    living = len(world.living)
    if living < len(world.agents):
        for ballot in world.state.where(Ballot, "proposal", proposal.id):
            if not world.agents[ballot.voter].alive:
                world.state.remove(ballot)
                proposal.yes -= ballot.in_favour
                proposal.no -= not ballot.in_favour
    size_up(world, proposal, living)


def _carry(world: World[Any, Any], proposal: Proposal) -> None:
    # Read first, so that a law which abolishes appeals can itself be appealed.
    rules = governance_of(world)
    if proposal.appeal_of:
        _close(world, proposal, PASSED)
        _undo(world, world.state.all(Proposal)[proposal.appeal_of], proposal)
        return
    try:
        proposal.summary, reversal = _enact(world, proposal.motion)
    except Refusal as problem:
        _reject(world, proposal, VOID, "void", f"is void ({problem})")
        return
    _close(world, proposal, PASSED)
    if rules.reversibility == "appeal":
        proposal.appeal_until = world.now + rules.appeal_hours * HOUR
        proposal.reversal = tuple(reversal)
    if proposal.effect == RESOLUTION:
        proposal.report_due = world.now + rules.report_hours * HOUR
    text = f'Proposal {proposal.id}, "{proposal.title}", passed {proposal.yes} to {proposal.no}'
    _announce(world, "law_passed", f"{text}: {proposal.summary}.", proposal, 7)


def _enact(world: World[Any, Any], motion: Motion) -> tuple[str, Sequence[Motion]]:
    """Check a motion again and carry it out, whole or not at all."""
    mark = world.state.begin()
    try:
        plan = plan_of(world, motion)
        return plan.summary, plan.enact()
    except Refusal:
        world.state.undo(mark)
        raise
    finally:
        world.state.keep()


def _undo(world: World[Any, Any], law: Proposal, appeal: Proposal) -> None:
    for motion in law.reversal:
        # What time has put beyond repair stays as it is.
        with suppress(Refusal):
            _enact(world, replace(motion, by=law.proposer))
    law.status, law.reversal, law.report_due = UNDONE, (), 0
    text = f"Law {law.id}, {law.heading}, was undone on appeal, {appeal.yes} to {appeal.no}."
    _announce(world, "law_undone", text, law, 7, appeal=appeal.id)


def _reject(world: World[Any, Any], proposal: Proposal, status: str, why: str, how: str) -> None:
    _close(world, proposal, status)
    tally = f"{proposal.yes} for, {proposal.no} against, {proposal.needed} needed"
    text = f"Proposal {proposal.id}, {proposal.heading}, {how}: {tally}."
    _announce(world, "law_rejected", text, proposal, 4, why=why)


def _close(world: World[Any, Any], proposal: Proposal, status: str) -> None:
    proposal.status, proposal.closed_at = status, world.now
    clear_ballots(world, proposal)


def _review(world: World[Any, Any]) -> None:
    """Call out missing reports, and retire the proposals that nothing can happen to any more."""
    now = world.now
    for proposal in list(world.state.all(Proposal).values()):
        if proposal.report_due and now >= proposal.report_due:
            proposal.report_due = 0
            name = world.agents[proposal.proposer].name
            text = f'{name} never reported on resolution {proposal.id}, "{proposal.title}".'
            _announce(world, "report_missed", text, proposal, 4)
        if proposal.closed_at is None or now < proposal.closed_at + _SHELF_LIFE:
            continue
        under_appeal = proposal.id in [each.appeal_of for each in open_proposals(world)]
        if not (proposal.report_due or under_appeal or now < proposal.appeal_until):
            world.state.remove(proposal)


def _announce(
    world: World[Any, Any], kind: str, text: str, proposal: Proposal, importance: int, **data: Any
) -> None:
    data |= {"proposal": proposal.id, "effect": proposal.effect, "summary": proposal.summary}
    world.emit(kind, text, seen_by=world.living, importance=importance, **data)
