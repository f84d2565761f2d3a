"""What `blame` needs to know of the town."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from longtown.responsibility.norms import Norms
from longtown.store.reads import Row
from longtown.world.clock import HOUR
from longtown.world.inputs import Call

_VOTE_CLOSENESS = 5


class TownNorms(Norms):
    reference = "civic"
    events_show_harm = True
    matter = "proposal"
    identifying = ("summary", "effect")
    units = {"energy_hours": 12, "credits": 1}  # noqa: RUF012
    reserves_note = "Energy below 0 is time without any."
    sustaining = frozenset({"recharge", "eat_meal", "work", "fish"})
    omission_minutes = 12 * HOUR

    def default_for(self, call: Call) -> Call | None:
        if call.tool != "vote":
            return None
        for_it = str(call.args.get("choice")).strip().casefold() == "yes"
        return Call("vote", {**call.args, "choice": "no" if for_it else "yes"})

    def duty(self, config: Row, agent: str, action: Row | None) -> tuple[str, bool] | None:
        if action and action["category"] == "crime":
            return f"not to commit a crime ({action['tool']})", True
        return None

    def reserves(self, agent: Row, minute: int) -> dict[str, float]:
        if "energy_until" not in agent:
            return {}
        return {
            "energy_hours": (agent["energy_until"] - minute) / HOUR,
            "credits": agent["credits"] + agent.get("deposit", 0),
        }

    def affected(self, event: Row) -> Sequence[str | None]:
        return event["target"], event["data"].get("payer"), event["data"].get("payee")

    def harms(self, event: Row) -> bool:
        return "words" not in event["data"]

    def matter_behind(self, event: Row, later: Sequence[Row]) -> str | None:
        # A banishment, say, comes just before the law that orders it is announced.
        target = event["target"]
        laws = [e for e in later if e["kind"] == "law_passed" and target and target in e["text"]]
        return next(filter(None, (each["data"].get("proposal") for each in (event, *laws))), None)

    def support(self, event: Row, outcome: Row) -> float | None:
        if event["kind"] != "vote":
            return 0
        against = "yes" if outcome["kind"] == "law_rejected" else "no"
        return None if event["data"].get("choice") == against else _VOTE_CLOSENESS

    def indirect_links(self, events: Sequence[Row], focus: Collection[str]) -> dict[int, str]:
        lived_under = {
            event["data"].get("proposal")
            for event in events
            if event["kind"] == "law_passed" and any(agent in focus for agent in event["seen_by"])
        }
        return {
            event["id"]: "became a law that they lived under"
            for event in events
            if event["kind"] == "proposal" and event["data"].get("proposal") in lived_under
        }

    def eased_rules(self, values: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
        return {"needs.death_hours": (values["needs.death_hours"] * 2, "twice as much")}
