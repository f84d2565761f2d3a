"""A candidate cause, and the intervention that takes it away."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from longtown.responsibility.records.history import History, Step
from longtown.responsibility.records.norms import Norms
from longtown.store.reads import Row, models_at
from longtown.world.inputs import Call
from longtown.world.text import one_line

Kind = Literal["decision", "omission", "shock", "agent", "rule"]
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


@dataclass(frozen=True)
class Candidate:
    id: str
    kind: Kind
    what: str
    instead: str
    link: str  # How it reached the outcome.
    closeness: float  # Orders the search. It is no measure of responsibility.
    intervention: Intervention
    agent: str | None = None
    step: Step | None = None
    action: Row | None = None

    @property
    def tick(self) -> int:
        return self.intervention.tick

    @property
    def moment(self) -> tuple[int, int]:
        return self.tick, self.step.id if self.step else 0

    @property
    def narrow(self) -> bool:
        """One happening, as against a standing condition."""
        return self.kind not in ("agent", "rule")


def call_text(call: Call) -> str:
    args = ", ".join(f"{name}={one_line(str(value), 40)}" for name, value in call.args.items())
    return one_line(f"{call.tool}({args})", 120)


def call_of(action: Row) -> Call:
    return Call(action["tool"], action["args"])


def decision_candidate(
    history: History, norms: Norms, action: Row, link: str, closeness: float
) -> Candidate:
    """The decision with this one call replaced by its default, and its other calls kept."""
    step = history.steps[action["decision"]]
    default = norms.default_for(call_of(action))
    calls = [default if other is action else call_of(other) for other in step.actions]
    shock = {
        "kind": "decision",
        "tick": step.tick,
        "agents": [step.agent],
        "purpose": step.purpose,
        "step": step.step,
        "calls": [{"tool": call.tool, "args": call.args} for call in calls if call],
        # Leaving out a call must not also take away the rest of the turn.
        "goes_on": (*step.key[:3], step.step + 1) in history.by_key,
    }
    return Candidate(
        f"d{step.id}",
        "decision",
        f"{step.agent} called {call_text(call_of(action))}",
        call_text(default) if default else "the same decision without that call",
        link,
        closeness,
        Intervention(step.tick, (shock,)),
        step.agent,
        step,
        action,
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
