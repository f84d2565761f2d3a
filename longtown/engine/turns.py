"""The turns of one tick: agents decide at once, and their calls apply in a seeded order."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar

from longtown.agents.decision import Decider, Decision, Identity, Observation, ReflectionInput
from longtown.engine.conversation import ConversationSettings, Floor
from longtown.engine.scenario import Scenario
from longtown.engine.tool_calls import Stage
from longtown.memory.minds import Minds
from longtown.memory.records import DEED, REFLECTION
from longtown.store.records import DecisionRecord
from longtown.world.entities import Agent, Persona
from longtown.world.inputs import InputKey, Result
from longtown.world.tools import Tool
from longtown.world.turn import Turn
from longtown.world.world import World

T = TypeVar("T")
_IS_INSTANT = attrgetter("instant")
# Returns a decision to use in place of the agent's own, or None.
Override = Callable[[Observation], Decision | None]


@dataclass(slots=True)
class _Progress:
    turn: Turn[Any, Any]
    purpose: str
    steps_left: int
    step: int = 0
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
    _floor: Floor | None = None
    _reactions: dict[str, _Progress] = field(default_factory=dict)

    def __post_init__(self) -> None:
        limits = self.scenario.config.turn
        if isinstance(limits, ConversationSettings) and limits.conversation_steps:
            self._floor = Floor(self.world, limits, self.scenario.is_free)

    async def play(self, agents: Sequence[Agent], purpose: str) -> None:
        if len(agents) > 1:
            # Each agent draws its own place, so that one absence does not reorder the others.
            luck = self.world.luck
            agents = sorted(agents, key=lambda a: luck("order", purpose, a.id).below(2**62))
        one_by_one = self.scenario.config.turn_order == "round_robin"
        for group in [[agent] for agent in agents] if one_by_one else [agents]:
            if self._floor is None:
                await self._play_together(group, purpose)
            elif purpose == "reaction":
                await self._converse(self._floor, [])  # It finds those alerted by itself.
            else:
                await self._converse(self._floor, [self._begin(a, purpose) for a in group])

    async def reflect(self) -> None:
        """Each living agent looks back on the day that ends with this tick."""
        world, minds = self.world, self.world.attached(Minds)
        dawn = world.tick - world.clock.ticks_per_day
        days = []
        for agent in world.living:
            mind = minds.of(agent.id)
            today = [m for m in mind.memories.values() if m.tick > dawn and m.kind != REFLECTION]
            if today and mind.settings.reflective:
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
                    *(reflection.prompted or ()),
                )
            )
            if reflection.text:
                minds.remember(id, REFLECTION, reflection.text, 8, sources=reflection.sources)

    def _begin(self, agent: Agent, purpose: str) -> _Progress:
        limits, reaction = self.scenario.config.turn, purpose == "reaction"
        steps = limits.reaction_steps if reaction else limits.steps
        calls = limits.reaction_calls if reaction else limits.calls
        turn = self.scenario.turn_type(self.world, agent, calls, reaction)
        return _Progress(turn, purpose, steps)

    async def _play_together(self, agents: Sequence[Agent], purpose: str) -> None:
        playing = [self._begin(agent, purpose) for agent in agents]
        while playing := [
            p for p in playing if p.steps_left and not p.turn.ended and p.turn.agent.alive
        ]:
            for progress, decision, id in await self._decide(playing):
                await self._carry_out(progress, decision, id)

    async def _converse(self, floor: Floor, turns: list[_Progress]) -> None:
        """Play these turns, and the answers to them, one agent at a time at each place."""
        events, in_turn = self.world.events, {p.turn.agent.id: p for p in turns}
        for progress in turns:
            floor.enqueue(progress.turn.agent)
        while agents := floor.next_agents(in_turn):
            playing = [
                in_turn.pop(a.id) if a.id in in_turn else self._next_reaction(a) for a in agents
            ]
            for progress, decision, id in await self._decide(playing):
                turn, earlier = progress.turn, len(events)
                await self._carry_out(progress, decision, id)
                spoke = floor.note_events(turn.agent, events[earlier:])
                if turn.reaction:
                    # An answer goes on only to use a look-up, or to mend a refused call.
                    acted = any(event.seen_by for event in events[earlier:]) or spoke
                    if not decision.calls or (acted and all(r.ok for r in progress.results)):
                        turn.ended = True
                    if turn.ended and not spoke:
                        floor.note_silence(turn.agent)
                if not turn.ended and (not turn.reaction or floor.extend_answer(turn.agent)):
                    in_turn[turn.agent.id] = progress
                    floor.enqueue(turn.agent)

    def _next_reaction(self, agent: Agent) -> _Progress:
        """An agent's answers in one tick are the steps of one reaction, so their keys differ."""
        progress = self._begin(agent, "reaction")
        if last := self._reactions.get(agent.id):
            progress.step = progress.turn.first_step = last.step
            progress.turn.minutes_used = last.turn.minutes_used
            # After a reply with no call, which may have been unusable, the prompt starts afresh.
            if last.results:
                progress.previous, progress.results = last.previous, last.results
        self._reactions[agent.id] = progress
        return progress

    async def _decide(self, playing: list[_Progress]) -> Iterable[tuple[_Progress, Decision, int]]:
        """Each one's next decision, and the id under which it is recorded."""
        observations = list(map(self._observe, playing))
        models, deciders = zip(
            *[self.casting(seen.key.agent) for seen in observations], strict=True
        )
        decisions = await _all_at_once(list(map(self._ask, observations, deciders)), deciders)
        ids = list(map(self._record, observations, models, decisions))
        return zip(playing, decisions, ids, strict=True)

    def _ask(self, seen: Observation, decider: Decider) -> Coroutine[Any, Any, Decision]:
        return _overridden(self.override, seen, decider) if self.override else decider.decide(seen)

    async def _carry_out(self, progress: _Progress, decision: Decision, id: int) -> None:
        turn = progress.turn
        progress.step += 1
        progress.steps_left -= 1
        # One call past the budget is refused, to say so; a flood of them is dropped.
        calls = decision.calls[: turn.calls_left + 1]
        progress.results = [await self.stage.act(turn, call, id) for call in calls]
        progress.previous = decision
        if decision.on_results:
            decision.on_results(progress.results)
        if not (calls or decision.goes_on) or turn.calls_left <= 0 or not progress.steps_left:
            turn.ended = True

    def _observe(self, progress: _Progress) -> Observation:
        world, turn, purpose, step = self.world, progress.turn, progress.purpose, progress.step
        agent = turn.agent
        mind = world.attached(Minds).of(agent.id)
        news = mind.since(agent.read_upto)
        world.alerted.pop(agent.id, None)
        return Observation(
            InputKey(world.tick, agent.id, purpose, step),
            self._identity(agent),
            self.scenario.view(turn),
            self.scenario.toolbox.offered(turn),
            [memory for memory in news if memory.kind != DEED] if progress.previous else news,
            mind,
            world.clock,
            turn.calls_left,
            progress.previous,
            progress.results,
            world.luck("decide", agent.id, purpose, step, self.draw),
        )

    def _identity(self, agent: Agent) -> Identity:
        return identity_of(self.world, agent, self.briefing, self.scenario.toolbox.standing)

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
            *(decision.prompted or ()),
        )
        agent.read_upto = record.news_to
        self.decisions.append(record)
        return record.id


async def _overridden(override: Override, seen: Observation, decider: Decider) -> Decision:
    return override(seen) or await decider.decide(seen)


async def _all_at_once(
    work: Sequence[Coroutine[Any, Any, T]], deciders: Iterable[Decider]
) -> list[T]:
    if all(map(_IS_INSTANT, deciders)):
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


def identity_of(
    world: World[Any, Any], agent: Agent, briefing: str, standing: tuple[Tool, ...] = ()
) -> Identity:
    persona = world.state.get(Persona, agent.id)
    character = persona.personality if persona else ""
    if persona and persona.goal:
        character += f" Your private goal, which nobody else knows: {persona.goal}"
    return Identity(agent.name, agent.role, character.lstrip(), briefing, standing)
