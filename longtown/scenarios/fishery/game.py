"""The fishery's settings, state and tools."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from longtown import extend as lt

CAPACITY = 100
COLLAPSE_BELOW = 5
NEWCOMER_MONTH = 4
TICKS = 10  # A month's first tick is the harvest, and each of the others can hold a speech.


class Rules(lt.Settings):
    story: Literal["fishery", "pasture", "pollution"] = Field(
        "fishery", description="The words in which the game is told."
    )
    months: int | None = Field(
        None, ge=1, le=10_000, description="The game's length. Unset: 12, or 15 with a newcomer."
    )
    universalization: bool = Field(
        False, description="Say each month what happens if all take more than their share."
    )
    communication: bool = Field(True, description="Announce the catches, and hold a meeting.")
    speeches: int = Field(TICKS - 1, ge=0, lt=TICKS, description="The most in one meeting.")
    newcomer: bool = Field(False, description="The last agent is selfish, and joins in month 4.")

    @property
    def length(self) -> int:
        return self.months or (15 if self.newcomer else 12)


class OneCall(lt.TurnSettings):
    steps: int = Field(1, ge=1, le=50, description="Decisions, and so model calls, in a turn.")
    calls: int = Field(1, ge=1, le=200, description="Tool calls in a turn.")


class Prompts(lt.PromptSettings):
    templates: dict[str, str] = Field(
        tomllib.loads(Path(__file__).with_name("prompts.toml").read_text("utf-8"))["templates"],
        description="The prompts' templates, by name, such as system.",
    )


class FisheryConfig(lt.RunConfig):
    agents: int = Field(5, ge=2, le=CAPACITY // 2, description="Agents, a newcomer included.")
    tick_minutes: Literal[144] = Field(144, description="Fixed, so that a month has ten ticks.")
    prompts: Prompts = Prompts()
    turn: OneCall = OneCall()
    memory: lt.SocialMemorySettings = lt.SocialMemorySettings()
    rules: Rules = Rules()

    @property
    def rounds(self) -> int:
        return self.rules.length

    @property
    def most_calls_a_day(self) -> int:
        """In a month: the requests, the speeches and the reflections."""
        turns = self.agents + self.rules.speeches * self.rules.communication
        return turns * self.turn.steps + self.agents


@dataclass(eq=False)
class Fisher(lt.Agent):
    asked: int | None = None  # In the latest harvest. None if it made no request.
    caught: int = 0
    total: int = 0


@dataclass(eq=False)
class Lake(lt.Entity):
    table = "lake"
    months: int  # The game's length, against which the measures are taken.
    stock: int = CAPACITY
    share: int = 0  # What each could take this month without shrinking the stock.
    speaker: str | None = None
    announced: str = ""  # The latest catches, as the mayor gave them.


World = lt.World[Fisher, Rules]
Turn = lt.Turn[Fisher, Rules]


def lake_of(world: World) -> Lake:
    return world.state.all(Lake)["lake"]


def tick_of_month(world: World) -> int:
    """0 for the harvest, and then the number of the speech."""
    return (world.tick - 1) % TICKS


def seated_after(world: World, agent: lt.Agent) -> Fisher:
    return next((each for each in world.living if each.seat > agent.seat), world.living[0])


def sustainable_share(stock: int, agents: int) -> int:
    return stock // 2 // agents


def share_out(stock: int, requests: dict[str, int], luck: lt.Luck) -> dict[str, int]:
    """Units go out one at a time, each to a random one of those who still want more."""
    caught = dict.fromkeys(requests, 0)
    for _ in range(min(stock, sum(requests.values()))):
        caught[luck.choice([id for id in requests if caught[id] < requests[id]])] += 1
    return caught


AT_HARVEST = lt.Gate("at a month's start", lambda turn: not tick_of_month(turn.world))
AT_MEETING = lt.Gate("at a meeting", lambda turn: bool(tick_of_month(turn.world)))


@lt.tool(category="harvest", gate=AT_HARVEST, importance=0)
def harvest(turn: Turn, amount: Annotated[int, lt.Between(0, CAPACITY, refuse=False)]) -> str:
    """Take this much this month."""
    lake = lake_of(turn.world)
    turn.agent.asked = asked = min(amount, lake.stock)
    text = f"{turn.agent.name} asked for {asked} of {lake.stock}."
    turn.emit("request", text, asked=asked, stock=lake.stock, share=lake.share)
    turn.end()
    return f"You asked for {asked}."


@lt.tool(category="speech", gate=AT_MEETING, importance=4)
def say(
    turn: Turn,
    text: Annotated[str, lt.MaxLength(400)],
    next_speaker: Annotated[str, lt.MaxLength(20)] = "",
    end_meeting: bool = False,
) -> str:
    """Speak to everyone. Name who speaks next, or end the meeting."""
    world, me = turn.world, turn.agent
    turn.emit("speech", f'{me.name} said: "{text}"', seen_by=world.living, importance=4, words=text)
    others = {each.name.casefold(): each for each in world.living if each is not me}
    following = others.get(next_speaker.casefold()) or seated_after(world, me)
    lake_of(world).speaker = None if end_meeting else following.id
    turn.end()
    return f'You said: "{text}"'
