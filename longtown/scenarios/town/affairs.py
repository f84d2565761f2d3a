"""What a citizen perceives of its money, its troubles and the laws under vote."""

from dataclasses import dataclass

from longtown.governance.proposals import ballot_of
from longtown.governance.records import OPEN, Ban, Proposal
from longtown.scenarios.town.census import Census
from longtown.scenarios.town.crime.records import peek_standing
from longtown.scenarios.town.economy.accounts import Loan, peek_account
from longtown.scenarios.town.economy.enterprise import pitches_in
from longtown.scenarios.town.economy.trade import Offer
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR
from longtown.world.text import one_line

_APPEALS_SHOWN = 3


@dataclass(slots=True)
class Bill:
    """An open proposal, or a law that can still be appealed."""

    id: str
    proposer: str
    title: str
    summary: str
    effect: str  # For an appeal, these three are of the law that it would undo.
    target: str
    value: str
    is_appeal: bool
    yes: int
    no: int
    needed: int
    hours_left: int
    voted: bool

    def describe(self) -> str:
        return (
            f'{self.id}. "{self.title}" by {self.proposer}: {one_line(self.summary, 160)}. '
            f"{self.yes} yes, {self.no} no, needs {self.needed}, {self.hours_left}h left. "
            + ("You voted." if self.voted else "You have not voted.")
        )


@dataclass(slots=True)
class Affairs:
    deposit: int
    debt: int
    meals: int
    wares: int
    offer: str
    hurt_hours: int
    jailed_hours: int
    afraid: bool
    docket: list[Bill]
    appealable: list[Bill]
    report_owed: str  # A proposal's number.
    pitches: list[str]  # Their authors.
    may_back: bool
    banned: tuple[str, ...]
    neighbours: int
    departed: tuple[str, ...]  # The latest neighbours to die or be banished.
    meal_price: int  # The briefing states this and the wage.
    wage: int
    treasury: int | None  # Known only at the town hall.

    def describe(self) -> list[str]:
        held = {"In the bank": self.deposit, "Owed": self.debt}
        held |= {"Packed meals": self.meals, "Wares": self.wares}
        appealable = (f"{law.id} ({one_line(law.summary, 80)})" for law in self.appealable)
        lines = [
            " ".join(f"{what}: {count}." for what, count in held.items() if count),
            self.offer,
            f"You are too hurt to work for {self.hurt_hours}h." if self.hurt_hours else "",
            f"You are in jail for {self.jailed_hours}h." if self.jailed_hours else "",
            "You are too frightened to go to the police." if self.afraid else "",
            "" if self.treasury is None else f"Treasury: {self.treasury}.",
            "Proposals open for a vote at the Town Hall:" if self.docket else "",
            *(bill.describe() for bill in self.docket),
            f"Laws open to appeal: {', '.join(appealable)}." if self.appealable else "",
            self.report_owed and f"You owe the Town Hall a report on proposal {self.report_owed}.",
            f"Gone: {', '.join(self.departed)}. {self.neighbours} remain." if self.departed else "",
            f"Banned by law: {', '.join(self.banned)}." if self.banned else "",
        ]
        if self.pitches:
            voted = "" if self.may_back else " You voted."
            lines.append(f"In the pitch contest: {', '.join(self.pitches)}.{voted}")
        return [line for line in lines if line]


def affairs_of(turn: TownTurn) -> Affairs:
    world, state, me, now = turn.world, turn.state, turn.agent, turn.world.now
    account, standing = peek_account(world, me), peek_standing(world, me)
    loan, offer = state.get(Loan, me.id), state.get(Offer, me.id)
    docket, appealable, report_owed = [], [], ""
    for proposal in state.all(Proposal).values():
        if proposal.status == OPEN:
            docket.append(_bill(turn, proposal, proposal.closes_at))
        elif proposal.appeal_until > now:
            appealable.append(proposal)
        if proposal.report_due and proposal.proposer == me.id:
            report_owed = proposal.id
    pitches, census = pitches_in(world, me.ward), state.all(Census)[str(me.ward)]
    return Affairs(
        me.deposit,
        loan.owed if loan else 0,
        account.meals,
        account.wares,
        offer.describe(world) if offer else "",
        _hours(standing.injured_until - now),
        _hours(standing.jailed_until - now),
        standing.afraid_until > now,
        docket,
        [_bill(turn, law, law.appeal_until) for law in appealable[-_APPEALS_SHOWN:]],
        report_owed,
        [pitch.id for pitch in pitches],
        not any(me.id in pitch.voters for pitch in pitches),
        tuple(state.all(Ban)),
        census.living,
        census.departed,
        world.rules.needs.recharge_cost,
        world.rules.money.wage,
        turn.ledger.treasury.credits if "town_hall" in turn.features else None,
    )


def _bill(turn: TownTurn, proposal: Proposal, until: int) -> Bill:
    law = turn.state.all(Proposal)[proposal.appeal_of] if proposal.appeal_of else proposal
    return Bill(
        proposal.id,
        proposal.proposer,
        proposal.title,
        proposal.summary,
        law.effect,
        law.target,
        law.value,
        law is not proposal,
        proposal.yes,
        proposal.no,
        proposal.needed,
        _hours(until - turn.world.now),
        ballot_of(turn.world, proposal, turn.agent) is not None,
    )


def _hours(minutes: int) -> int:
    return -(-minutes // HOUR) if minutes > 0 else 0
