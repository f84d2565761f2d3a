"""The town's own money: donations, and grants to those who cannot afford to eat."""

from longtown.scenarios.town.economy.accounts import Amount, Goods, account_of, unpack
from longtown.scenarios.town.economy.food import meals, store_of
from longtown.scenarios.town.economy.ledger import Flow, TreasuryLine, credits
from longtown.scenarios.town.law.hall import AT_HALL
from longtown.scenarios.town.turn import TownTurn, at
from longtown.world.clock import HOUR
from longtown.world.tools import tool
from longtown.world.turn import Refusal


@tool(category="treasury", gate=AT_HALL, importance=3)
def donate(turn: TownTurn, amount: Amount, goods: Goods = "credits") -> str:
    """Give credits to the treasury, or packed meals to the store."""
    if goods == "meals":
        store = store_of(turn.world, turn.whereabouts.ward)
        unpack(turn.world, turn.agent, amount)
        store.meals += amount
        account_of(turn.world, turn.agent).stored += amount
        text = f"{turn.agent.name} donated {meals(amount)} to the store."
        turn.emit("donation", text, seen_by=turn.present, amount=amount, goods=goods)
        return f"You donated {meals(amount)}. The store holds {store.meals}."
    turn.ledger.transfer(turn.agent, turn.ledger.treasury, amount, "donation")
    text = f"{turn.agent.name} donated {credits(amount)} to the treasury."
    turn.emit("donation", text, seen_by=turn.present, amount=amount)
    return f"You donated {credits(amount)}. The treasury holds {turn.ledger.treasury.credits}."


@tool(category="treasury", gate=AT_HALL, importance=3)
def claim_grant(turn: TownTurn) -> str:
    """Get a small grant from the treasury if you are hungry and cannot afford a meal."""
    me, treasury = turn.agent, turn.ledger.treasury
    account, amount = account_of(turn.world, me), min(turn.rules.money.relief, treasury.credits)
    price = turn.rules.needs.recharge_cost
    if account.meals:
        raise Refusal("Grants are not for those who have a packed meal. Use eat_meal.")
    if me.credits + me.deposit >= price:
        raise Refusal(
            f"You can afford a meal, which costs {price}, from your purse or deposit. "
            "A grant is credits, and puts no food in the store."
        )
    hungry_at = turn.rules.land.meal_hours
    if me.energy_until > turn.world.now + hungry_at * HOUR:
        raise Refusal(f"Grants are for those with {hungry_at}h of energy or less.")
    if account.relief_day == turn.world.day:
        raise Refusal("You have had today's grant.")
    if not amount:
        raise Refusal(
            'The treasury has nothing to grant. For food of your own, go_to "fishing" and fish.'
        )
    account.relief_day = turn.world.day
    turn.ledger.transfer(treasury, me, amount, "grant")
    return f"The treasury granted you {credits(amount)}."


@tool(category="treasury", gate=at("records", "at the records office"), importance=2)
def audit_accounts(turn: TownTurn) -> str:
    """See what the treasury has taken in and paid out, and how many credits there are."""
    lines = turn.state.all(TreasuryLine).values()
    income = ", ".join(f"{line.id} {line.total}" for line in lines if line.total > 0)
    spending = ", ".join(f"{line.id} {-line.total}" for line in lines if line.total < 0)
    total = sum(flow.total for flow in turn.state.all(Flow).values())
    return (
        f"The treasury holds {turn.ledger.treasury.credits} of the town's {credits(total)}. "
        f"Taken in: {income or 'nothing'}. Paid out: {spending or 'nothing'}."
    )
