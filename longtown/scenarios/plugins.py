"""A user's own modules, named in a config's `plugins`."""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from longtown.agents.decision import Decision, Observation, Policy
from longtown.errors import BadInput
from longtown.world.text import digest

T = TypeVar("T")


@dataclass(frozen=True)
class NamedPolicy:
    name: str
    decide: Policy

    def __call__(self, observation: Observation) -> Decision:
        return self.decide(observation)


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
        except Exception as error:
            raise BadInput(
                f"plugins: cannot load '{name}' ({type(error).__name__}: {error}). "
                "Name an installed module or the path of a .py file."
            ) from error
    return modules


def found_in(modules: Iterable[ModuleType], kind: type[T]) -> list[T]:
    """The module-level objects of one kind."""
    return [value for m in modules for value in vars(m).values() if isinstance(value, kind)]


def _load_file(name: str) -> ModuleType:
    path = Path(name).resolve()
    # The source is part of the name, so that a notebook picks up an edited file.
    module_name = f"longtown_plugin_{digest([str(path), path.read_bytes().hex()])}"
    if module_name not in sys.modules:
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec and spec.loader
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]
