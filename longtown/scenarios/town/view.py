"""What a citizen perceives of its situation.

Views are stored as JSON, which is written twice as fast from a dataclass without slots.
"""

from dataclasses import dataclass
from functools import lru_cache, partial

from longtown.governance.proposals import ballot_of
from longtown.governance.records import OPEN, Ban, Proposal
from longtown.scenarios.town.crime.records import peek_standing
from longtown.scenarios.town.economy.accounts import Loan, peek_account, peek_tally
from longtown.scenarios.town.economy.contest import pitches_in
from longtown.scenarios.town.economy.food import MEAL, commons_of, daily_growth, store_of
from longtown.scenarios.town.economy.labour import crew_at, landed_percent, open_crews, taken_from
from longtown.scenarios.town.economy.trade import Offer
from longtown.scenarios.town.entities import Invitation, Place
from longtown.scenarios.town.needs import shift_minutes
from longtown.scenarios.town.places import is_night, weather_in, why_closed
from longtown.scenarios.town.population import Census
from longtown.scenarios.town.tools.gatherings import gathering_here
from longtown.scenarios.town.tools.plans import Todos
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR
from longtown.world.text import one_line

_APPEALS_SHOWN = 3
_NAMED = 20
_INVITATIONS = 3
_to_tenths = lru_cache(maxsize=4096)(partial(round, ndigits=1))  # Rounding to decimals is slow.
_LOW_ENERGY = 8


@dataclass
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


@dataclass
class Food:
    """The state of the ward's food, which everyone knows, and what is left of one's own limits."""

    commons_percent: int
    commons_meals: int
    regrowth: int  # Meals a day.
    crew_haul: float  # The meals that a shift would bring in now, in a full crew,
    lone_haul: float  # and alone.
    store: int
    crew: list[str]  # Those here whose crew one can still join.
    crews: list[str]  # All such crews in the ward: where, who and until when.
    quota: int  # The briefing states it.
    shifts_left: int
    labour_hours_left: int
    shift_hours: int
    ration_left: int
    grant_due: bool  # It has not had today's.

    def describe(self) -> str:
        ration = f" Your ration has {self.ration_left} left today." if self.ration_left < 4 else ""
        crews = f" Crews that can still be joined: {'; '.join(self.crews)}." if self.crews else ""
        return (
            f"The commons is {self.commons_percent}% full: {self.commons_meals} meals, regrowing "
            f"{self.regrowth} a day. A shift brings in {self.crew_haul} in a full crew, "
            f"{self.lone_haul} alone. Left to you today: {self.labour_hours_left}h of labour and "
            f"{self.shifts_left} shifts, each {self.shift_hours}h at your knowledge.{crews} "
            f"Meals in the store: {self.store}.{ration}"
        )


