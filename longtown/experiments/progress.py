"""How long work says how far it has got, with no argument for that in any public function."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longtown.store.listing import StoredRun
    from longtown.store.records import TickRecord


class Progress:
    """This one shows nothing."""

    # One world, in `run`, `resume`, `fork` or `replay`.
    def started(self, run: "StoredRun", ticks: int) -> None: ...

    def ticked(self, record: "TickRecord") -> None: ...

    def waiting(self, what: str) -> None: ...

    # Many jobs.
    def counted(self, stage: str, done: int, total: int) -> None: ...

    def run_stopped(self, run: "StoredRun", done: int, total: int) -> None: ...


_current: ContextVar[Progress] = ContextVar("progress")


def current_progress() -> Progress:
    """Call it in the caller's thread: other threads and workers do not inherit it."""
    return _current.get(Progress())


@contextmanager
def reporting_to(progress: Progress) -> Iterator[None]:
    token = _current.set(progress)
    try:
        yield
    finally:
        _current.reset(token)
