"""The contract between the engine and whatever decides: an observation in, a decision out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from longtown.memory.mind import Mind
from longtown.memory.records import Memory
from longtown.world.clock import Clock
from longtown.world.inputs import Call, InputKey, Result
from longtown.world.luck import Luck
from longtown.world.tools import Tool


class View(Protocol):
    """What an agent perceives of its situation: a scenario's dataclass of plain values.

    Policies read its fields and models read `describe()`, so both must hold the same facts.
    It may also have an `image()` method that returns PNG bytes, for models that can see,
    and a field `present` with the ids of those with whom the agent can talk.
    If its `needs_call` is true, a model's reply is unusable unless it begins with a valid call.
    """

    def describe(self) -> str: ...


@dataclass(slots=True)
class Identity:
    """Who is deciding. It changes rarely, so it leads the prompt."""

    name: str
    role: str
    personality: str
    briefing: str  # How this world works: the same for everyone.
    standing_tools: tuple[Tool, ...] = ()  # As in `Toolbox`.


class Prompted(NamedTuple):
    """What really reached a prompt, as ids of the agent's memories."""

    shown: list[int]
    left_out: list[int]  # News for which there was no room.


@dataclass(slots=True)
class Decision:
    """No calls means the turn is over."""

    calls: Sequence[Call] = ()
    reason: str = ""
    # Our plumbing, counted per model: "repaired", "retried", "refused", "filtered", "shrunk",
    # "rejected", "truncated" and "lost".
    troubles: tuple[str, ...] = ()
    # The decider's own, such as the messages so far. It is handed back in the turn's next step.
    carried: Any = None
    goes_on: bool = False  # Keeps the turn open although there are no calls.
    # Told what the calls led to, also when they end the turn.
    on_results: Callable[[Sequence[Result]], None] | None = None
    prompted: Prompted | None = None  # None for a decider that has no prompt.


@dataclass(slots=True)
class Observation:
    """All that an agent has to go on, whatever decides for it."""

    key: InputKey  # Its purpose is "turn", "reaction" or "extra".
    identity: Identity
    view: Any  # A `View`.
    tools: tuple[Tool, ...]
    news: list[Memory]  # Made since it last observed, oldest first, without `results`.
    mind: Mind
    clock: Clock
    calls_left: int
    previous: Decision | None  # The step before this one in the same turn,
    results: Sequence[Result]  # and what each of its calls led to.
    luck: Luck

    @property
    def reaction(self) -> bool:
        return self.key.purpose == "reaction"


@dataclass(slots=True)
class ReflectionInput:
    """What an agent has to reflect on."""

    key: InputKey
    identity: Identity
    episodes: list[Memory]  # Today's, oldest first.
    mind: Mind
    clock: Clock


@dataclass(slots=True)
class Reflection:
    """Empty text means that nothing came of it."""

    text: str
    sources: tuple[int, ...]  # The ids of the episodes that it rests on.
    troubles: tuple[str, ...] = ()
    prompted: Prompted | None = None


class Decider(Protocol):
    # True when it never waits on anything outside, so the engine need not spend a task on it.
    instant: bool

    async def decide(self, observation: Observation) -> Decision: ...

    async def reflect(self, day: ReflectionInput) -> Reflection: ...


# A rule-based agent. It keeps nothing between calls and draws only on `observation.luck`.
Policy = Callable[[Observation], Decision]
