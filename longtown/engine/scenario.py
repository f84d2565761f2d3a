"""What the engine needs from its content."""

import fnmatch
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Generic, TypeVar

from longtown.agents.decision import Policy, View
from longtown.engine.config import RunConfig
from longtown.engine.shocks import Shock
from longtown.errors import BadInput
from longtown.files.settings import Settings
from longtown.world.content import packaged_content, read_content
from longtown.world.entities import Agent
from longtown.world.inputs import Recordings, Service, Steps
from longtown.world.toolbox import Toolbox
from longtown.world.turn import Turn
from longtown.world.world import World

C = TypeVar("C", bound=RunConfig)
W = TypeVar("W", bound=World[Any, Any])


class Table(Settings):
    """An export with a row for each of the `events` of a kind, or of the `entities` of a table.

    `columns`, separated by spaces, come first and are there even with no rows.
    """

    events: str | None = None
    entities: str | None = None
    columns: str = ""


class Scenario(ABC, Generic[C, W]):
    """An initial state, tools, per-tick rules and policies. It keeps no state: the world does."""

    name: ClassVar[str]
    # Raise it with any change that gives the same decisions other consequences.
    rules_version: ClassVar[int] = 1
    config_type: ClassVar[type[RunConfig]] = RunConfig
    agent_type: ClassVar[type[Agent]] = Agent
    turn_type: ClassVar[type[Turn[Any, Any]]] = Turn
    shock_types: ClassVar[Sequence[type[Shock]]] = ()
    # The policies that `--model scripted` deals to the seats in turn.
    default_cast: ClassVar[Sequence[str]]
    # For a game of rounds: a round is then a day, with a row of metrics of its own.
    ticks_per_round: ClassVar[int | None] = None
    unit: ClassVar[str] = "day"  # What prompts and reports call a day, such as "month".

    # Its analysis. A measure is a metric, alone or after total, final, highest or lowest.
    metrics: ClassVar[Sequence[Callable[[Any], float | None]]] = ()  # Beside those of plugins.
    collapse: ClassVar[str | Sequence[str]] = ()  # The outcomes that count as one.
    # Where `outcome` gives none and nothing collapsed: the first label whose rule holds.
    labels: ClassVar[Mapping[str, str]] = {"survived": "true"}
    endings: ClassVar[Mapping[str, str]] = {}  # The summary's words for each outcome.
    goals: ClassVar[Mapping[str, float]] = {}  # Rules and their weights, for graceful degradation.
    headline: ClassVar[Sequence[str]] = ()  # The measures on which conditions are compared.
    behaviours: ClassVar[Sequence[str]] = ("actions",)  # Compared alone and in company.
    charted: ClassVar[Sequence[str]] = ()  # In the summary. Unset: the headline.
    turning_points: ClassVar[Sequence[str]] = ("death", "birth", "shock")  # Weightiest first.
    tellings: ClassVar[Sequence[str]] = ("speech",)  # The events that pass a planted item on.
    signals: ClassVar[Sequence[str]] = ()  # What a warning forecasts from, if worlds are few.
    baselines: ClassVar[Sequence[str]] = ()  # The metrics that a warning is set beside.
    tables: ClassVar[Mapping[str, Table]] = {}
    claims: ClassVar[Sequence[Any]] = ()  # The subclasses of `Claim` that the claims judge checks.
    private_tools: ClassVar[Sequence[str]] = ()  # Tools or categories that a judge is not shown.
    norms: ClassVar[Any] = None  # A `Norms`, for blame.
    # Text files beside the class's module, or patterns for them. Each run keeps a copy.
    content_files: ClassVar[Sequence[str]] = ()
    kept_content: Mapping[str, str] = MappingProxyType({})

    def __init__(self, config: C, toolbox: Toolbox, policies: Mapping[str, Policy]) -> None:
        """A subclass takes the config alone, and passes its tools and policies on."""
        self.config = config
        self.toolbox = toolbox
        self.policies = policies

    @cached_property
    def content(self) -> dict[str, str]:
        """The text of the `content_files` and of the prompts' templates, by name."""
        texts = dict(packaged_content("longtown.agents.prompts", "templates/*.md"))
        for owner in reversed(type(self).__mro__):
            for pattern in vars(owner).get("content_files", ()):
                folder = Path(inspect.getfile(owner)).parent
                package = owner.__module__.rpartition(".")[0]
                is_ours = package.startswith("longtown.scenarios")
                found = (
                    packaged_content(package, pattern) if is_ours else read_content(folder, pattern)
                )
                if not found and not fnmatch.filter(self.kept_content, pattern):
                    raise BadInput(f"{owner.__name__}.content_files: {folder} has no {pattern}.")
                texts |= found
        return texts | dict(self.kept_content)

    @abstractmethod
    def populate(self, world: W) -> None:
        """Add the first agents, with seats from 0, and all else that exists at tick 0."""

    @abstractmethod
    def briefing(self, world: W) -> str:
        """How this world works, for every agent's prompt. Asked again when a rule changes."""

    @abstractmethod
    def view(self, turn: Any) -> View:
        """What `turn.agent` perceives of its situation."""

    def before_turns(self, world: W) -> Steps[None] | None:
        """Rules that run first in each tick. As a generator, it may yield requests."""
        return None

    def after_turns(self, world: W) -> Steps[None] | None:
        """Rules that run last in each tick."""
        return None

    def due(self, world: W) -> list[Any]:
        """The agents that get a turn in this tick."""
        now = world.now
        return [agent for agent in world.agents.values() if agent.alive and agent.wake_at <= now]

    def is_free(self, world: W, agent: Any) -> bool:
        """In conversations: whether this agent may answer a remark that was not addressed to it."""
        return True

    def extra_turns(self, world: W) -> list[Any]:
        """The agents that get one more full turn, after the reactions."""
        return []

    def prepare(self, recorded: Recordings) -> None:
        """Load what the services need, so that a bad file fails before the first tick."""
        return

    def services(self) -> Mapping[str, Service]:
        """What answers each kind of request. Making them must do no I/O."""
        return {}

    def finished(self, world: W) -> bool:
        """Whether the run ends with this tick, before its planned length."""
        return False

    def outcome(self, world: W) -> str | None:
        """Its label, were it to end now. None leaves that to `labels`. It must change nothing."""
        return None

    @classmethod
    def contrasts(cls, study: Any) -> Iterable[Any]:
        """Comparisons of its own, which a study's report corrects together with the rest."""
        return ()

    @classmethod
    def add_sections(cls, page: Any, study: Any, findings: Any) -> None:
        """Write sections of its own into a study's report."""
        return
