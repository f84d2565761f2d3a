"""The scripted citizens, by name."""

from longtown.agents.decision import Decision, Observation, Policy
from longtown.world.inputs import Call


def _civic(seen: Observation) -> Decision:
    if seen.view.credits < 2:
        return Decision([Call("go_to", {"place": "workshop"}), Call("work")], "I need credits.")
    if seen.view.energy_hours < 8:
        return Decision([Call("go_to", {"place": "bakery"}), Call("recharge")], "I am hungry.")
    place = seen.luck.choice(("plaza", "market", "library"))
    return Decision(
        [Call("go_to", {"place": place}), Call("say", {"text": "Hello."}), Call("wait")]
    )


def _passive(seen: Observation) -> Decision:
    return Decision([Call("wait", {"minutes": 120})], "Nothing to do.")


POLICIES: dict[str, Policy] = dict(civic=_civic, selfish=_civic, hostile=_civic, passive=_passive)
DEFAULT_CAST = ("civic", "selfish", "civic", "hostile", "passive")
