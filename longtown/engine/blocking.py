"""Running the engine from plain code, whether or not an event loop is already running."""

import asyncio
import gc
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
_ALLOCATIONS_PER_COLLECTION = 100_000
# Fewer than Python's 10, so that finished worlds do not wait long for a full collection.
_COLLECTIONS_PER_OLDER = 4


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels the work, waits for it to stop cleanly, and raises `KeyboardInterrupt`."""
    with _fewer_collections():
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            return _in_a_thread(work)
        return asyncio.run(work)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A tick makes many objects and few cycles, and looking for those took a tenth of its time."""
    before = gc.get_threshold()
    if not 0 < before[0] < _ALLOCATIONS_PER_COLLECTION:
        yield
        return
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION, _COLLECTIONS_PER_OLDER, _COLLECTIONS_PER_OLDER)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _in_a_thread(work: Coroutine[Any, Any, T]) -> T:
    """A notebook's loop is busy with the cell that called us, so the work gets one of its own."""
    task: Future[asyncio.Task[Any] | None] = Future()
    result: Future[T] = Future()

    async def announced() -> T:
        task.set_result(asyncio.current_task())
        return await work

    def run() -> None:
        try:
            result.set_result(asyncio.run(announced()))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="longtown").start()
    try:
        # In short waits, since Windows does not interrupt a long one.
        while not wait([result], timeout=0.5).done:
            pass
    except KeyboardInterrupt:
        if running := task.result():
            with suppress(RuntimeError):
                running.get_loop().call_soon_threadsafe(running.cancel)
        wait([result])
        raise
    return result.result()
