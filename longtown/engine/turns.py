"""The turns of one tick: all decide at once, and their calls apply in a seeded order."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from longtown.agents.decision import Decider, Decision, Identity, Observation, ReflectionInput
from longtown.engine.acting import Stage
from longtown.engine.scenario import Scenario
from longtown.memory.minds import Minds
from longtown.memory.records import DEED, REFLECTION
from longtown.store.records import DecisionRecord
from longtown.world.entities import Agent, Persona
from longtown.world.inputs import InputKey, Result
from longtown.world.turn import Turn
from longtown.world.world import World

T = TypeVar("T")
# Returns a decision to use in place of the agent's own, or None.
Override = Callable[[Observation], Decision | None]


@dataclass(slots=True)
class _Progress:
    turn: Turn[Any, Any]
    previous: Decision | None = None
    results: Sequence[Result] = ()


@dataclass
class Turns:
    world: World[Any, Any]
    scenario: Scenario[Any, Any]
    stage: Stage
    briefing: str
    casting: Callable[[str], tuple[str, Decider]]  # An agent's id to its model and decider.
    override: Override | None
    decisions: list[DecisionRecord]
    draw: int

    async def play(self, agents: Sequence[Agent], purpose: str) -> None:
        if len(agents) > 1:
            # Each agent draws its own place, so that one absence does not reorder the others.
            luck = self.world.luck
            agents = sorted(agents, key=lambda a: luck("order", purpose, a.id).below(2**62))
        if self.scenario.config.turn_order == "round_robin":
            for agent in agents:
                await self._play_together([agent], purpose)
        elif agents:
            await self._play_together(agents, purpose)

    async def reflect(self) -> None:
        """Each living agent looks back on the day that ends with this tick."""
        world, minds = self.world, self.world.attached(Minds)
        dawn = world.tick - world.clock.ticks_per_day
        days = []
        for agent in world.living:
            mind = minds.of(agent.id)
            today = [m for m in mind.memories.values() if m.tick > dawn and m.kind != REFLECTION]
            if today:
                key = InputKey(world.tick, agent.id, "reflection")
                days.append(ReflectionInput(key, self._identity(agent), today, mind, world.clock))
        cast = [self.casting(day.key.agent) for day in days]
        reflections = await _all_at_once(
            [decider.reflect(e) for e, (_, decider) in zip(days, cast, strict=True)],
            [decider for _, decider in cast],
        )
        for day, (model, _), reflection in zip(days, cast, reflections, strict=True):
            id, first = day.key.agent, day.episodes[0].id
            self.decisions.append(
                DecisionRecord(
                    *(world.next_number("decision"), id, "reflection", 0, model, reflection.text),
                    *(reflection.troubles, None, (), first, day.mind.next_id),
                )
            )
            if reflection.text:
                minds.remember(id, REFLECTION, reflection.text, 8, sources=reflection.sources)

    async def _play_together(self, agents: Sequence[Agent], purpose: str) -> None:
        limits, reaction = self.scenario.config.turn, purpose == "reaction"
        steps = limits.reaction_steps if reaction else limits.steps
        calls = limits.reaction_calls if reaction else limits.calls
        new_turn = self.scenario.turn_type
        playing = [_Progress(new_turn(self.world, a, calls, reaction)) for a in agents if a.alive]
        for step in range(steps):
            observations = [self._observe(progress, purpose, step) for progress in playing]
            cast = [self.casting(seen.key.agent) for seen in observations]
            decisions = await self._decide(observations, [decider for _, decider in cast])
            ids = list(map(self._record, observations, [model for model, _ in cast], decisions))
            for progress, decision, id in zip(playing, decisions, ids, strict=True):
                await self._carry_out(progress, decision, id)
            playing = [p for p in playing if not p.turn.ended and p.turn.agent.alive]
            if not playing:
                return

    async def _decide(
        self, observations: Sequence[Observation], deciders: list[Decider]
    ) -> list[Decision]:
        pairs = zip(observations, deciders, strict=True)
        if override := self.override:
            return await _all_at_once([_overridden(override, *pair) for pair in pairs], deciders)
        return await _all_at_once([decider.decide(seen) for seen, decider in pairs], deciders)

    async def _carry_out(self, progress: _Progress, decision: Decision, id: int) -> None:
        turn = progress.turn
        # One call past the budget is refused, to say so; a flood of them is dropped.
        calls = decision.calls[: turn.calls_left + 1]
        progress.results = [await self.stage.act(turn, call, id) for call in calls]
        progress.previous = decision
        if not (calls or decision.goes_on) or turn.calls_left <= 0:
            turn.ended = True

    def _observe(self, progress: _Progress, purpose: str, step: int) -> Observation:
        world, turn = self.world, progress.turn
        agent = turn.agent
        mind = world.attached(Minds).of(agent.id)
        news = mind.since(agent.read_upto)
        world.alerted.pop(agent.id, None)
        return Observation(
            InputKey(world.tick, agent.id, purpose, step),
            self._identity(agent),
            self.scenario.view(turn),
            self.scenario.toolbox.offered(turn),
            [memory for memory in news if memory.kind != DEED] if step else news,
            mind,
            world.clock,
            turn.calls_left,
            progress.previous,
            progress.results,
            world.luck("decide", agent.id, purpose, step, self.draw),
        )

    def _identity(self, agent: Agent) -> Identity:
        persona = self.world.state.get(Persona, agent.id)
        return Identity(
            agent.name, agent.role, persona.personality if persona else "", self.briefing
        )

    def _record(self, seen: Observation, model: str, decision: Decision) -> int:
        agent = self.world.agents[seen.key.agent]
        record = DecisionRecord(
            self.world.next_number("decision"),
            agent.id,
            seen.key.purpose,
            seen.key.step,
            model,
            decision.reason,
            decision.troubles,
            seen.view,
            seen.tools,
            agent.read_upto,
            seen.mind.next_id,
        )
        agent.read_upto = record.news_to
        self.decisions.append(record)
        return record.id


async def _overridden(override: Override, seen: Observation, decider: Decider) -> Decision:
    return override(seen) or await decider.decide(seen)


async def _all_at_once(work: Sequence[Coroutine[Any, Any, T]], deciders: list[Decider]) -> list[T]:
    if all(decider.instant for decider in deciders):
        try:
            return [await each for each in work]
        except BaseException:
            for unstarted in work:
                unstarted.close()
            raise
    # Replies in flight are paid for, so let them arrive and be stored before any failure is raised.
    results = await asyncio.gather(*work, return_exceptions=True)
    finished: list[T] = []
    for result in results:
        if isinstance(result, BaseException):
            raise result
        finished.append(result)
    return finished
