"""The change that takes a candidate away."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from longtown.responsibility.history import History
from longtown.store.reads import models_at

Shock = dict[str, Any]
_EVERYONE = ""
_NEVER = 2**62


@dataclass(frozen=True)
class Intervention:
    """From `tick` on: shocks to add, the config's shocks to drop (by index), agents who stand in.

    A stand-in is (agent, first tick, last tick): in screening it does not repeat its record.
    """

    tick: int
    add: tuple[Shock, ...] = ()
    drop: frozenset[int] = frozenset()
    stand_ins: tuple[tuple[str, int, int], ...] = ()

    def stands_in(self, agent: str, tick: int) -> bool:
        return any(
            who in (agent, _EVERYONE) and first <= tick <= last
            for who, first, last in self.stand_ins
        )

    def shocks(self, original: Sequence[Shock]) -> list[Shock]:
        return [*(s for index, s in enumerate(original) if index not in self.drop), *self.add]


def everyone_from(tick: int) -> Intervention:
    return Intervention(tick, stand_ins=((_EVERYONE, tick, _NEVER),))


def together(interventions: Iterable[Intervention]) -> Intervention:
    ordered = sorted(interventions, key=lambda each: each.tick)

    def cuts_another_short(shock: Shock, own: Intervention) -> bool:
        """Whether it hands a seat back while another stand-in still has it."""
        if shock["kind"] != "model":
            return False
        seat = shock["agents"][0], shock["tick"]
        return not own.stands_in(*seat) and any(each.stands_in(*seat) for each in ordered)

    return Intervention(
        ordered[0].tick,
        tuple(s for each in ordered for s in each.add if not cuts_another_short(s, each)),
        frozenset(index for each in ordered for index in each.drop),
        tuple(stand_in for each in ordered for stand_in in each.stand_ins),
    )


def standing_in(
    history: History, agent: str, model: str, first: int, last: int | None
) -> Intervention:
    """`model` plays the agent from one tick to another, or for good, and no shock overrules it."""
    end = last or _NEVER
    shocks = [{"kind": "model", "tick": first, "agents": [agent], "model": model}]
    if last is not None:
        own = models_at(history.db, history.run, last + 1)[agent]
        shocks.append({"kind": "model", "tick": last + 1, "agents": [agent], "model": own})
    overruling = frozenset(
        index
        for index, shock in history.replacements.items()
        if shock.agents == (agent,) and first <= shock.due_tick(history.clock) <= end
    )
    return Intervention(first, tuple(shocks), overruling, ((agent, first, end),))


def resampled(intervention: Intervention, original: list[Shock], draw: int) -> list[Shock]:
    """The shocks of a live fork: all is as recorded up to the change, and drawn afresh after it."""
    fresh = {"kind": "resample", "tick": intervention.tick + 1, "draw": draw}
    return [*intervention.shocks(original), fresh]
