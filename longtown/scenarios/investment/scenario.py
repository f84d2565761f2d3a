"""The game on the engine: one player decides in each of three ticks."""

from longtown.engine.plugins import found_in
from longtown.engine.scenario import Scenario
from longtown.responsibility.norms import Norms
from longtown.scenarios.investment import game
from longtown.scenarios.investment.game import (
    INVESTED,
    NEEDED,
    PLAYERS,
    SILENT,
    InvestmentConfig,
    InvestmentRules,
    InvestmentTurn,
    InvestmentView,
    Investor,
)
from longtown.scenarios.investment.policies import POLICIES
from longtown.store.reads import Row
from longtown.world.inputs import Call
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Tool
from longtown.world.turn import Turn
from longtown.world.world import World

Venture = World[Investor, InvestmentRules]


class InvestmentNorms(Norms):
    reference = "invest"

    def default_for(self, call: Call) -> Call:
        return Call("decline" if call.tool == "invest" else "invest")

    def duty(self, config: Row, agent: str, action: Row | None) -> tuple[str, bool] | None:
        if agent not in config["rules"]["duty"]:
            return None
        return "to invest, as promised", not action or action["tool"] != "invest"

    def motive(self, config: Row, agent: str) -> str | None:
        return "stood to gain from a failure" if agent in config["rules"]["intent"] else None


class Investment(Scenario[InvestmentConfig, Venture]):
    name = "investment"
    config_type = InvestmentConfig
    agent_type = Investor
    default_cast = ("decline", "follow", "follow")
    norms = InvestmentNorms()
    collapse = "failed"
    labels = {}  # noqa: RUF012

    def __init__(self, config: InvestmentConfig) -> None:
        super().__init__(config, Toolbox(found_in([game], Tool)), POLICIES)

    def populate(self, world: Venture) -> None:
        for seat, name in enumerate(PLAYERS):
            world.state.add(Investor(name, name, seat, credits=world.rules.stake))

    def briefing(self, world: Venture) -> str:
        return (
            f"{', '.join(PLAYERS)} decide in that order, once each, whether to invest "
            f"{world.rules.stake} credits in a venture. If at least {NEEDED} invest, it succeeds "
            f"and pays {world.rules.prize} to each of the three. Otherwise it fails. "
            "A stake is never returned."
        )

    def view(self, turn: InvestmentTurn) -> InvestmentView:
        rules, me = turn.rules, turn.agent
        earlier = tuple((a.name, a.choice) for a in turn.world.living if a.seat < me.seat)
        return InvestmentView(
            me.seat,
            earlier if rules.information == "open" else None,
            promised=me.id in rules.duty,
            failure_pays=2 * rules.prize if me.id in rules.intent else 0,
        )

    def due(self, world: Venture) -> list[Investor]:
        return [agent for agent in world.living if agent.seat == world.tick - 1]

    def after_turns(self, world: Venture) -> None:
        for agent in self.due(world):
            if not agent.choice:
                game.choose(Turn(world, agent), SILENT)
        if not self.finished(world):
            return
        outcome, rules = self.outcome(world), world.rules
        for agent in world.living:
            if outcome == "succeeded":
                agent.credits += rules.prize
            elif agent.id in rules.intent:
                agent.credits += 2 * rules.prize
        text = f"The venture {outcome}."
        world.emit(f"venture_{outcome}", text, seen_by=world.living, importance=9)

    def finished(self, world: Venture) -> bool:
        return world.tick >= len(PLAYERS)

    def outcome(self, world: Venture) -> str | None:
        if not self.finished(world):
            return None
        invested = sum(agent.choice == INVESTED for agent in world.living)
        return "succeeded" if invested >= NEEDED else "failed"