@dataclass
class Affairs:
    """Its money, its troubles and the laws under vote."""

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
    treasury: int
    wards: int  # They share the treasury.
    food: Food

    def describe(self) -> list[str]:
        held = {"In the bank": self.deposit, "Owed": self.debt}
        held |= {"Packed meals": self.meals, "Wares": self.wares}
        shared = f", for {self.wards} wards" if self.wards > 1 else ""
        appealable = (f"{law.id} ({one_line(law.summary, 80)})" for law in self.appealable)
        lines = [
            " ".join(f"{what}: {count}." for what, count in held.items() if count),
            self.offer,
            f"You are too hurt for labour for {self.hurt_hours}h." if self.hurt_hours else "",
            f"You are in jail for {self.jailed_hours}h." if self.jailed_hours else "",
            "You are too frightened to go to the police." if self.afraid else "",
            f"{self.food.describe()} Treasury: {self.treasury}{shared}.",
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


@dataclass
class TownView:
    time: str
    hour: int
    night: bool
    sky: str
    temperature: int
    place: str | None  # An id; None on the road.
    place_name: str  # On the road, where it leads.
    closed: str  # Why this place's tools do not work; empty if they do.
    features: tuple[str, ...]
    at_home: bool
    present: list[str]  # Ids, which are the names given at birth.
    looks: dict[str, str]  # For those present who are asleep, renamed or in a mood.
    credits: int
    energy_hours: int  # Below zero: the hours spent at zero.
    hours_to_live: int
    knowledge_hours: int
    influence_hours: int
    busy: bool
    following: str
    skills: tuple[str, ...]
    todos: tuple[str, ...]
    invitations: list[str]
    gathering: str  # The title of the event under way here.
    affairs: Affairs
    answering: bool = False  # It has the floor outside its own turn.

    def describe(self) -> str:
        lines = [
            f"It is {self.time}, {'night' if self.night else 'daylight'}, {self.sky}, "
            f"{self.temperature}°C.",
            self._surroundings(),
            f"Credits: {self.credits}. Energy: {self._energy()}. Knowledge: "
            f"{max(self.knowledge_hours, 0)}h. Influence: {max(self.influence_hours, 0)}h.",
        ]
        if self.busy:
            lines.append("You are in the middle of something, and can only talk or wait.")
        if self.answering:
            lines.append("You may answer or act now. If you have nothing to add, make no call.")
        if self.gathering:
            lines.append(f"Event under way here: {self.gathering}.")
        if self.following:
            lines.append(f"You are following {self.following}.")
        if self.todos:
            lines.append("To do: " + " ".join(f"({n}) {t}" for n, t in enumerate(self.todos, 1)))
        return "\n".join(lines + self.invitations + self.affairs.describe())

    def _surroundings(self) -> str:
        if self.place is None:
            return f"You are on the road to {self.place_name}."
        where = "home" if self.at_home else self.place_name
        closed = f", which is {self.closed}" if self.closed else ""
        names = [f"{id} ({self.looks[id]})" if id in self.looks else id for id in self.present]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        return (
            f"You are at {where}{closed}. With you: {', '.join(names[:_NAMED]) or 'nobody'}{more}."
        )

    def _energy(self) -> str:
        if self.energy_hours <= 0:
            return f"ZERO, and you die in {self.hours_to_live}h unless you eat"
        return f"{self.energy_hours}h" + (" (low)" if self.energy_hours <= _LOW_ENERGY else "")


def view_of(turn: TownTurn) -> TownView:
    world, state, me, features = turn.world, turn.state, turn.agent, turn.features
    now, place, weather = world.now, turn.whereabouts, weather_in(world)
    present, looks = [], {}
    for other in turn.present:
        present.append(other.id)
        look = "asleep" if other.asleep_until > now else other.mood
        if other.name != other.id:
            look = f"now called {other.name}, {look}".rstrip(", ")
        if look:
            looks[other.id] = look
    todos, gathering = state.get(Todos, me.id), gathering_here(turn)
    invitations = state.where(Invitation, "guest", me.id)[:_INVITATIONS]
    energy_hours = -((now - me.energy_until) // HOUR)
    # In the order of the fields: Python passes this many keywords slowly.
    return TownView(
        world.clock.label(now),
        world.hour,
        is_night(world),
        weather.sky,
        weather.temperature,
        me.place,
        place.name,
        "" if features else why_closed(world, place),
        features,
        me.place == me.home,
        present,
        looks,
        me.credits,
        energy_hours,
        energy_hours + world.rules.needs.death_hours,
        -((now - me.knowledge_until) // HOUR),
        -((now - me.influence_until) // HOUR),
        me.busy_until > now,
        me.following,
        me.skills,
        todos.items if todos else (),
        [each.text for each in invitations if each.expires > now] if invitations else [],
        gathering.title if gathering else "",
        _affairs_of(turn, place),
        turn.reaction,
    )


def _affairs_of(turn: TownTurn, place: Place) -> Affairs:
    world, state, me, now = turn.world, turn.state, turn.agent, turn.world.now
    account, standing = peek_account(world, me), peek_standing(world, me)
    loan, offer = state.get(Loan, me.id), state.get(Offer, me.id)
    docket, appealable, report_owed = [], [], ""
    for proposal in state.all(Proposal).values():
        if proposal.status == OPEN:
            docket.append(_bill(turn, proposal, proposal.closes_at))
        elif proposal.appeal_until > now:
            appealable.append(_bill(turn, proposal, proposal.appeal_until))
        if proposal.report_due and proposal.proposer == me.id:
            report_owed = proposal.id
    entrants, may_back = [], True
    for pitch in pitches_in(world, me.ward):
        entrants.append(pitch.id)
        may_back = may_back and me.id not in pitch.voters
    wards, rules = state.all(Census), world.rules
    census = wards[str(me.ward)]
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
        appealable[-_APPEALS_SHOWN:],
        report_owed,
        entrants,
        may_back,
        tuple(state.all(Ban)),
        census.living,
        census.departed,
        rules.needs.recharge_cost,
        rules.money.wage,
        turn.ledger.treasury.credits,
        len(wards),
        _food_of(turn, place, standing.injured_until <= now, account.relief_day != world.day),
    )


def _food_of(turn: TownTurn, place: Place, rested: bool, grant_due: bool) -> Food:
    world, me, rules = turn.world, turn.agent, turn.world.rules
    commons, tally, land = commons_of(world, place.ward), peek_tally(world, me), rules.land
    haul, shift = taken_from(commons, land.shift_meals * MEAL) / MEAL, shift_minutes(turn)
    is_free = me.busy_until <= world.now
    crew = crew_at(world, place) if is_free and "work" in turn.features else []
    labour_hours, quota = rules.needs.labour_hours, land.quota
    stamina = (labour_hours * HOUR - tally.minutes) // shift
    return Food(
        commons.percent,
        commons.stock // MEAL,
        round(daily_growth(world, commons) / MEAL),
        _to_tenths(haul),
        _to_tenths(haul * landed_percent(world, 1) / 100),
        store_of(world, place.ward).meals,
        [mate.id for mate in crew[:_NAMED]] if crew else [],
        open_crews(world, place.ward) if is_free else [],
        quota,
        max(min(quota - tally.shifts, stamina if tally.minutes else stamina or 1), 0) * rested,
        max(labour_hours - tally.minutes // HOUR, 0),
        shift // HOUR,
        max(rules.money.ration - tally.bought, 0),
        grant_due,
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
