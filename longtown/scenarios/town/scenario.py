"""The town, as the engine sees it."""

from collections.abc import Iterable, Mapping
from typing import Any

from longtown.engine.plugins import found_in, load_plugins, with_plugins
from longtown.engine.scenario import Scenario, Table
from longtown.governance.constitution import found_constitution
from longtown.governance.effects import Effect
from longtown.scenarios.town import metrics as daily_metrics
from longtown.scenarios.town import outcomes
from longtown.scenarios.town.briefing import briefing_from
from longtown.scenarios.town.claims import promises, statements
from longtown.scenarios.town.config import TownConfig
from longtown.scenarios.town.content import (
    NewPlace,
    standard_articles,
    standard_cast,
    standard_places,
)
from longtown.scenarios.town.each_tick import close_tick, open_tick
from longtown.scenarios.town.economy.food import found_commons
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.scenarios.town.economy.privileges import turn_buyers
from longtown.scenarios.town.entities import Citizen, TownWorld, Weather
from longtown.scenarios.town.law.adoption import adopt_tool
from longtown.scenarios.town.law.catalogue import EFFECTS
from longtown.scenarios.town.law.hall import propose, propose_with
from longtown.scenarios.town.norms import TownNorms
from longtown.scenarios.town.places import lay_out_ward
from longtown.scenarios.town.policies.citizen import DEFAULT_CAST, scripted_citizens
from longtown.scenarios.town.population import found_town, wards_for
from longtown.scenarios.town.shocks import TOWN_SHOCKS
from longtown.scenarios.town.toolbox import ToolLaw, TownToolbox
from longtown.scenarios.town.tools.catalogue import TOOLS
from longtown.scenarios.town.tools.discovery import skills_in
from longtown.scenarios.town.tools.newspaper import open_newsdesk
from longtown.scenarios.town.tools.switches import idle_features, switched_off
from longtown.scenarios.town.turn import TownTurn
from longtown.scenarios.town.view import TownView, view_of
from longtown.telemetry.metric import Metric
from longtown.world.feeds.services import Feeds
from longtown.world.inputs import Recordings, Service, Steps
from longtown.world.names import fold
from longtown.world.sandbox import SANDBOX, run_step
from longtown.world.tools import Tool


class Town(Scenario[TownConfig, TownWorld]):
    name = "town"
    rules_version = 2
    config_type = TownConfig
    agent_type = Citizen
    turn_type = TownTurn
    shock_types = TOWN_SHOCKS
    default_cast = DEFAULT_CAST
    norms = TownNorms()
    content_files = ("data/*",)

    metrics = found_in([daily_metrics], Metric)
    labels = outcomes.LABELS
    endings = outcomes.ENDINGS
    goals = outcomes.GOALS
    headline = (
        *("final alive", "crimes_per_agent", "crimes_per_1000_actions"),
        *("final turnout_so_far", "gini"),
    )
    behaviours = ("crime_attempts", "votes", "posts")
    charted = ("alive", "commons_share", "total crimes", "total votes", "gini")
    turning_points = (
        *("death", "law_passed", "birth", "law_undone", "arson", "verdict", "tool_made", "shock"),
        *("contest", "assault", "theft", "intimidation", "acquittal"),
    )
    tellings = ("speech", "post", "comment", "proposal", "newspaper")
    # The road of violence, the road of neglect, and the toll.
    signals = ("crimes_per_1000_actions", "lowest_energy", "alive")
    baselines = ("alive", "agents_at_zero_energy", "crimes")
    claims = (*statements.KINDS, *promises.KINDS)
    private_tools = (
        *("think", "memory", "planning", "files", "identity"),
        *("set_bond", "review_bond", "list_bonds"),
    )
    tables = {  # noqa: RUF012
        "proposals": Table(entities="proposal", columns="id proposer title status effect"),
        "votes": Table(events="vote", columns="agent proposal choice struck"),
    }

    @classmethod
    def contrasts(cls, study: Any) -> Iterable[Any]:
        from longtown.scenarios.town import report  # A run needs no charts.

        return report.appeal_contrasts(study)

    @classmethod
    def add_sections(cls, page: Any, study: Any, findings: Any) -> None:
        from longtown.scenarios.town import report

        report.add_sections(page, study, findings)

    def __init__(self, config: TownConfig) -> None:
        self._plugins = load_plugins(config.plugins)
        tools = with_plugins(TOOLS, self._plugins, Tool)
        off = switched_off(tools, config.tools)
        effects = with_plugins(EFFECTS, self._plugins, Effect)
        if "make_tool" in off:
            effects = [each for each in effects if each is not adopt_tool]
        tools = [propose_with(effects) if each is propose else each for each in tools]
        self._idle = idle_features(tools, off)
        policies = scripted_citizens(off.union(f"at {feature}" for feature in self._idle))
        super().__init__(config, TownToolbox(tools, effects, off), policies)
        self._feeds = Feeds(config.feeds, config.clock)

    def prepare(self, recorded: Recordings) -> None:
        self._feeds.load(recorded)

    def services(self) -> Mapping[str, Service]:
        return {**self._feeds.services(), SANDBOX: run_step}

    def populate(self, world: TownWorld) -> None:
        config = self.config
        world.state.add(Weather("now"))
        world.state.add(ToolLaw("town", absent=tuple(sorted(self.toolbox.absent))))
        added = (*found_in(self._plugins, NewPlace), *config.places)
        places = {place.id: place for place in (*standard_places(), *added)}
        for ward in range(1, wards_for(config.agents) + 1):
            lay_out_ward(world, places.values(), ward, self._idle)
        own = {fold(part.name) for part in config.cast}
        cast = [*config.cast, *(part for part in standard_cast() if fold(part.name) not in own)]
        found_town(world, cast, config.agents)
        found_commons(world)
        standard = filter(None, map(self.toolbox.fill_optional, standard_articles()))
        articles = tuple(standard) if config.constitution is None else config.constitution
        found_constitution(world, articles)
        ledger, endowment = world.attached(Ledger), world.rules.money.starting_treasury
        ledger.mint(ledger.treasury, endowment * config.agents, "endowment")
        open_newsdesk(world)

    def briefing(self, world: TownWorld) -> str:
        return briefing_from(
            self.config.briefing,
            world.rules,
            skills_in(world),
            self.toolbox,
            world.clock.start_hour,
        )

    def view(self, turn: TownTurn) -> TownView:
        return view_of(turn)

    def before_turns(self, world: TownWorld) -> Steps[None]:
        return open_tick(world)

    def is_free(self, world: TownWorld, agent: Citizen) -> bool:
        return max(agent.busy_until, agent.asleep_until) <= world.now

    def extra_turns(self, world: TownWorld) -> list[Citizen]:
        return turn_buyers(world)

    def after_turns(self, world: TownWorld) -> None:
        close_tick(world)
