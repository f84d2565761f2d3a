"""Verdicts. The police never convict the innocent, but they do not always prove guilt."""

from longtown.memory.bonds import shift_trust
from longtown.scenarios.town.crime.records import Complaint, Offence, PoliceLog, standing_of
from longtown.scenarios.town.economy.accounts import pack, peek_account, room_for_meals, unpack
from longtown.scenarios.town.economy.food import meals
from longtown.scenarios.town.economy.ledger import Ledger, credits
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.places import Atlas
from longtown.scenarios.town.population import neighbours
from longtown.world.clock import HOUR

_VIOLENT = ("assault", "arson")
_VERDICTS_KEPT = 5


def offences_of(world: TownWorld, culprit: Citizen, crime: str) -> list[Offence]:
    return [o for o in world.state.where(Offence, "culprit", culprit.id) if o.crime == crime]


def hold_court(world: TownWorld) -> None:
    """A rule for each tick: decide the cases that are due, and forget crimes that are too old."""
    state = world.state
    for case in [case for case in state.all(Complaint).values() if case.verdict_at <= world.now]:
        state.remove(case)
        if world.agents[case.accused].alive:
            _decide(world, case)
    too_old = world.now - world.rules.police.limitation_hours * HOUR
    offences = state.all(Offence)
    while offences and (oldest := next(iter(offences.values()))).at <= too_old:
        state.remove(oldest)


def convict(world: TownWorld, culprit: Citizen, crime: str, confessed: bool = False) -> str:
    """Punish all of the culprit's open offences of one kind at once; returns the verdict."""
    ledger, police, leniency = world.attached(Ledger), world.rules.police, 2 if confessed else 1
    returned = food = unpaid = 0
    victims: dict[str, None] = {}
    for offence in offences_of(world, culprit, crime):
        world.state.remove(offence)
        victim = world.agents.get(offence.victim or "")
        if victim and victim.alive:
            owed, victims[victim.name] = offence.amount, None
            if offence.goods == "meals":
                count = min(owed, peek_account(world, culprit).meals, room_for_meals(world, victim))
                unpack(world, culprit, count)
                pack(world, victim, count)
                food += count
                owed = (owed - count) * max(world.rules.needs.recharge_cost, 1)
            paid = ledger.seize(culprit, victim, owed, "restitution")
            returned, unpaid = returned + paid, unpaid + owed - paid
            if confessed:
                shift_trust(world, victim, culprit, 15, f"confessed to {crime}")
    fine = ledger.seize(culprit, ledger.treasury, police.fine // leniency, "fine")
    hours = police.jail_hours // leniency if crime in _VIOLENT or unpaid else 0
    standing_of(world, culprit).convictions += 1
    penalties = [
        f"returns {credits(returned)}" if returned else "",
        f"returns {meals(food)}" if food else "",
        f"pays a fine of {fine}" if fine else "",
        f"is jailed for {hours} hours" if hours else "",
    ]
    finding = "confessed to" if confessed else "was found guilty of"
    sentence = " and ".join(filter(None, penalties)) or "pays nothing"
    against = f" against {', '.join(victims)}" if victims else ""
    verdict = f"{culprit.name} {finding} {crime}{against}, and {sentence}."
    _publish(world, culprit, crime, verdict, upheld=True)
    if hours:
        jail(world, culprit, hours * HOUR)
    return verdict


def jail(world: TownWorld, prisoner: Citizen, minutes: int) -> None:
    """Hold someone at the police station, or at home if none is open."""
    standing, home = standing_of(world, prisoner), world.state.all(Place)[prisoner.home]
    release = standing.jailed_until = max(standing.jailed_until, world.now + minutes)
    prisoner.place = (world.attached(Atlas).nearest_open(home, "police") or home).id
    prisoner.heading = prisoner.following = prisoner.wake_on = ""
    prisoner.wake_at = prisoner.busy_until = release


def _decide(world: TownWorld, case: Complaint) -> None:
    accused, police = world.agents[case.accused], world.rules.police
    offences = offences_of(world, accused, case.crime)
    saw_it = {witness for offence in offences for witness in offence.witnesses}
    proof = police.proof_percent + police.witness_percent * len(saw_it.intersection(case.testified))
    if offences and world.luck("verdict", case.id).chance(proof):
        convict(world, accused, case.crime)
    else:
        verdict = f"The case against {accused.name} for {case.crime} was dismissed as unproved."
        _publish(world, accused, case.crime, verdict, upheld=False)


def _publish(world: TownWorld, accused: Citizen, crime: str, verdict: str, upheld: bool) -> None:
    id = str(accused.ward)
    log = world.state.get(PoliceLog, id) or world.state.add(PoliceLog(id))
    log.verdicts = (*log.verdicts, f"Day {world.day}: {verdict}")[-_VERDICTS_KEPT:]
    world.emit(
        "verdict" if upheld else "acquittal",
        verdict,
        seen_by=neighbours(world, accused.ward),
        target=accused,
        importance=6 if upheld else 4,
        crime=crime,
        upheld=upheld,
    )
