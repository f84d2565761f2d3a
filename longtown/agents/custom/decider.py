"""Deciding by a user's class. Each decision is a recorded input, so a replay needs no class."""

import asyncio
import inspect
import re
import traceback
from collections.abc import Awaitable, Callable
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from longtown.agents.custom import state
from longtown.agents.custom.model_access import BuiltinAsk, ModelAccess, current
from longtown.agents.custom.observation import day_of, observation_of, recallable
from longtown.agents.custom.state import AgentState, Unsaveable
from longtown.agents.decision import Decision, Observation, Reflection, ReflectionInput
from longtown.agents.failure_watch import FailureWatch
from longtown.agents.model_decider import ModelDecider, UnprobedDecider
from longtown.agents.open_turn import read_call
from longtown.agents.prompts.prompter import Prompter, TurnPrompt
from longtown.agents.scripted import reflect_by_rule
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.world.inputs import DECISION, Answer, Call, Recorder
from longtown.world.names import fold
from longtown.world.state import State
from longtown.world.text import digest, one_line


@dataclass
class Host:
    """What the engine lends to every custom agent of a world."""

    find_class: Callable[[str], type]
    state: State


@dataclass
class _Carried:
    prompt: TurnPrompt
    builtin: Decision | None  # If the agent passed it on unchanged, its conversation goes on.


class CustomDecider:
    instant = False

    def __init__(
        self,
        name: str,
        settings: ModelSettings,
        model: ModelDecider | UnprobedDecider | None,
        prompter: Prompter,
        recorder: Recorder,
        host: Host,
    ) -> None:
        self._name, self._label = name, f"agent/{name}"
        self._asked = [fold(name), settings.name, settings.params, settings.reasoning_effort]
        self._model = model
        self._prompter = prompter
        self._recorder = recorder
        self._host = host
        self._watch = FailureWatch(settings, recorder)
        self._instances: dict[str, tuple[Any, str]] = {}  # Each with the state that it is in.

    async def decide(self, observation: Observation) -> Decision:
        last: _Carried | None = observation.previous.carried if observation.previous else None
        earlier = last.prompt if last else None
        prompt = self._prompter.turn(observation, 0, earlier)
        seen = replace(observation, previous=last.builtin if last else None)
        access = ModelAccess(self._label, self._model, self._recorder, self._watch, seen, earlier)
        builtin: Decision | None = None

        async def work(instance: Any) -> dict[str, Any]:
            nonlocal builtin
            decision = await _awaited(instance.decide(observation_of(seen, prompt)))
            if not isinstance(decision, Decision):
                raise _Mistake(
                    f"returned {type(decision).__name__} from decide. Return a Decision; "
                    "Decision() ends the turn."
                )
            calls = [_plain(call) for call in decision.calls]
            kept = [each for each in access.builtin if list(map(_plain, each[1].calls)) == calls]
            ask, builtin = kept[-1] if kept else (None, None)
            return {
                "calls": calls,
                "reason": str(decision.reason),
                "goes_on": bool(decision.goes_on),
                "troubles": access.troubles + ["lost"] * (access.last_unusable and not calls),
                "builtin": asdict(ask) if ask else None,
            }

        memories = [(memory.id, memory.text) for memory in recallable(seen)]
        luck = copy(seen.luck).below(2**62)
        shown = [prompt.messages, prompt.form.digest, seen.view, memories, luck]
        value = await self._recorded(access, shown, work)
        if value["builtin"] and builtin is None:
            builtin = await access.run(BuiltinAsk(**value["builtin"]))
        calls = [Call(**call) for call in value["calls"]]
        troubles, carried = tuple(value["troubles"]), _Carried(prompt, builtin)
        return Decision(calls, value["reason"], troubles, carried, value["goes_on"])

    async def reflect(self, day: ReflectionInput) -> Reflection:
        access = ModelAccess(self._label, self._model, self._recorder, self._watch, day)

        async def work(instance: Any) -> dict[str, Any]:
            if not hasattr(instance, "reflect"):
                model = self._model
                made = await access.shielded(model.reflect(day)) if model else reflect_by_rule(day)
                return asdict(made)
            text = await _awaited(instance.reflect(day_of(day))) or ""
            if not isinstance(text, str):
                raise _Mistake(f"returned {type(text).__name__} from reflect. Return text or None.")
            cited = [each.id for each in day.episodes if f"[{each.id}]" in text]
            troubles = access.troubles + ["lost"] * (access.last_unusable and not text)
            return {"text": text, "sources": cited, "troubles": troubles}

        shown = [self._prompter.reflection(day, 0).messages, [m.text for m in day.episodes]]
        value = await self._recorded(access, shown, work)
        return Reflection(value["text"], tuple(value["sources"]), tuple(value["troubles"]))

    async def _recorded(
        self, access: ModelAccess, shown: object, work: Callable[[Any], Awaitable[dict[str, Any]]]
    ) -> dict[str, Any]:
        key, entities, owner = access.about.key, self._host.state, fold(self._name)
        entity = entities.get(AgentState, key.agent)
        before = entity.json if entity and entity.owner == owner else ""

        async def fetch() -> Answer:
            value, after = await self._run(access, before, work)
            return Answer(value | {"state": state.edit_between(before, after)})

        value: dict[str, Any] = await self._recorder.ask(
            key._replace(purpose=key.purpose + DECISION),
            digest([self._asked, shown, before]),
            fetch,
        )
        after = state.edited(before, value["state"])
        if entity is None:
            entities.add(AgentState(key.agent, owner, after))
        elif after != before:
            entity.owner, entity.json = owner, after
        return value

    async def _run(
        self, access: ModelAccess, before: str, work: Callable[[Any], Awaitable[dict[str, Any]]]
    ) -> tuple[dict[str, Any], str]:
        kind, about = self._class, access.about
        token, cancelled = current.set(access), False
        try:
            instance = self._instance(kind, about.key.agent, before)
            value = await work(instance)
            after = state.save(instance)
        except asyncio.CancelledError:
            cancelled = True
            raise
        except (Exception, SystemExit) as error:
            if access.failure is None:
                raise Paused(
                    f"{self._label}, playing {about.identity.name} in tick {about.key.tick}, "
                    f"{_fault(error, kind)} Nothing is lost, and you may edit the class first."
                ) from error
        finally:
            current.reset(token)
            await access.close(cancelled)
        if access.failure:
            raise access.failure
        self._instances[about.key.agent] = instance, after
        return value, after

    def _instance(self, kind: type, agent: str, saved: str) -> Any:
        instance, held = self._instances.pop(agent, (None, None))
        if held != saved:
            instance = kind()
        # Attributes always make the round trip, so that a resumed agent finds what this one does.
        if saved and (held != saved or not hasattr(instance, "restore")):
            state.restore(instance, saved)
        return instance

    @cached_property
    def _class(self) -> type:
        return self._host.find_class(self._name)


def paused_by_its_agent(reason: str | None) -> bool:
    """Whether a run's reason is a fault in a user's class, which only an edit can mend."""
    return bool(re.match(r"agent/\S+, playing ", reason or ""))


class _Mistake(Exception):
    """The message says what to change in the class."""


async def _awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result


def _plain(call: Any) -> dict[str, Any]:
    return asdict(read_call(call)) | {"problem": getattr(call, "problem", "")}


def _fault(error: BaseException, kind: type) -> str:
    if isinstance(error, _Mistake | Unsaveable):
        return str(error)
    frames = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == kind.__module__
    ]
    said = one_line(f"{type(error).__name__}: {error}".rstrip(".: "), 600)
    return f"raised {said}{frames[-1] if frames else ''}."
