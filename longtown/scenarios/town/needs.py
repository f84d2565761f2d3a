"""Energy, knowledge and influence: restoring them, and what follows when they run out."""

from typing import Literal

from longtown.governance.records import Ban
from longtown.scenarios.town.crime.records import peek_standing
from longtown.scenarios.town.economy.accounts import account_of, peek_account
from longtown.scenarios.town.economy.food import eat, store_of
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.places import is_harsh
from longtown.scenarios.town.population import announce_death, depart
from longtown.scenarios.town.turn import TownTurn
from longtown.world.clock import HOUR
from longtown.world.toolbox import Toolbox
from longtown.world.turn import Refusal

Need = Literal["energy", "knowledge", "influence"]
_REMEDIES = {
    "energy": 'go_to "food" and recharge',
    "knowledge": 'go_to "study" and study',
    "influence": "say something to people who are with you",
}
_HUNGER_RETURNS = 8 * HOUR  # How often it wakes one who is at zero.


def replenish(world: TownWorld, citizen: Citizen, need: Need, hours: int | None = None) -> None:
    """Add hours to a need, up to its full span. None fills it."""
    full = world.now + getattr(world.rules.needs, f"{need}_hours") * HOUR
    until = getattr(citizen, f"{need}_until")
    raised = full if hours is None else min(full, max(until, world.now) + hours * HOUR)
    if raised > until and hours != 0:
        setattr(citizen, f"{need}_until", raised)


def was_heard(turn: TownTurn, speaker: Citizen | None = None) -> None:
    replenish(turn.world, speaker or turn.agent, "influence", turn.rules.needs.heard_hours)


def has_read(turn: TownTurn) -> None:
    replenish(turn.world, turn.agent, "knowledge", turn.rules.needs.reading_hours)


def require(turn: TownTurn, need: Need) -> None:
    if getattr(turn.agent, f"{need}_until") <= turn.world.now:
        raise Refusal(f"Your {need} is at zero. First {_REMEDIES[need]}.")


def shift_minutes(turn: TownTurn) -> int:
    """How long this citizen takes over a shift of work."""
    rules, unskilled = turn.rules, turn.agent.knowledge_until <= turn.world.now
    return (
        rules.money.shift_hours
        * HOUR
        * (rules.needs.unskilled_percent if unskilled else 100)
        // 100
    )


def wear_down(world: TownWorld) -> None:
    """Each tick: harsh weather drains those outdoors, and hunger warns and then kills."""
    now, places = world.now, world.state.all(Place)
    exposure = world.clock.tick_minutes * world.rules.weather.exposure_percent // 100
    drain = exposure if is_harsh(world) else 0
    last_gasp = now - world.rules.needs.death_hours * HOUR
    hungry = now + world.rules.needs.hunger_hours * HOUR
    for citizen in world.living:
        if citizen.energy_until <= now:
            _feed_in_jail(world, citizen)
        if citizen.energy_until <= last_gasp:
            place = citizen.place
            depart(world, citizen)
            text = f"{citizen.name} died of hunger."
            announce_death(world, citizen, text, place, "exhaustion")
            continue
        if drain and citizen.energy_until > now:
            sheltered = citizen.place and places[citizen.place].indoor
            if not sheltered:
                citizen.energy_until = max(now, citizen.energy_until - drain)
        if citizen.hunger or citizen.energy_until <= hungry:
            _feel_hunger(world, citizen, hungry)


def _feed_in_jail(world: TownWorld, citizen: Citizen) -> None:
    """A prisoner is brought a meal if the store has one, and pays for it if able."""
    store, ledger = store_of(world, citizen.ward), world.attached(Ledger)
    if store.meals and peek_standing(world, citizen).jailed_until > world.now:
        store.meals -= 1
        account_of(world, citizen).bought += 1
        ledger.seize(citizen, ledger.treasury, world.rules.needs.recharge_cost, "recharge")
        eat(world, citizen, 1)


def _feel_hunger(world: TownWorld, citizen: Citizen, hungry: int) -> None:
    """Each time that hunger gets worse, it cuts a wait or a sleep short and says what to do."""
    now, until, felt = world.now, citizen.energy_until, citizen.hunger
    stage = 2 + (now - until) // _HUNGER_RETURNS if until <= now else int(until <= hungry)
    if stage != felt:
        citizen.hunger = stage
    if stage <= felt:
        return
    left = -((now - until) // HOUR) + world.rules.needs.death_hours
    text = f"You are {'hungry' if stage == 1 else 'starving'}, and die in {left}h unless you eat."
    text += world.attached(Toolbox).fill_optional(
        _ways_to_eat(world, citizen), world.state.all(Ban)
    )
    # One who is held by a shift or by jail can still eat from its pack, in a reaction.
    can_eat = stage > 1 and citizen.busy_until > now and peek_account(world, citizen).meals > 0
    told, weight = [citizen], min(3 + stage, 7)
    world.emit(
        "hunger", text, seen_by=told, alerts=told * can_eat, target=citizen, importance=weight
    )
    citizen.rouse(now)
    citizen.wake_at = min(citizen.wake_at, max(now, citizen.busy_until))


def _ways_to_eat(world: TownWorld, citizen: Citizen) -> str:
    fish = '[[go_to fish eat_meal: For food of your own: go_to "fishing", fish, then eat_meal.]]'
    if peek_account(world, citizen).meals:
        return "[[eat_meal: You have a packed meal: use eat_meal.]]"
    if not store_of(world, citizen.ward).meals:
        return f" The store is empty.{fish}"
    if citizen.credits >= world.rules.needs.recharge_cost:
        return '[[go_to recharge: Now: go_to "food", then recharge.]]'
    return (
        " You cannot pay for a meal."
        + ("[[withdraw: You can withdraw your savings at the Bank.]]" if citizen.deposit else "")
        + '[[go_to work recharge: For credits: go_to "work", work, then recharge.]]'
        + fish
        + ("" if citizen.deposit else "[[claim_grant: Or claim_grant at the Town Hall.]]")
    )
