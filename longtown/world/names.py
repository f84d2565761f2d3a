"""Matching names as models write them: any case or spacing, or a unique prefix."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

from longtown.errors import did_you_mean
from longtown.world.text import one_line
from longtown.world.turn import Refusal

T = TypeVar("T")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_LISTED = 12


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return _NOT_A_LETTER.sub("", name.casefold().strip().removeprefix("the "))


def listing(names: Sequence[str]) -> str:
    """A few names, for a refusal that says what would work."""
    return ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else "")


def match(
    written: str, options: Iterable[T], names_of: Callable[[T], Sequence[str]], what: str
) -> T:
    """The one option that `written` names, or a `Refusal`.

    `names_of` gives an option's names, the one to show first. `what` reads like "place".
    """
    wanted = fold(written[:200])
    named = [(option, names_of(option)) for option in options]
    found = [(o, names) for o, names in named if any(fold(n) == wanted for n in names)]
    if not found and wanted:
        found = [(o, names) for o, names in named if any(fold(n).startswith(wanted) for n in names)]
    if len(found) == 1:
        return found[0][0]
    quoted = one_line(written, 40)
    if found:
        raise Refusal(f"'{quoted}' could be {listing([names[0] for _, names in found])}.")
    known = [names[0] for _, names in named]
    hint = did_you_mean(written, known[:200]) or (known and f" Choose from: {listing(known)}.")
    raise Refusal(f"There is no {what} called '{quoted}'.{hint or ' There is none just now.'}")
