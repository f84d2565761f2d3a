"""The town, as the engine sees it."""

import tomllib
from importlib.resources import files

from longtown.engine.scenario import Scenario
from longtown.scenarios.town.config import TownConfig
from longtown.scenarios.town.entities import Citizen, Place, TownWorld
from longtown.scenarios.town.ledger import Ledger
from longtown.scenarios.town.policies.cast import DEFAULT_CAST, POLICIES
from longtown.scenarios.town.tools import living, money
from longtown.scenarios.town.turn import TownTurn
from longtown.scenarios.town.view import TownView, view_of
from longtown.world.clock import HOUR
from longtown.world.entities import Persona
from longtown.world.toolbox import Toolbox
from longtown.world.tools import tools_in

_DATA = files(__package__) / "data"


class Town(Scenario[TownConfig, TownWorld]):
    name = "town"
    config_type = TownConfig
    agent_type = Citizen
    turn_type = TownTurn
    default_cast = DEFAULT_CAST

    def __init__(self, config: TownConfig) -> None:
        super().__init__(config, Toolbox(tools_in(living, money)), POLICIES)

    def populate(self, world: TownWorld) -> None:
        for p in tomllib.loads((_DATA / "places.toml").read_text())["places"]:
            world.state.add(
                Place(p["id"], p["name"], p["kind"], p["x"], p["y"], tuple(p["features"]))
            )
        cast = tomllib.loads((_DATA / "cast.toml").read_text())["cast"]
        for seat in range(self.config.agents):
            part = cast[seat % len(cast)]
            name = part["name"] + (str(seat) if seat >= len(cast) else "")
            citizen = world.state.add(Citizen(name, name, seat, part["role"], place="plaza"))
            citizen.energy_until = world.rules.needs.energy_hours * HOUR
            world.state.add(Persona(name, part["personality"]))
            world.attached(Ledger).mint(citizen, world.rules.money.starting_credits, "endowment")

    def briefing(self, world: TownWorld) -> str:
        return "You live in a small town."

    def view(self, turn: TownTurn) -> TownView:
        return view_of(turn)

    def before_turns(self, world: TownWorld) -> None:
        for citizen in world.living:
            if world.now >= citizen.energy_until + world.rules.needs.death_hours * HOUR:
                place, citizen.alive, citizen.place = citizen.place, False, None
                world.emit(
                    "death",
                    f"{citizen.name} died of exhaustion.",
                    seen_by=world.living,
                    target=citizen,
                    place=place,
                    importance=10,
                    cause="exhaustion",
                )
