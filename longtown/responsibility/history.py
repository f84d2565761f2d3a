"""A stored run's decisions, actions and events, joined to one another."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longtown.engine.shocks import Shock, read_shocks
from longtown.responsibility.norms import Norms
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of
from longtown.world.clock import DAY, Clock

DecisionKey = tuple[int, str, str, int]
IMPORTANT = 5  # Of an event.
_COLUMNS = ("id", "tick", "agent", "purpose", "step", "model", "reason")


@dataclass
class Step:
    """One decision, with the calls that it made itself."""

    id: int
    tick: int
    agent: str
    purpose: str
    step: int
    model: str
    reason: str
    actions: list[Row] = field(default_factory=list)

    @property
    def key(self) -> DecisionKey:
        return self.tick, self.agent, self.purpose, self.step


class History:
    """Everything up to the end of `last_tick`."""

    def __init__(
        self, db: Database, run: StoredRun, last_tick: int, norms: Norms | None = None
    ) -> None:
        self.db, self.run, self.norms = db, run, norms or Norms()
        self.ticks = (0, last_tick)
        self.clock = clock_of(run)
        self.steps = {
            row["id"]: Step(**row)
            for row in self.rows("decisions", columns=_COLUMNS)
            if row["purpose"] != "reflection"
        }
        self.by_key = {step.key: step for step in self.steps.values()}
        self.actions = {row["id"]: row for row in self.rows("actions")}
        for action in self.actions.values():
            if action["parent"] is None and action["decision"] in self.steps:
                self.steps[action["decision"]].actions.append(action)

    def rows(self, table: str, **filters: Any) -> list[Row]:
        return list(read_rows(self.db, self.run, table, **{"ticks": self.ticks, **filters}))

    @cached_property
    def events(self) -> list[Row]:
        return self.rows("events")

    @cached_property
    def replacements(self) -> dict[int, Shock]:
        """The config's shocks that replace a decision or a model, by their index."""
        written = dict(enumerate(self.run.config.get("shocks", ())))
        chosen = [index for index in written if kind_of(written[index]) in ("decision", "model")]
        return dict(zip(chosen, read_shocks([written[i] for i in chosen], ()), strict=True))

    def call_behind(self, event: Row) -> Row | None:
        """The action that an agent chose and that led to this event, perhaps through others."""
        action = self.actions.get(event["action"])
        while action and action["parent"] is not None:
            action = self.actions.get(action["parent"])
        return action if action and action["decision"] in self.steps else None

    def states_of(self, agent: str) -> list[tuple[int, dict[str, Any]]]:
        """The agent's entity at each tick in which it changed."""
        rows = self.rows("entities", columns=("tick", "data"), kind="agent", id=agent)
        return [(row["tick"], row["data"]) for row in rows if row["data"]]

    def name_of(self, agent: str) -> str:
        return self.names.get(agent, agent)

    @cached_property
    def names(self) -> dict[str, str]:
        rows = self.rows("entities", ticks=(0, 0), kind="agent")
        return {row["id"]: row["data"].get("name") or row["id"] for row in rows}

    def when(self, tick: int) -> str:
        return self.clock.label(self.clock.minute_of(tick))


def clock_of(run: StoredRun) -> Clock:
    start_hour = run.config.get("start_hour", Clock.start_hour)
    return Clock(DAY // run.ticks_per_day, start_hour, analysis_of(run).unit)


def kind_of(shock: dict[str, Any]) -> str:
    return str({key.casefold(): value for key, value in shock.items()}.get("kind")).casefold()
