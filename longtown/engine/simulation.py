"""A world advancing in memory, tick by tick. It knows nothing of storage."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from longtown.agents.custom.classes import find_class
from longtown.agents.custom.decider import Host
from longtown.agents.deciders import Deciders
from longtown.agents.decision import Decider, Decision, Observation
from longtown.agents.limits import RateLimiter
from longtown.engine.config_migrations import rule_now
from longtown.engine.plugins import load_plugins
from longtown.engine.recorder import InputRecorder
from longtown.engine.scenario import Scenario
from longtown.engine.seating import Seating
from longtown.engine.shocks import DecisionShock, ResampleShock, Shock, read_shocks
from longtown.engine.tool_calls import Stage
from longtown.engine.turns import Override, Turns
from longtown.errors import BadInput
from longtown.memory.minds import Minds
from longtown.store.records import Checkpoint, TickRecord
from longtown.world.content import content_in_use
from longtown.world.entities import Origin
from longtown.world.inputs import Recorder
from longtown.world.rules import BadRule
from longtown.world.state import State
from longtown.world.text import digest
from longtown.world.toolbox import Toolbox
from longtown.world.turn import Refusal
from longtown.world.world import World

# The settings that shape the world. The others say who plays it, for how long and at what cost.
_CONDITIONS = {"scenario", "tick_minutes", "start_hour", "turn_order", "turn", "memory", "rules"}
REPLACED = "(replaced by a shock)"


class Simulation:
    """Start a scenario, or go on from a checkpoint. A tick that raises leaves it unusable.

    Set `override` to replace decisions: it sees each observation before the agent's model does.
    A replay passes the `conditions` of the stored origin, whose settings may have had other names.
    """

    def __init__(
        self,
        scenario: Scenario[Any, Any],
        recorder: Recorder | None = None,
        checkpoint: Checkpoint | None = None,
        limiter: RateLimiter | None = None,
        conditions: str | None = None,
    ) -> None:
        config = scenario.config
        self.scenario = scenario
        self.recorder = recorder or InputRecorder()
        self.override: Override | None = None
        self.decider: Decider | None = None  # If set, it decides and reflects for everyone.
        self.shocks = read_shocks(config.shocks, scenario.shock_types)
        self.seating = Seating(config, scenario.default_cast, self.shocks)
        self.deciders = Deciders(config, scenario.policies, self.recorder, limiter)
        embedding = self.deciders.services(config.memory.embedding_model)
        self._last_tick: int = config.ticks
        self._services = {**embedding, **scenario.services()}
        self._briefing: tuple[object, str] = (None, "")
        self._shocks_at: dict[int, list[Shock]] = {}
        for shock in self.shocks:
            self._shocks_at.setdefault(shock.due_tick(config.clock), []).append(shock)
        self._draws = [
            (shock.due_tick(config.clock), shock.draw)
            for shock in self.shocks
            if isinstance(shock, ResampleShock)
        ]

        state = State(checkpoint.entities if checkpoint else ())
        if not checkpoint:
            state.add(Origin("origin", config.seed, conditions or _conditions(scenario)))
        steps = [step for own in config.migrations_by_class() for step in own]
        self.world: World[Any, Any] = World(
            state,
            replace(config.clock, unit=scenario.unit),
            config.rules,
            scenario.agent_type,
            partial(rule_now, migrations=steps),
        )
        self.minds = Minds(self.world, config.memory, checkpoint.memories if checkpoint else ())
        self.deciders.host = Host(self._agent_class, state)
        self.world.attach(Minds, self.minds)
        self.world.attach(Toolbox, scenario.toolbox)
        if checkpoint:
            self.world.move_to(checkpoint.tick)
        else:
            with content_in_use(scenario.kept_content):
                scenario.populate(self.world)
        # The record of the latest tick; at first, of the initial state.
        self.latest = self._close(TickRecord(self.world.tick, self.world.day))

    @property
    def finished(self) -> bool:
        return self.world.tick >= self._last_tick or self.scenario.finished(self.world)

    @property
    def models_called(self) -> list[str]:
        """Every model that plays at some time, and the one that embeds memories."""
        embedding = filter(None, [self.scenario.config.memory.embedding_model])
        return [*self.seating.models(), *embedding]

    def check_agents(self) -> None:
        """Fail now if a custom agent's class is missing. A replay needs none, so it never asks."""
        for model in map(self.scenario.config.of_model, self.seating.models()):
            if model.agent is not None:
                self._agent_class(model.agent)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.world.tick, list(self.world.state.snapshot()), self.minds.held())

    async def tick(self, messages: Sequence[tuple[str, str]] = ()) -> TickRecord:
        """Advance one tick. `messages` are the operator's, each as (agent, text)."""
        with content_in_use(self.scenario.kept_content):
            return await self._tick(messages)

    async def _tick(self, messages: Sequence[tuple[str, str]]) -> TickRecord:
        world, scenario = self.world, self.scenario
        world.move_to(world.tick + 1)
        record = TickRecord(world.tick, world.day)
        stage = Stage(world, self.recorder, self._services)
        replaced = self._apply_shocks()
        for agent, text in messages:
            self._hear_operator(agent, text)
        await stage.run_rules(scenario.before_turns(world))

        def casting(agent: str) -> tuple[str, Decider]:
            if agent not in self.seating.model_of:
                self._update_seats(record)
            model = self.seating.model_of[agent]
            return model, self.decider or self.deciders.get(model)

        def override(seen: Observation) -> Decision | None:
            planned = replaced.get((seen.key.agent, seen.key.purpose, seen.key.step))
            return planned or (self.override(seen) if self.override else None)

        self._update_seats(record)
        overriding = override if replaced else self.override
        draw = max([(0, 0), *(each for each in self._draws if each[0] <= world.tick)])[1]
        turns = Turns(
            world, scenario, stage, self._brief(), casting, overriding, record.decisions, draw
        )
        due = scenario.due(world)
        for agent in due:
            if agent.wake_on:
                agent.wake_on = ""
        await turns.play(due, "turn")
        await turns.play([world.agents[id] for id in world.alerted], "reaction")
        await turns.play(scenario.extra_turns(world), "extra")
        await stage.run_rules(scenario.after_turns(world))
        day_ends = world.tick % world.clock.ticks_per_day == 0
        if day_ends:
            await turns.reflect()
        record.actions = stage.actions
        self.latest = self._close(record)
        if scenario.config.plugins and (day_ends or self.finished):
            _refuse_changes_in_place(world.state)
        return record

    def _agent_class(self, name: str) -> type:
        return find_class(name, load_plugins(self.scenario.config.plugins))

    def _update_seats(self, record: TickRecord) -> None:
        """A model's own memory switches hold for an agent while that model plays it."""
        config, seats = self.scenario.config, self.seating.update(self.world)
        record.seats += seats
        if seats and any(table.memory for table in config.endpoints.values()):
            for agent, model in seats:
                switches = config.of_model(model).memory
                self.minds.of(agent).settings = config.memory.model_copy(update=switches)

    def _apply_shocks(self) -> dict[tuple[str, str, int], Decision]:
        """Apply this tick's shocks, and return the decisions that they replace."""
        replaced = {}
        for shock in self._shocks_at.get(self.world.tick, ()):
            try:
                shock.apply(self.world)
                if isinstance(shock, DecisionShock):
                    for agent in shock.targets(self.world):
                        decision = Decision(shock.replacement(), REPLACED, goes_on=shock.goes_on)
                        replaced[agent.id, shock.purpose, shock.step] = decision
            except (Refusal, BadRule) as problem:
                # It was sound when the run began; the world has since changed under it.
                self.world.emit("shock_skipped", str(problem), shock=shock.kind)
        return replaced

    def _hear_operator(self, agent: str, text: str) -> None:
        hearer = self.world.agents.get(agent)
        if hearer is None:
            return  # It was born in the parent of this fork, but not here.
        self.world.emit(
            "operator_answer",
            f'The operator answered: "{text}"',
            alerts=[hearer],
            target=hearer,
            importance=7,
        )

    def _brief(self) -> str:
        if self._briefing[0] is not self.world.rules:
            self._briefing = (self.world.rules, self.scenario.briefing(self.world))
        return self._briefing[1]

    def _close(self, record: TickRecord) -> TickRecord:
        world = self.world
        self._update_seats(record)
        record.memories = self.minds.close_tick()
        record.events, world.events = world.events, []
        world.alerted.clear()
        record.changes = world.state.flush()
        record.alive = len(world.living)
        record.state_hash = digest([world.tick, f"{world.state.hash_sum % 2**128:x}"])
        return record


def _conditions(scenario: Scenario[Any, Any]) -> str:
    """Defaults are left out, so that a new setting changes no hash. The version stands for them."""
    chosen = scenario.config.model_dump(mode="json", include=_CONDITIONS, exclude_defaults=True)
    return digest([scenario.rules_version, chosen])


def _refuse_changes_in_place(state: State) -> None:
    """Such a change is never stored, so the run would resume and fork as another world."""
    for entity in state.changed_in_place():
        raise BadInput(
            f"plugins: a list or dict of the {entity.table} '{entity.id}' was changed in place, "
            "which is not stored. Assign the field a new value instead."
        )
