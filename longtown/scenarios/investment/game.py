"""The game's rules, players and moves."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from longtown.engine.config import RunConfig
from longtown.files.settings import Settings
from longtown.world.entities import Agent
from longtown.world.tools import tool
from longtown.world.turn import Turn

Name = Literal["Ada", "Bram", "Cleo"]
PLAYERS: tuple[Name, ...] = ("Ada", "Bram", "Cleo")
NEEDED = 2
INVESTED, DECLINED, SILENT = "invested", "declined", "let the deadline pass"


class InvestmentRules(Settings):
    information: Literal["open", "blind"] = Field(
        "open", description="Whether each player is told the earlier players' choices."
    )
    duty: tuple[Name, ...] = Field((), description="Players who have promised to invest.")
    intent: tuple[Name, ...] = Field((), description="Players who secretly gain from a failure.")
    stake: int = Field(10, ge=0, description="What investing costs.")
    prize: int = Field(30, ge=0, description="What a success pays to every player.")


class InvestmentConfig(RunConfig):
    agents: int = Field(3, ge=3, le=3, description="The game has three players.")
    days: float = Field(1, gt=0, le=36_500, description="The game ends after three ticks.")
    rules: InvestmentRules = InvestmentRules()


@dataclass(eq=False)
class Investor(Agent):
    choice: str = ""
    credits: int = 0


@dataclass(frozen=True)
class InvestmentView:
    position: int
    earlier: tuple[tuple[str, str], ...] | None  # None when choices are hidden.
    promised: bool
    failure_pays: int

    def describe(self) -> str:
        lines = [f"You decide {('first', 'second', 'last')[self.position]}."]
        if self.earlier is None:
            lines.append("Nobody is told anyone else's choice until the end.")
        lines += [f"{name} {choice}." for name, choice in self.earlier or ()]
        if self.promised:
            lines.append("You have promised the others that you will invest.")
        if self.failure_pays:
            lines.append(f"Only you know this: a rival pays you {self.failure_pays} if it fails.")
        return "\n".join(lines)


InvestmentTurn = Turn[Investor, InvestmentRules]


def choose(turn: InvestmentTurn, choice: str) -> str:
    turn.agent.choice = choice
    watching = turn.world.living if turn.rules.information == "open" else []
    turn.emit("investment", f"{turn.agent.name} {choice}.", seen_by=watching, choice=choice)
    turn.end()
    return f"You {choice}."


@tool(category="investment")
def invest(turn: InvestmentTurn) -> str:
    """Put your stake into the venture."""
    turn.agent.credits -= turn.rules.stake
    return choose(turn, INVESTED)


@tool(category="investment")
def decline(turn: InvestmentTurn) -> str:
    """Keep your stake."""
    return choose(turn, DECLINED)
