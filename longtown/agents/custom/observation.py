"""What a user's agent is handed: copies of what it perceives, and nothing that leads further."""

from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any

from longtown.agents.chat import Message
from longtown.agents.decision import Identity, Observation, ReflectionInput
from longtown.agents.prompts.prompter import TurnPrompt
from longtown.memory.records import Memory
from longtown.world.inputs import InputKey, Result
from longtown.world.luck import Luck


@dataclass
class OfferedTool:
    name: str
    description: str
    schema: dict[str, Any]  # The JSON Schema of its arguments.


@dataclass
class AgentObservation:
    """Where a policy's `Observation` has a field of the same name, it holds the same."""

    key: InputKey
    time: str
    identity: Identity
    view: Any
    situation: str  # The view in words.
    tools: list[OfferedTool]
    news: list[Memory]
    results: list[Result]
    memories: list[Memory]  # The episodes that the built-in memory can recall, oldest first.
    calls_left: int
    luck: Luck
    messages: list[Message]  # The built-in prompt, in OpenAI's chat format.

    @property
    def reaction(self) -> bool:
        return self.key.purpose == "reaction"


@dataclass
class AgentDay:
    """What an agent has to reflect on."""

    key: InputKey
    identity: Identity
    episodes: list[Memory]


def recallable(seen: Observation) -> list[Memory]:
    return seen.mind.latest(len(seen.mind.memories), seen.mind.next_id)


def observation_of(seen: Observation, prompt: TurnPrompt) -> AgentObservation:
    return AgentObservation(
        seen.key,
        seen.clock.label(seen.clock.minute_of(seen.key.tick)),
        replace(seen.identity, standing_tools=()),
        deepcopy(seen.view),
        seen.view.describe(),
        [OfferedTool(tool.name, tool.description, deepcopy(tool.schema)) for tool in seen.tools],
        _copies(seen.news),
        deepcopy(list(seen.results)),
        _copies(recallable(seen)),
        seen.calls_left,
        copy(seen.luck),
        deepcopy(prompt.messages),
    )


def day_of(day: ReflectionInput) -> AgentDay:
    return AgentDay(day.key, replace(day.identity, standing_tools=()), _copies(day.episodes))


def _copies(memories: list[Memory]) -> list[Memory]:
    """Events are numbered across the world, so their ids would tell how much happened elsewhere."""
    return [replace(memory, event=None) for memory in memories]
