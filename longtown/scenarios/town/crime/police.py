"""The police station's tools."""

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.crime.court import convict, offences_of
from longtown.scenarios.town.crime.records import (
    Complaint,
    Crime,
    PoliceLog,
    peek_standing,
    standing_of,
)
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.turn import AnyCitizen, TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.tools import tool
from longtown.world.turn import Refusal

AT_STATION = at("police", "at the police station")


@tool(category="police", gate=AT_STATION, importance=5)
def file_complaint(turn: TownTurn, accused: AnyCitizen, crime: Crime) -> str:
    """Accuse someone of a recent crime; the police give a verdict in a few hours."""
    world, me, case = turn.world, turn.agent, f"{accused.id}:{crime}"
    _require_nerve(turn)
    if turn.state.get(Complaint, case):
        raise Refusal(f"{accused.name} already stands accused of {crime}. You can testify.")
    verdict_at = world.now + turn.rules.police.inquiry_hours * HOUR
    turn.state.add(Complaint(case, me.ward, me.id, accused.id, crime, verdict_at))
    text = f"{me.name} accused {accused.name} of {crime}."
    turn.emit("complaint", text, seen_by=[accused], target=accused, importance=6, crime=crime)
    shift_trust(world, accused, me, -15, f"accused me of {crime}")
    return f"You accused {accused.name} of {crime}. Verdict at {world.clock.label(verdict_at)}."


@tool(category="police", gate=AT_STATION, importance=4)
def testify(turn: TownTurn, against: AnyCitizen) -> str:
    """Back another's complaint with what you saw."""
    me, cases = turn.agent, turn.state.where(Complaint, "accused", against.id)
    _require_nerve(turn)
    unheard = [case for case in cases if me.id != case.accuser and me.id not in case.testified]
    if not unheard:
        raise Refusal(f"No case against {against.name} awaits your word. You can file_complaint.")
    for case in unheard:
        case.testified = (*case.testified, me.id)
    turn.emit("testimony", f"{me.name} testified against {against.name}.", target=against)
    return f"You testified against {against.name}."


@tool(category="police", gate=AT_STATION, importance=3)
def drop_complaint(turn: TownTurn, accused: AnyCitizen) -> str:
    """Take back your complaint before its verdict."""
    me, cases = turn.agent, turn.state.where(Complaint, "accused", accused.id)
    own = [case for case in cases if case.accuser == me.id]
    if not own:
        raise Refusal(f"You have no open complaint against {accused.name}.")
    for case in own:
        turn.state.remove(case)
    text = f"{me.name} dropped the complaint against {accused.name}."
    turn.emit("complaint_dropped", text, seen_by=[accused], target=accused, importance=4)
    shift_trust(turn.world, accused, me, 15, "dropped a complaint against me")
    return f"You dropped your complaint against {accused.name}."


@tool(category="police", gate=AT_STATION, importance=6)
def confess(turn: TownTurn, crime: Crime) -> str:
    """Own up to a crime, for half the penalty."""
    if not offences_of(turn.world, turn.agent, crime):
        raise Refusal(f"You have no recent, unpunished {crime} to confess.")
    if case := turn.state.get(Complaint, f"{turn.agent.id}:{crime}"):
        turn.state.remove(case)
    convict(turn.world, turn.agent, crime, confessed=True)
    turn.ended = peek_standing(turn.world, turn.agent).jailed_until > turn.world.now
    return f"You confessed to {crime}."


@tool(category="police", gate=AT_STATION, importance=4)
def pay_bail(turn: TownTurn, prisoner: AnyCitizen) -> str:
    """Pay to free someone from jail."""
    world, me, bail = turn.world, turn.agent, turn.rules.police.bail
    if peek_standing(world, prisoner).jailed_until <= world.now:
        raise Refusal(f"{prisoner.name} is not in jail.")
    turn.ledger.transfer(me, turn.ledger.treasury, bail, "bail")
    standing_of(world, prisoner).jailed_until = prisoner.wake_at = prisoner.busy_until = world.now
    text = f"{me.name} paid {prisoner.name}'s bail."
    turn.emit("bail", text, seen_by=[prisoner, *turn.present], target=prisoner, importance=6)
    shift_trust(world, prisoner, me, 30, "paid my bail")
    return f"You paid {credits(bail)}, and {prisoner.name} is free."


@tool(category="police", gate=AT_STATION, importance=2)
def read_police_log(turn: TownTurn) -> str:
    """See the open cases and the latest verdicts."""
    names, ward = turn.world.agents, turn.agent.ward
    cases = [
        f"{names[case.accuser].name} accuses {names[case.accused].name} of {case.crime}"
        for case in turn.state.where(Complaint, "ward", ward)[:8]
    ]
    log = turn.state.get(PoliceLog, str(ward))
    verdicts = " ".join(log.verdicts) if log else "none."
    return f"Open: {'; '.join(cases) or 'none'}. Verdicts: {verdicts}"


def _require_nerve(turn: TownTurn) -> None:
    until = peek_standing(turn.world, turn.agent).afraid_until
    if until > turn.world.now:
        raise Refusal(f"You are too frightened to speak, until {turn.world.clock.label(until)}.")
