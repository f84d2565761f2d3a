"""The `@agent` decorator, and finding the classes that it has marked."""

import re
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import TypeVar, overload

from longtown.errors import BadInput, did_you_mean
from longtown.world.names import fold

C = TypeVar("C", bound=type)
_MARK = "__longtown_agent__"


@overload
def agent(kind: C, /) -> C: ...
@overload
def agent(*, name: str) -> Callable[[C], C]: ...
def agent(kind: C | None = None, /, *, name: str | None = None) -> C | Callable[[C], C]:
    """Offer a plugin's class, which has `async def decide(observation)`, as `agent/NAME`.

    NAME is `name`, or else the class's name in any letter case.
    """

    def mark(kind: C) -> C:
        if not isinstance(kind, type) or not callable(getattr(kind, "decide", None)):
            raise TypeError("@agent goes on a class that has `async def decide(self, observation)`")
        if hasattr(kind, "save") != hasattr(kind, "restore"):
            raise TypeError(f"{kind.__name__} needs both save and restore, or neither")
        if not re.fullmatch(r"\w[\w.-]*", name or kind.__name__):
            raise TypeError("an agent's name has only letters, digits and . _ -")
        setattr(kind, _MARK, name or kind.__name__)
        return kind

    return mark if kind is None else mark(kind)


def find_class(name: str, plugins: Iterable[ModuleType]) -> type:
    """Letter case, hyphens and underscores do not matter."""
    values = (value for module in plugins for value in vars(module).values())
    marked = {v: vars(v)[_MARK] for v in values if isinstance(v, type) and _MARK in vars(v)}
    found = [kind for kind, own in marked.items() if fold(own) == fold(name)]
    if len(found) > 1:
        raise BadInput(f"plugins: two agents are named '{name}'. Rename one.")
    if not found:
        known = list(marked.values())
        hint = did_you_mean(name, known) or (known and f" Choose from: {', '.join(known)}.")
        raise BadInput(
            f"agent/{name}: no plugin has a class of that name under @agent."
            + (hint or ' Name its file in the config, as in plugins = ["my_agent.py"].')
        )
    return found[0]
