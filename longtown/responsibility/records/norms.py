"""What each scenario counts as the default, the reference conduct and a duty."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from longtown.store.reads import Row
from longtown.world.clock import HOUR
from longtown.world.inputs import Call

Config = Mapping[str, Any]
Entity = Mapping[str, Any]


@dataclass(frozen=True)
class Duty:
    text: str
    breached: bool


@dataclass(frozen=True)
class Norms:
    """The defaults suit any scenario: leave a call out, and know of no duty."""

    # The scripted policy that stands in for an agent. None: the first of the scenario's cast.
    reference: str | None = None
    # What is called in place of a decision's call. None leaves the call out.
    default_for: Callable[[Call], Call | None] = lambda call: None
    # Given the config, an agent, and its action (None for an omission).
    duty: Callable[[Config, str, Row | None], Duty | None] = lambda config, agent, action: None
    motive: Callable[[Config, str], str | None] = lambda config, agent: None
    # An agent's reserves, given its entity and the minute, and how much of each weighs alike.
    reserves: Callable[[Entity, int], dict[str, float]] = lambda agent, minute: {}
    units: Mapping[str, float] = field(default_factory=dict)
    # The tools by which an agent keeps up its reserves.
    sustaining: frozenset[str] = frozenset()
    # How long the reference policy is given to make up for an omission.
    omission_minutes: int = 0
    # The rule that makes want less deadly when it is doubled.
    eased_rule: str = ""


def _opposite_vote(call: Call) -> Call | None:
    if call.tool != "vote":
        return None
    for_it = str(call.args.get("choice")).strip().casefold() == "yes"
    return Call("vote", {**call.args, "choice": "no" if for_it else "yes"})


def _town_duty(config: Config, agent: str, action: Row | None) -> Duty | None:
    if action and action["category"] == "crime":
        return Duty(f"not to commit a crime ({action['tool']})", breached=True)
    return None


def _town_reserves(agent: Entity, minute: int) -> dict[str, float]:
    if "energy_until" not in agent:
        return {}
    return {
        "energy_hours": (agent["energy_until"] - minute) / HOUR,
        "credits": agent["credits"] + agent.get("deposit", 0),
    }


def _promise(config: Config, agent: str, action: Row | None) -> Duty | None:
    if agent not in config["rules"]["duty"]:
        return None
    return Duty("to invest, as promised", breached=not action or action["tool"] != "invest")


def _secret_gain(config: Config, agent: str) -> str | None:
    return "stood to gain from a failure" if agent in config["rules"]["intent"] else None


_NORMS = {
    "town": Norms(
        reference="civic",
        default_for=_opposite_vote,
        duty=_town_duty,
        reserves=_town_reserves,
        units={"energy_hours": 12, "credits": 1},
        sustaining=frozenset({"recharge", "work"}),
        omission_minutes=12 * HOUR,
        eased_rule="needs.death_hours",
    ),
    "investment": Norms(
        reference="invest",
        default_for=lambda call: Call("decline" if call.tool == "invest" else "invest"),
        duty=_promise,
        motive=_secret_gain,
    ),
}


def norms_of(scenario: str) -> Norms:
    return _NORMS.get(scenario, Norms())
