"""The rules that run in each tick, before and after the citizens' turns."""

from longtown.governance.count import count_votes
from longtown.memory.minds import Minds
from longtown.scenarios.town.crime.court import hold_court
from longtown.scenarios.town.economy.bank import collect_loans, settle_estate
from longtown.scenarios.town.economy.contest import judge_contests, note_deed
from longtown.scenarios.town.economy.food import regrow, spoil
from longtown.scenarios.town.economy.labour import finish_shifts
from longtown.scenarios.town.economy.trade import lapse_offers
from longtown.scenarios.town.entities import Expiring, Invitation, TownWorld
from longtown.scenarios.town.feeds import Story, take_in_feeds
from longtown.scenarios.town.needs import wear_down
from longtown.scenarios.town.population import take_census
from longtown.scenarios.town.tools.blogs import Blog, Notice
from longtown.scenarios.town.tools.gatherings import Gathering, Stub, hold_gatherings
from longtown.scenarios.town.tools.land import Crop
from longtown.scenarios.town.tools.newspaper import note_story, print_edition
from longtown.scenarios.town.tools.plans import ring_reminders
from longtown.scenarios.town.travel import finish_journeys
from longtown.world.clock import HOUR
from longtown.world.inputs import Steps

EXPIRING: tuple[type[Expiring], ...] = (Invitation, Story, Gathering, Stub, Blog, Notice, Crop)


def open_tick(world: TownWorld) -> Steps[None]:
    yield from take_in_feeds(world)
    finish_journeys(world)
    regrow(world)
    finish_shifts(world)
    wear_down(world)
    hold_gatherings(world)
    ring_reminders(world)
    if world.now % HOUR < world.clock.tick_minutes:
        _remove_expired(world)
    yield from world.attached(Minds).embed_new()


def close_tick(world: TownWorld) -> None:
    day_ends = world.tick % world.clock.ticks_per_day == 0
    count_votes(world)
    hold_court(world)
    collect_loans(world)
    lapse_offers(world)
    if day_ends:
        judge_contests(world)
        spoil(world)
    for event in list(world.events):
        note_deed(world, event)
        note_story(world, event)
        if event.kind in ("death", "birth", "revival") and event.target:
            citizen = world.agents[event.target]
            take_census(world, citizen.ward, citizen)
            if not citizen.alive:
                settle_estate(world, citizen)
    if day_ends:
        print_edition(world)


def _remove_expired(world: TownWorld) -> None:
    now, state = world.now, world.state
    for kind in EXPIRING:
        for entity in list(state.all(kind).values()):
            if entity.expires <= now:
                state.remove(entity)
