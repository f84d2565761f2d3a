"""A user's own modules, named in a config's `plugins`."""

import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import NamedTuple, Protocol, TypeVar

from longtown.agents.decision import Decision, Observation, Policy
from longtown.errors import BadInput
from longtown.files.state import state_folder
from longtown.world.text import digest


class _Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T")
N = TypeVar("N", bound=_Named)


class _Plugin(NamedTuple):
    module: ModuleType
    source: str


_stored: dict[str, _Plugin] = {}
_marked: dict[Path, str] = {}  # For workers, and in case the state folder cannot be written.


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
    """Runs their code. Where a database supplied the names, pass them through `own_plugins`."""
    return [_load(name).module for name in names]


def plugin_sources(names: Iterable[str]) -> dict[str, str]:
    """The source of each plugin as it was loaded, by name."""
    return {name: _load(name).source for name in names}


def own_plugins(names: object) -> list[str]:
    """Those of a stored config's plugins that this user has run on this machine, and still has.

    A database may come from anyone, so what it names is no reason to run anything.
    """
    return [
        name
        for name in (names if isinstance(names, list | tuple) else ())
        if isinstance(name, str)
        and _has_run(name)
        and (not name.endswith(".py") or Path(name).is_file())
    ]


def require_trusted(names: object) -> None:
    """Refuse a stored config's plugins unless this user has run or trusted them."""
    for name in names if isinstance(names, list | tuple) else ():
        if isinstance(name, str) and not (_has_run(name) or _stands_in(name)):
            raise BadInput(
                f"The stored config names the plugin {name[:300]!r}, which you have not run on "
                "this machine. If you trust the run's author, pass --trust-plugins to resume, "
                "fork or blame."
            )


def trust(sources: Mapping[str, str]) -> None:
    """Load these plugins. One that this machine lacks is run from the source given for it."""
    for name, source in sources.items():
        try:
            _load(name)
        except BadInput:
            if not source or Path(name).is_file():
                raise
            with _faults_of(name):
                _stored[name] = _Plugin(_execute(name, source), source)


@dataclass(frozen=True)
class TrustedPlugins:
    """What this process has loaded, for a worker, which may be on another machine."""

    names: tuple[str, ...]
    sources: dict[str, str]

    @classmethod
    def of_this_process(cls) -> "TrustedPlugins":
        names = tuple(name for mark, name in _marked.items() if mark == _mark_of(name))
        kept = {name: each for name, each in _stored.items() if each.module.__file__ == name}
        return cls(names, {name: each.source for name, each in kept.items() if _stands_in(name)})

    def adopt(self) -> None:
        _marked.update({_mark_of(name): name for name in self.names})
        trust(self.sources)


def load_stored(name: str, source: str) -> str:
    """Run a plugin's stored source. Returns a name under which `load_plugins` finds it."""
    alias = f"{name} (stored as {digest(source)[:8]})"
    with _faults_of(name):
        _stored[alias] = _Plugin(_execute(name, source), source)
    return alias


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


def _load(name: str) -> _Plugin:
    if _stands_in(name):
        return _stored[name]
    with _faults_of(name):
        if name.endswith(".py"):
            path = Path(name).resolve()
            source = decode_source(path.read_bytes())
            plugin = _Plugin(_execute(str(path), source), source)
        else:
            plugin = _imported(importlib.import_module(name))
    if (mark := _mark_of(name)) not in _marked:
        _marked[mark] = name
        with suppress(OSError):
            mark.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            mark.touch()
    return plugin


@cache
def _imported(module: ModuleType) -> _Plugin:
    """Python imports a module once, so its source is read once too."""
    try:
        return _Plugin(module, inspect.getsource(module))
    except (OSError, TypeError):
        return _Plugin(module, "")


def _execute(name: str, source: str) -> ModuleType:
    # The source is part of the name, so that a notebook picks up an edited file. It is compiled
    # here, as Python's cache of bytecode misses an edit made within a second of the last.
    module_name = f"longtown_plugin_{digest([name, source])}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = name
        module.__package__ = "" if name.endswith(".py") else name.rpartition(".")[0]
        try:
            exec(compile(source, name, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]


def _stands_in(name: str) -> bool:
    return name in _stored and not Path(name).is_file()


def _has_run(name: str) -> bool:
    return (mark := _mark_of(name)) in _marked or os.access(mark, os.F_OK)


def _mark_of(name: str) -> Path:
    """An empty file that says that this user has run the plugin."""
    return (
        state_folder()
        / "plugins"
        / digest(str(Path(name).absolute()) if name.endswith(".py") else name)
    )


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise BadInput(f"plugins: cannot load '{name}': {_fault(error)}") from error


def _fault(error: BaseException) -> str:
    """What went wrong and, if the plugin's code had begun to run, on which of its lines."""
    fault = f"{type(error).__name__}: {error}".rstrip(".: ")
    frames = traceback.extract_tb(error.__traceback__)
    if line := next((frame.lineno for frame in frames if frame.name == "<module>"), None):
        return f"line {line} raised {fault}."
    if isinstance(error, SyntaxError):
        return f"{fault}."
    return f"{fault}. Name an installed module or the path of a .py file."
