"""What a scenario tells `blame`: the default conduct, the duties, and which events harm."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from longtown.store.reads import Row
from longtown.world.inputs import Call


@dataclass(frozen=True)
class Conduct:
    """Duty, intent and knowledge, apart from the causal scores. None means that it is unknown."""

    agent: str | None = None
    duty: str | None = None
    breach: bool | None = None
    intent: str | None = None
    intended: bool | None = None
    knew: tuple[str, ...] = ()
    should_have_known: tuple[str, ...] = ()


class Norms:
    """The defaults suit any scenario. Events, actions and agents are given as their stored rows."""

    # The scripted policy that stands in for an agent. None: the first that averts the outcome.
    reference: ClassVar[str | None] = None
    # Whether a decision gives way to the reference policy's own, in place of `default_for`.
    default_is_reference: ClassVar[bool] = False
    # Whether an act can reach another agent only through events. If not, any call may matter.
    events_show_harm: ClassVar[bool] = False
    # A key in events' data and in calls' arguments that ties several acts to one matter.
    matter: ClassVar[str] = ""
    # Keys in an event's data by which it is known in a fork, if it has no target.
    identifying: ClassVar[tuple[str, ...]] = ()
    # For a metric or a kind of event, the kind of event that settles it before it is recorded.
    settled_by: ClassVar[Mapping[str, str]] = {}
    # How much of each of the `reserves` weighs alike, and a note on their chart.
    units: ClassVar[Mapping[str, float]] = {}
    reserves_note: ClassVar[str] = ""
    # The tools by which an agent keeps up its reserves, and how long a stand-in gets to use them.
    sustaining: ClassVar[frozenset[str]] = frozenset()
    omission_minutes: ClassVar[int] = 0

    def default_for(self, call: Call) -> Call | None:
        """What is called in its place. None leaves it out."""
        return None

    def duty(self, config: Row, agent: str, action: Row | None) -> tuple[str, bool] | None:
        """The duty that bore on an action or an omission, and whether it was breached.

        The action also has the `events` that it caused.
        """
        return None

    def motive(self, config: Row, agent: str) -> str | None:
        return None

    def reserves(self, agent: Row, minute: int) -> dict[str, float]:
        """What stands between an agent and ruin."""
        return {}

    def affected(self, event: Row) -> Sequence[str | None]:
        """The agents to whom an event was done."""
        return [event["target"]]

    def harms(self, event: Row) -> bool:
        """Whether it can be what lowered their reserves in its tick."""
        return True

    def matter_behind(self, event: Row, later: Sequence[Row]) -> str | None:
        """The matter that an outcome belongs to, given the `later` events of its tick."""
        found: str | None = event["data"].get(self.matter)
        return found

    def support(self, event: Row, outcome: Row) -> float | None:
        """What an act on the same matter adds to its closeness. None if it opposed the outcome."""
        return 0

    def indirect_links(self, events: Sequence[Row], focus: Collection[str]) -> dict[int, str]:
        """By id, the events that reached these agents in some other way, and how."""
        return {}

    def eased_rules(self, values: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
        """Rules to try at another value, with why, when an outcome had no act behind it."""
        return {}
