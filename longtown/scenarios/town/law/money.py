"""Laws that move credits. They reach deposits as well as purses."""

from longtown.governance.effects import Plan, effect, required, whole_value
from longtown.governance.records import Motion
from longtown.scenarios.town.content import EVERYONE
from longtown.scenarios.town.economy.accounts import account_of, peek_account
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.law.people import living_citizen
from longtown.scenarios.town.population import neighbours
from longtown.world.names import fold
from longtown.world.turn import Refusal

_MOST = 1_000_000


@effect()
def tax(world: TownWorld, motion: Motion) -> Plan:
    """value=percent of everyone's credits, once"""
    percent, ledger = whole_value(motion, 1, 100), world.attached(Ledger)

    def enact() -> list[Motion]:
        refunds = []
        for citizen in world.living:
            due = (citizen.credits + citizen.deposit) * percent // 100
            if paid := ledger.seize(citizen, ledger.treasury, due, "tax"):
                refunds.append(Motion("refund", citizen.id, str(paid)))
        return refunds

    return Plan(f"tax everyone {percent}% of their credits", enact)


@effect()
def grant(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen or everyone, value=credits from the treasury"""
    everyone = fold(required(motion.target, "target")) in EVERYONE
    citizens = world.living if everyone else [living_citizen(world, motion)]
    amount, ledger = whole_value(motion, 1, _MOST), world.attached(Ledger)
    ledger.require_budget(amount * len(citizens))

    def enact() -> list[Motion]:
        for citizen in citizens:
            ledger.pay_from_budget(citizen, amount, "grant")
        return [Motion("reclaim", citizen.id, str(amount)) for citizen in citizens]

    name, id = ("everyone", "everyone") if everyone else (citizens[0].name, citizens[0].id)
    return Plan(f"grant {name} {credits(amount)} from the treasury", enact, id)


@effect()
def fine(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=credits"""
    citizen, ledger = living_citizen(world, motion), world.attached(Ledger)
    amount = whole_value(motion, 1, world.rules.money.fine_limit)
    if peek_account(world, citizen).fined_day == world.day:
        raise Refusal(f"A law has already fined {citizen.name} today.")

    def enact() -> list[Motion]:
        account_of(world, citizen).fined_day = world.day
        paid = ledger.seize(citizen, ledger.treasury, amount, "fine")
        if paid < amount:
            text = f"{citizen.name} could pay only {paid} of the fine of {amount}."
            world.emit("fine", text, seen_by=neighbours(world, citizen.ward), target=citizen)
        return [Motion("refund", citizen.id, str(paid))]

    return Plan(f"fine {citizen.name} {credits(amount)}, from purse or deposit", enact, citizen.id)


@effect(proposable=False)
def reclaim(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=credits that it was granted"""
    citizen, ledger = living_citizen(world, motion), world.attached(Ledger)

    def enact() -> list[Motion]:
        ledger.seize(citizen, ledger.treasury, int(motion.value), "grant")
        return []

    return Plan(f"take back {citizen.name}'s grant", enact)


@effect(proposable=False)
def refund(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=credits, as far as the treasury still has them"""
    citizen, ledger = living_citizen(world, motion), world.attached(Ledger)
    amount = min(int(motion.value), ledger.treasury.credits)

    def enact() -> list[Motion]:
        ledger.transfer(ledger.treasury, citizen, amount, "refund")
        return []

    return Plan(f"refund {citizen.name} {credits(amount)}", enact)
