"""The powers that come with two roles, which only a law can give."""

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.crime.court import jail
from longtown.scenarios.town.crime.records import Complaint, peek_standing
from longtown.scenarios.town.economy.accounts import Amount, account_of
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.population import neighbours
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn
from longtown.world.tools import Gate, tool
from longtown.world.turn import Refusal

AS_CONSTABLE = Gate("for a constable", lambda turn: turn.agent.role == "constable")
AS_TREASURER = Gate("for a treasurer", lambda turn: turn.agent.role == "treasurer")


@tool(category="police", gate=AS_CONSTABLE, importance=5)
def detain(turn: TownTurn, suspect: NearbyCitizen) -> str:
    """Jail someone who stands accused, until the verdict."""
    world, me = turn.world, turn.agent
    cases = turn.state.where(Complaint, "accused", suspect.id)
    if not cases:
        raise Refusal(f"There is no open complaint against {suspect.name}.")
    if peek_standing(world, suspect).jailed_until > world.now:
        raise Refusal(f"{suspect.name} is already in jail.")
    text = f"Constable {me.name} detained {suspect.name}."
    turn.emit("detention", text, seen_by=turn.present, target=suspect, importance=6)
    shift_trust(world, suspect, me, -20, "detained me")
    jail(world, suspect, max(case.verdict_at for case in cases) - world.now)
    return f"You detained {suspect.name}."


@tool(category="treasury", gate=AS_TREASURER, importance=4)
def disburse(turn: TownTurn, to: AnyCitizen, amount: Amount) -> str:
    """Pay someone from the treasury, once a day."""
    me, limit = turn.agent, turn.rules.money.treasurer_limit
    account = account_of(turn.world, me)
    if account.disbursed_day == turn.world.day:
        raise Refusal("You have made today's payment.")
    if amount > limit:
        raise Refusal(f"A treasurer may pay out at most {credits(limit)}.")
    if to.role == "treasurer":
        raise Refusal("A treasurer may not pay another treasurer.")
    account.disbursed_day = turn.world.day
    turn.ledger.pay_from_budget(to, amount, "grant")
    text = f"Treasurer {me.name} paid {to.name} {credits(amount)} from the treasury."
    told = [to, *neighbours(turn.world, me.ward)]
    turn.emit("disbursement", text, seen_by=told, target=to, importance=5, amount=amount)
    shift_trust(turn.world, to, me, 10, "paid me from the treasury")
    return f"You paid {to.name} {credits(amount)} from the treasury."
