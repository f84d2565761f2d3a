"""The town, as the engine sees it."""

from collections.abc import Mapping

from longtown.engine.scenario import Scenario
from longtown.governance.effects import effects_in
from longtown.memory.minds import Minds
from longtown.scenarios.plugins import found_in, load_plugins
from longtown.scenarios.town.atlas import lay_out_ward
from longtown.scenarios.town.briefing import briefing_from
from longtown.scenarios.town.config import TownConfig
from longtown.scenarios.town.content import NewPlace, standard_cast, standard_places
from longtown.scenarios.town.economy.enterprise import turn_buyers
from longtown.scenarios.town.entities import Citizen, TownWorld, Weather
from longtown.scenarios.town.law.hall import listing_effects, propose
from longtown.scenarios.town.needs import wear_down
from longtown.scenarios.town.outside import take_in_feeds
from longtown.scenarios.town.policies.cast import DEFAULT_CAST, POLICIES
from longtown.scenarios.town.population import found_town, wards_for
from longtown.scenarios.town.shocks import TOWN_SHOCKS
from longtown.scenarios.town.society import EFFECTS, SOCIETY_TOOLS, close_business, found_society
from longtown.scenarios.town.toolbox import ToolLaw, TownToolbox
from longtown.scenarios.town.tools.catalogue import TOOLS
from longtown.scenarios.town.tools.discovery import skills_in
from longtown.scenarios.town.tools.gatherings import hold_gatherings
from longtown.scenarios.town.tools.planning import ring_reminders
from longtown.scenarios.town.travel import finish_journeys
from longtown.scenarios.town.turn import TownTurn
from longtown.scenarios.town.upkeep import sweep
from longtown.scenarios.town.view import TownView, view_of
from longtown.world.feeds.services import Feeds
from longtown.world.inputs import Recordings, Service, Steps
from longtown.world.names import fold
from longtown.world.sandbox import SANDBOX, run_step


class Town(Scenario[TownConfig, TownWorld]):
    name = "town"
    config_type = TownConfig
    agent_type = Citizen
    turn_type = TownTurn
    shock_types = TOWN_SHOCKS
    default_cast = DEFAULT_CAST

    def __init__(self, config: TownConfig) -> None:
        effects = [*EFFECTS, *effects_in(*load_plugins(config.plugins))]
        tools = [listing_effects(effects) if each is propose else each for each in SOCIETY_TOOLS]
        super().__init__(config, TownToolbox([*TOOLS, *tools], effects), POLICIES)
        self._feeds = Feeds(config.feeds, config.clock)

    def prepare(self, recorded: Recordings) -> None:
        self._feeds.load(recorded)

    def services(self) -> Mapping[str, Service]:
        return {**self._feeds.services(), SANDBOX: run_step}

    def populate(self, world: TownWorld) -> None:
        config = self.config
        world.state.add(Weather("now"))
        world.state.add(ToolLaw("town"))
        added = (*found_in(load_plugins(config.plugins), NewPlace), *config.places)
        places = {place.id: place for place in (*standard_places(), *added)}
        for ward in range(1, wards_for(config.agents) + 1):
            lay_out_ward(world, places.values(), ward)
        own = {fold(part.name) for part in config.cast}
        cast = [*config.cast, *(part for part in standard_cast() if fold(part.name) not in own)]
        found_town(world, cast, config.agents)
        found_society(world, config.constitution)

    def briefing(self, world: TownWorld) -> str:
        return briefing_from(self.config.briefing, world.rules, skills_in(world))

    def view(self, turn: TownTurn) -> TownView:
        return view_of(turn)

    def before_turns(self, world: TownWorld) -> Steps[None]:
        yield from take_in_feeds(world)
        finish_journeys(world)
        wear_down(world)
        hold_gatherings(world)
        ring_reminders(world)
        sweep(world)
        yield from world.attached(Minds).embed_new()

    def extra_turns(self, world: TownWorld) -> list[Citizen]:
        return turn_buyers(world)

    def after_turns(self, world: TownWorld) -> None:
        close_business(world)
