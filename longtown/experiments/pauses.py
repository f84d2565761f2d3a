"""How a command that is repeated to go on, and not resumed by name, says so when it pauses."""

from collections.abc import Iterator
from contextlib import contextmanager

from longtown.engine.recorder import BudgetSpent
from longtown.errors import Paused


class OwnBudgetSpent(Paused):
    """One run of a study has reached the cap in its own config, which --budget does not raise."""


def add_resume_hint(pause: Paused, kept: str = "Nothing is lost") -> Paused:
    """The pause, followed by what was `kept` and by what to do."""
    way = "repeat this command"
    if isinstance(pause, BudgetSpent):
        way = f"{way} with a higher --budget"
    elif isinstance(pause, OwnBudgetSpent):
        way = f"raise each run's own budget in the file, and {way}"
    return Paused(f"{str(pause).removesuffix('.')}. {kept}: {way}.")


@contextmanager
def pausing_the_command() -> Iterator[None]:
    """A pause names the whole command as the way to go on, not one run."""
    try:
        yield
    except Paused as pause:
        raise add_resume_hint(pause) from None
