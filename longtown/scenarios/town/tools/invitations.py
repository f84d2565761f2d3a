"""Invitations: to a home, to an event, or to take in someone's memories."""

from longtown.scenarios.town.entities import Citizen, Invitation
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR
from longtown.world.tools import Gate
from longtown.world.turn import Refusal


def send_invitation(
    turn: TownTurn, guest: Citizen, kind: str, subject: str, text: str, expires: int | None = None
) -> Invitation:
    withdraw_invitation(turn, guest.id, kind, subject)
    expires = expires or turn.world.now + turn.rules.keeping.invitation_hours * HOUR
    id = f"{guest.id}:{kind}:{subject}"
    return turn.state.add(Invitation(id, expires, guest.id, kind, turn.agent.id, subject, text))


def withdraw_invitation(turn: TownTurn, guest: str, kind: str, subject: str) -> bool:
    """Whether there was one."""
    invitation = turn.state.get(Invitation, f"{guest}:{kind}:{subject}")
    if invitation:
        turn.state.remove(invitation)
    return invitation is not None


def _held(turn: TownTurn) -> list[Invitation]:
    """Those that have not lapsed."""
    mine = turn.state.where(Invitation, "guest", turn.agent.id)
    return [each for each in mine if each.expires > turn.world.now] if mine else []


def _kinds_held(turn: TownTurn) -> tuple[str, ...]:
    held = _held(turn)
    return tuple({each.kind: None for each in held}) if held else ()


def invited_to(kind: str, needs: str) -> Gate:
    return Gate(needs, lambda turn: kind in _kinds_held(turn), _kinds_held)


def choose_invitation(turn: TownTurn, kind: str, host: Citizen | None) -> Invitation:
    """Take the host's invitation off the table; with no host named, the first."""
    held = [each for each in _held(turn) if each.kind == kind]
    chosen = next((each for each in held if host is None or each.host == host.id), None)
    if chosen is None:
        raise Refusal(f"You have none from them, only from {', '.join(e.host for e in held)}.")
    turn.state.remove(chosen)
    return chosen
