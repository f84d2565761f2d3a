"""Money, crime and law as the town's scenario takes them: tools, effects and per-tick rules."""

import tomllib
from collections.abc import Iterable

from longtown.governance import constitution, statutes
from longtown.governance.count import count_votes
from longtown.governance.effects import effects_in
from longtown.scenarios.town import newspaper
from longtown.scenarios.town.census import take_census
from longtown.scenarios.town.content import packaged_text
from longtown.scenarios.town.crime import offences, police
from longtown.scenarios.town.crime.court import hold_court
from longtown.scenarios.town.economy import bank, earning, enterprise, trade, treasury
from longtown.scenarios.town.economy.estates import settle_estate
from longtown.scenarios.town.entities import TownWorld
from longtown.scenarios.town.law import fiscal, hall, offices, people, works
from longtown.scenarios.town.ledger import Ledger
from longtown.world.tools import tools_in

SOCIETY_TOOLS = tools_in(
    earning, trade, hall, newspaper, treasury, bank, enterprise, offences, police, offices
)
EFFECTS = effects_in(constitution, statutes, fiscal, people, works)


def found_society(world: TownWorld, articles: Iterable[str] | None) -> None:
    if articles is None:
        articles = tomllib.loads(packaged_text("constitution.toml"))["articles"]
    constitution.found_constitution(world, articles)
    ledger, endowment = world.attached(Ledger), world.rules.money.starting_treasury
    ledger.mint(ledger.treasury, endowment * len(world.agents), "endowment")
    newspaper.open_newsdesk(world)
    for ward in sorted({citizen.ward for citizen in world.living}):
        take_census(world, ward)


def close_business(world: TownWorld) -> None:
    """The rules that end each tick."""
    day_ends = world.tick % world.clock.ticks_per_day == 0
    count_votes(world)
    hold_court(world)
    bank.collect_loans(world)
    trade.lapse_offers(world)
    if day_ends:
        enterprise.judge_contests(world)
    for event in list(world.events):
        enterprise.note_deed(world, event)
        newspaper.take_down(world, event)
        if event.kind in ("death", "birth", "revival") and event.target:
            citizen = world.agents[event.target]
            take_census(world, citizen.ward, citizen)
            if not citizen.alive:
                settle_estate(world, citizen)
    if day_ends:
        newspaper.print_edition(world)
