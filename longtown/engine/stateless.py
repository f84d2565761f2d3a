"""Catching a plugin's policy that keeps state, whose runs could be neither resumed nor replayed."""

import time
from copy import copy, deepcopy
from dataclasses import replace
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from longtown.agents.decision import Decision, Observation
from longtown.engine.plugins import NamedPolicy
from longtown.errors import BadInput

# Checks go on while they have taken less than this, plus this share of the time since the first.
_FREE_SECONDS = 0.5
_SHARE = 0.05


class _Variable(NamedTuple):
    name: str
    owner: object
    attribute: str


class StatelessPolicy:
    """Once a policy's variables have changed, it is also asked with them as they were at first.

    That is what a resumed run would do. A cache or a log changes no answer, and so passes.
    """

    def __init__(self, policy: NamedPolicy) -> None:
        self._policy = policy
        self._first: list[tuple[_Variable, Any]] | None = None
        self._began = self._spent = 0.0

    def __call__(self, observation: Observation) -> Decision:
        began = time.perf_counter()
        if self._first is None:
            variables = _variables_of(self._policy.decide)
            self._first = [(v, _copied(_value(v))) for v in variables]
            self._began = began
        if self._spent > _FREE_SECONDS + _SHARE * (began - self._began):
            return self._policy(observation)
        changed = [(v, first) for v, first in self._first if _differs(_value(v), first)]
        afresh = self._ask_with(changed, observation) if changed else None
        self._spent += time.perf_counter() - began
        decision = self._policy(observation)
        if afresh and list(afresh.calls) != list(decision.calls):
            raise BadInput(
                f"plugins: the policy '{self._policy.name}' keeps state between calls, in "
                f"{', '.join(variable.name for variable, _ in changed)}, so its run could be "
                "neither resumed nor replayed. Make it a class under @agent, whose state is saved "
                "with each tick (docs/agents.md), or draw only on the observation and its luck."
            )
        return decision

    def _ask_with(self, values: list[tuple[_Variable, Any]], seen: Observation) -> Decision:
        now = [(variable, _value(variable)) for variable, _ in values]
        _assign([(variable, _copied(value)) for variable, value in values])
        try:
            return self._policy(replace(seen, luck=copy(seen.luck)))
        finally:
            _assign(now)


def _variables_of(policy: Any) -> list[_Variable]:
    """Where a policy, and the functions and classes of its module that it names, can keep data."""
    found: list[_Variable] = []
    visited: set[int] = set()
    module = getattr(policy, "__module__", None)

    def visit(thing: Any) -> None:
        if isinstance(thing, MethodType):
            found.extend(_Variable(n, thing.__self__, n) for n in vars(thing.__self__))
            thing = thing.__func__
        is_code = isinstance(thing, FunctionType | type) and thing.__module__ == module
        if not is_code or id(thing) in visited:
            return
        visited.add(id(thing))
        own = [_Variable(f"{thing.__name__}.{n}", thing, n) for n in vars(thing) if n[:2] != "__"]
        if isinstance(thing, FunctionType):
            own += _named_by(thing)
        for variable in own:
            if callable(value := _value(variable)):
                visit(value)
            elif isinstance(variable.owner, type) and hasattr(value, "__get__"):
                continue  # A property or a slot.
            elif not isinstance(value, ModuleType) or value.__name__ == "random":
                found.append(variable)

    visit(policy)
    return list({(id(each.owner), each.attribute): each for each in found}.values())


def _named_by(function: FunctionType) -> list[_Variable]:
    names: dict[str, None] = {}
    codes = [function.__code__]
    for code in codes:
        names |= dict.fromkeys(code.co_names)
        codes += [each for each in code.co_consts if isinstance(each, type(code))]
    scope = function.__globals__
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    defaults = [name for name in ("__defaults__", "__kwdefaults__") if getattr(function, name)]
    return [
        *(_Variable(name, scope, name) for name in names if name in scope),
        *(_Variable(name, cell, "cell_contents") for name, cell in cells),
        *(_Variable("a default argument", function, name) for name in defaults),
    ]


def _value(variable: _Variable) -> Any:
    owner, name = variable.owner, variable.attribute
    return owner.get(name) if isinstance(owner, dict) else getattr(owner, name, None)


def _assign(values: list[tuple[_Variable, Any]]) -> None:
    for (_, owner, name), value in values:
        if isinstance(owner, dict):
            owner[name] = value
        else:
            setattr(owner, name, value)


class _Shared(NamedTuple):
    """What cannot be copied, such as a generator or `random`. Asking twice shows if it matters."""

    value: Any


def _copied(value: Any) -> Any:
    if isinstance(value, _Shared):
        return value.value
    try:
        return deepcopy(value)
    except (TypeError, RecursionError):
        return _Shared(value)


def _differs(now: Any, first: Any) -> bool:
    try:
        return bool(now != first)
    except ValueError:  # An array has no one answer.
        return True
