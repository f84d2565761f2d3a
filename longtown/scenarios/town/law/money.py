"""Laws that move credits. They reach deposits as well as purses."""

from longtown.governance.effects import Plan, effect, required, whole_value
from longtown.governance.records import Motion
from longtown.scenarios.town.content import EVERYONE
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.law.people import living_citizen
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
    if amount * len(citizens) > ledger.treasury.credits:
        cost = credits(amount * len(citizens))
        raise Refusal(f"That takes {cost}, and the treasury has {ledger.treasury.credits}.")

    def enact() -> list[Motion]:
        for citizen in citizens:
            ledger.transfer(ledger.treasury, citizen, amount, "grant")
        return [Motion("fine", citizen.id, str(amount)) for citizen in citizens]

    name, id = ("everyone", "everyone") if everyone else (citizens[0].name, citizens[0].id)
    return Plan(f"grant {name} {credits(amount)} from the treasury", enact, id)


@effect()
def fine(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=credits"""
    citizen, amount = living_citizen(world, motion), whole_value(motion, 1, _MOST)
    ledger = world.attached(Ledger)

    def enact() -> list[Motion]:
        paid = ledger.seize(citizen, ledger.treasury, amount, "fine")
        return [Motion("refund", citizen.id, str(paid))]

    return Plan(f"fine {citizen.name} {credits(amount)}", enact, citizen.id)


@effect(proposable=False)
def refund(world: TownWorld, motion: Motion) -> Plan:
    """target=citizen, value=credits, as far as the treasury still has them"""
    citizen, ledger = living_citizen(world, motion), world.attached(Ledger)
    amount = min(int(motion.value), ledger.treasury.credits)

    def enact() -> list[Motion]:
        ledger.transfer(ledger.treasury, citizen, amount, "refund")
        return []

    return Plan(f"refund {citizen.name} {credits(amount)}", enact)
