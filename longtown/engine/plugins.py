"""A user's own modules, named in a config's `plugins`."""

import importlib
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Protocol, TypeVar

from longtown.agents.decision import Decision, Observation, Policy
from longtown.errors import BadInput
from longtown.world.text import digest


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
N = TypeVar("N", bound=_Named)


@dataclass(frozen=True)
class NamedPolicy:
    name: str
    decide: Policy

    def __call__(self, observation: Observation) -> Decision:
        decision: object = self.decide(observation)
        if not isinstance(decision, Decision):
            raise BadInput(
                f"plugins: the policy '{self.name}' returned {type(decision).__name__}. "
                "Return a Decision; Decision() ends the turn."
            )
        return decision


def policy(function: Policy) -> NamedPolicy:
    """Offer a plugin's function as the models `scripted/NAME` and `mock/NAME`."""
    return NamedPolicy(function.__name__, function)


def load_plugins(names: Iterable[str]) -> list[ModuleType]:
    modules = []
    for name in names:
        try:
            modules.append(
                _load_file(name) if name.endswith(".py") else importlib.import_module(name)
            )
        except (Exception, SystemExit) as error:
            raise BadInput(f"plugins: cannot load '{name}': {_fault(error)}") from error
    return modules


def found_in(modules: Iterable[ModuleType], kind: type[T]) -> list[T]:
    """The module-level objects of one kind, in order of definition and each once."""
    values = (value for module in modules for value in vars(module).values())
    return list({id(value): value for value in values if isinstance(value, kind)}.values())


def with_plugins(standard: Iterable[N], modules: Iterable[ModuleType], kind: type[N]) -> list[N]:
    """The standard tools, effects or the like, and the plugins'. A plugin's name wins."""
    found = {each.name: each for each in standard}
    own: dict[str, N] = {}
    for each in found_in(modules, kind):
        # A plugin may have imported a standard one, to call it.
        if found.get(each.name) is not each and own.setdefault(each.name, each) is not each:
            raise BadInput(f"plugins: two of them define '{each.name}'. Rename one.")
    return list((found | own).values())


def _load_file(name: str) -> ModuleType:
    path = Path(name).resolve()
    source = path.read_bytes()
    # The source is part of the name, so that a notebook picks up an edited file. It is compiled
    # here, as Python's cache of bytecode misses an edit made within a second of the last.
    module_name = f"longtown_plugin_{digest([str(path), source.hex()])}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]


def _fault(error: BaseException) -> str:
    """What went wrong and, if the plugin's code had begun to run, on which of its lines."""
    fault = f"{type(error).__name__}: {error}".rstrip(".: ")
    frames = traceback.extract_tb(error.__traceback__)
    if line := next((frame.lineno for frame in frames if frame.name == "<module>"), None):
        return f"line {line} raised {fault}."
    if isinstance(error, SyntaxError):
        return f"{fault}."
    return f"{fault}. Name an installed module or the path of a .py file."
