"""Gifts, and trades that both sides agree to."""

from dataclasses import dataclass
from typing import Annotated, Literal

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.economy.accounts import (
    Amount,
    Goods,
    account_of,
    pack,
    require_room,
    unpack,
)
from longtown.scenarios.town.economy.food import meals
from longtown.scenarios.town.economy.ledger import credits
from longtown.scenarios.town.entities import Citizen, TownWorld
from longtown.scenarios.town.turn import AnyCitizen, NearbyCitizen, TownTurn
from longtown.world.arguments import Between
from longtown.world.clock import HOUR
from longtown.world.state import Entity
from longtown.world.tools import Gate, Tier, tool
from longtown.world.turn import Refusal


@dataclass(eq=False)
class Offer(Entity):
    """`id` is the citizen who may accept it, and who has at most one offer at a time."""

    table = "offer"
    maker: str
    maker_sells: bool
    goods: str
    count: int
    price: int
    lapses_at: int

    @property
    def terms(self) -> str:
        goods = self.goods.removesuffix("s") if self.count == 1 else self.goods
        return f"{self.count} {goods} for {credits(self.price)}"

    def describe(self, world: TownWorld) -> str:
        deal = "sell you" if self.maker_sells else "buy from you"
        return f"{world.agents[self.maker].name} offers to {deal} {self.terms}."


OFFERED = Gate("with a trade on offer", lambda turn: turn.agent.id in turn.state.all(Offer))


@tool(category="money", importance=3)
def give(turn: TownTurn, to: NearbyCitizen, amount: Amount, goods: Goods = "credits") -> str:
    """Give credits or packed meals to someone here."""
    world, me = turn.world, turn.agent
    if goods == "meals":
        unpack(world, me, amount)
        pack(world, to, amount)
    else:
        turn.ledger.transfer(me, to, amount, "gift")
    gift = meals(amount) if goods == "meals" else credits(amount)
    text = f"{me.name} gave {to.name} {gift}."
    turn.emit(
        "gift", text, seen_by=turn.present, target=to, importance=4, amount=amount, goods=goods
    )
    shift_trust(world, to, me, min(4 + 2 * amount, 20), f"gave me {gift}")
    return f"You gave {to.name} {gift}."


@tool(category="trade", tier=Tier.SKILL, importance=2)
def offer_trade(
    turn: TownTurn,
    to: AnyCitizen,
    action: Literal["sell", "buy"],
    goods: Literal["meals", "wares"],
    price: Annotated[int, Between(0, 1_000_000), "credits in all"],
    count: Amount = 1,
) -> str:
    """Offer to sell goods to someone, or to buy theirs."""
    world, sells = turn.world, action == "sell"
    if turn.state.get(Offer, to.id):
        raise Refusal(f"{to.name} is weighing another offer. Try later.")
    held = getattr(account_of(world, turn.agent), goods) if sells else turn.agent.credits
    if held < (count if sells else price):
        raise Refusal(f"You have only {held} {goods if sells else 'credits'}.")
    lapses_at = world.now + turn.rules.money.offer_hours * HOUR
    offer = turn.state.add(Offer(to.id, turn.agent.id, sells, goods, count, price, lapses_at))
    turn.emit("offer", offer.describe(world), alerts=[to], target=to)
    return f"You offered to {action} {offer.terms}. {to.name} must accept."


@tool(category="trade", gate=OFFERED, importance=3)
def accept_trade(turn: TownTurn) -> str:
    """Accept the trade that you were offered."""
    world, me = turn.world, turn.agent
    offer, maker = _offer_to(turn)
    seller, buyer = (maker, me) if offer.maker_sells else (me, maker)
    stock, basket = account_of(world, seller), account_of(world, buyer)
    if not maker.alive or getattr(stock, offer.goods) < offer.count or buyer.credits < offer.price:
        raise Refusal("One of you lacks the goods or the credits. You can decline_trade.")
    require_room(world, getattr(basket, offer.goods) + offer.count, offer.goods)
    turn.state.remove(offer)
    turn.ledger.transfer(buyer, seller, offer.price, "trade")
    setattr(stock, offer.goods, getattr(stock, offer.goods) - offer.count)
    setattr(basket, offer.goods, getattr(basket, offer.goods) + offer.count)
    text = f"{seller.name} sold {buyer.name} {offer.terms}."
    turn.emit("trade", text, seen_by=[maker], target=maker, amount=offer.price, goods=offer.goods)
    shift_trust(world, maker, me, 4, "traded with me")
    shift_trust(world, me, maker, 4, "traded with me")
    return text


@tool(category="trade", gate=OFFERED)
def decline_trade(turn: TownTurn) -> str:
    """Turn down the trade that you were offered."""
    offer, maker = _offer_to(turn)
    turn.state.remove(offer)
    text = f"{turn.agent.name} turned down {maker.name}'s offer."
    turn.emit("offer_declined", text, seen_by=[maker], target=maker, importance=2)
    return f"You turned down {maker.name}'s offer."


def lapse_offers(world: TownWorld) -> None:
    for offer in [o for o in world.state.all(Offer).values() if o.lapses_at <= world.now]:
        world.state.remove(offer)


def _offer_to(turn: TownTurn) -> tuple[Offer, Citizen]:
    offer = turn.state.all(Offer)[turn.agent.id]
    return offer, turn.world.agents[offer.maker]
