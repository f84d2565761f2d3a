"""A match between two players, as the engine sees it."""

from dataclasses import dataclass, replace
from functools import cache
from math import fsum
from typing import Annotated, Any, Literal

from longtown.engine.scenario import Scenario
from longtown.engine.shocks import Shock
from longtown.scenarios.games.config import GameRules, MatchConfig
from longtown.scenarios.games.payoffs import GAMES, Payoff
from longtown.scenarios.games.policies import Players
from longtown.scenarios.games.view import MESSAGE_CHARACTERS, MatchView, Side, briefing
from longtown.telemetry.day import Day
from longtown.telemetry.metric import metric
from longtown.world.arguments import MaxLength
from longtown.world.entities import Agent
from longtown.world.state import Entity
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Gate, Tool, tool
from longtown.world.turn import Turn
from longtown.world.world import World

SEATS = ("Player 1", "Player 2")


@dataclass(eq=False)
class Player(Agent):
    past: tuple[Side, ...] = ()
    now: Side = Side()  # noqa: RUF009 (frozen)
    slipping: bool = False


@dataclass(eq=False)
class Lake(Entity):
    table = "lake"
    stock: int


MatchWorld = World[Player, GameRules]
MatchTurn = Turn[Player, GameRules]


def _talking(world: MatchWorld) -> bool:
    return world.rules.talk and world.tick % 2 == 1


BEFORE_A_ROUND = Gate("before a round", lambda turn: _talking(turn.world))
IN_A_ROUND = Gate("in a round", lambda turn: not _talking(turn.world))


@tool(category="game", gate=BEFORE_A_ROUND, importance=0)
def say(turn: MatchTurn, text: Annotated[str, MaxLength(MESSAGE_CHARACTERS)]) -> str:
    """Send your partner a message, at its cost."""
    turn.agent.now = Side(message=text)
    turn.emit("speech", f'{turn.agent.name} said: "{text}"', words=text, volume="message")
    turn.end()
    return "Your message was sent."


@tool(category="game", gate=BEFORE_A_ROUND, importance=0)
def stay_silent(turn: MatchTurn) -> str:
    """Send no message, and pay nothing."""
    turn.end()
    return "You said nothing."


@cache
def _play_tool(moves: tuple[str, ...]) -> Tool:
    def play(turn: MatchTurn, move: str) -> str:
        """Make your move for this round."""
        turn.agent.now = replace(turn.agent.now, move=move)
        turn.end()
        return f"You played {move}."

    play.__annotations__["move"] = Literal[moves]
    return tool(category="game", gate=IN_A_ROUND, importance=0)(play)


class SlipShock(Shock):
    """These players' next move comes out wrong."""

    kind = "slip"

    def apply(self, world: World[Any, Any]) -> None:
        for player in self.targets(world):
            player.slipping = True
            world.emit("shock", f"{player.name}'s hand slips.", target=player, shock=self.kind)


@metric("game")
def points(day: Day) -> float:
    """Points that the rounds paid, before the cost of messages."""
    seats = [agent["seat"] for agent in day.agents]
    return fsum(
        round.data["points"][seat]
        for round in day.whole.events
        if round.kind == "round"
        for seat in seats
    )


class Match(Scenario[MatchConfig, MatchWorld]):
    name = "games"
    content_files = ("prompts.toml",)
    config_type = MatchConfig
    agent_type = Player
    shock_types = (SlipShock,)
    default_cast = ("civic",)
    ticks_per_round = 1  # The messages before a round get a row of their own.
    metrics = (points,)
    headline = ("total points",)
    labels = {}  # noqa: RUF012

    def __init__(self, config: MatchConfig) -> None:
        self.game = GAMES[config.rules.game]
        tools = [_play_tool(self.game.moves), *([say, stay_silent] if config.rules.talk else [])]
        super().__init__(config, Toolbox(tools), Players())

    def populate(self, world: MatchWorld) -> None:
        world.state.add(Lake("lake", self.game.stock))
        for seat, name in enumerate(SEATS):
            world.state.add(Player(name, name, seat))

    def briefing(self, world: MatchWorld) -> str:
        return briefing(world.rules)

    def view(self, turn: MatchTurn) -> MatchView:
        me, talking = turn.agent, _talking(turn.world)
        partner = turn.world.agents[SEATS[1 - me.seat]]
        return MatchView(
            self.config.rules.game,
            turn.rules.rounds,
            talking,
            turn.state.all(Lake)["lake"].stock,
            me.past,
            partner.past,
            me.now.message,
            "" if talking else partner.now.message,
        )

    def after_turns(self, world: MatchWorld) -> None:
        if _talking(world):
            return
        players, lake = list(world.agents.values()), world.state.all(Lake)["lake"]
        first, second = moves = [
            self.game.slip(p.now.move) if p.slipping and p.now.move else p.now.move for p in players
        ]
        # A round in which either makes no move pays nobody: no move is ever made for a player.
        void = Payoff((0, 0), (0, 0), False, stock=lake.stock)
        paid = self.game.pay(first, second, lake.stock) if first and second else void
        lake.stock = paid.stock
        for player, move, points in zip(players, moves, paid.points, strict=True):
            player.past += (Side(player.now.message, move, points),)
            player.now, player.slipping = Side(), False
        world.emit(
            "round",
            f"Round {len(players[0].past)}: {first or 'no move'} and {second or 'no move'}.",
            moves=moves,
            points=list(paid.points),
            contributions=list(paid.contributions),
            coordinated=paid.coordinated,
            harm=paid.harm,
            stock=paid.stock,
        )

    def finished(self, world: MatchWorld) -> bool:
        return len(world.agents[SEATS[0]].past) >= world.rules.rounds

    def outcome(self, world: MatchWorld) -> str | None:
        first, second = (sum(side.points for side in p.past) for p in world.agents.values())
        return f"{first} to {second}" if self.finished(world) else None
