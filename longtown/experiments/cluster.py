"""Jobs on a Dask cluster, which stop when the command that sent them does.

Dask cannot interrupt a task that has begun. When its client cancels it or disconnects, the worker
only marks it as cancelled, so a job has to look for that mark itself.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any
from uuid import uuid4

from longtown.engine.blocking import run_blocking
from longtown.errors import BadInput, Paused, require_extra
from longtown.experiments.pools import MAX_WORKERS, Job, Pool, Result, Work, WorkerLost

_CONNECT_SECONDS = 10
_STOPPING_SECONDS = 60
_POLL_SECONDS = 0.1

log = logging.getLogger("longtown")
_abandoned: ContextVar[Callable[[], bool] | None] = ContextVar("abandoned", default=None)


def stop_if_abandoned() -> None:
    """Pause a job on a cluster that nobody waits for any more. Elsewhere it does nothing."""
    if (abandoned := _abandoned.get()) and abandoned():
        raise Paused("The command that started it on the cluster has stopped.")


class Cluster(Pool):
    def __init__(self, address: str, limit: int | None) -> None:
        require_extra("cluster", "distributed")
        import distributed

        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise BadInput(
                f"No Dask scheduler answers at '{address}' ({error}). Start one with "
                "`dask scheduler`, and give its address, such as tcp://127.0.0.1:8786."
            ) from error
        self._limit = limit or MAX_WORKERS
        self._executor = self._client.get_executor()
        self._keys: dict[Future[Any], str] = {}
        if not self._threads():
            log.warning("Waiting for workers to join %s.", address)

    def size(self) -> int:
        return max(1, min(self._limit, self._threads()))

    def submit(self, function: Work[Job, Result], job: Job) -> Future[Result]:
        key = f"longtown-{uuid4().hex}"
        # Dask looks inside lists and tuples for tasks of its own; a closure keeps the job whole.
        future: Future[Result] = self._executor.submit(lambda: _watched(function, job), key=key)
        self._keys[future] = key
        return future

    def collect(self, future: Future[Result]) -> Result:
        import distributed

        del self._keys[future]
        if future.cancelled():
            raise _scheduler_gone()
        if isinstance(future.exception(), distributed.KilledWorker):
            raise WorkerLost
        return future.result()

    def close(self) -> None:
        try:
            self._executor.shutdown(wait=False)
            if self._keys:
                with suppress(OSError):
                    self._wait_until_stopped()
        finally:
            with _without_cancellations(logging.getLogger("distributed.client")):
                self._client.close()

    def _wait_until_stopped(self) -> None:
        """Until then the jobs hold their runs, and the same command could not go on with them."""
        keys, deadline = list(self._keys.values()), time.monotonic() + _STOPPING_SECONDS
        log.info("Stopping the cluster's runs once their replies are in. Ctrl-C skips the wait.")
        while self._client.status == "running" and time.monotonic() < deadline:
            if not any(self._client.run(_has_any, keys, on_error="ignore").values()):
                return
            time.sleep(_POLL_SECONDS)

    def _threads(self) -> int:
        if self._client.status != "running":
            raise _scheduler_gone()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise _scheduler_gone() from error


@contextmanager
def _without_cancellations(logger: logging.Logger) -> Iterator[None]:
    """Closing a client that is trying to reconnect cancels that, and Dask logs it as an error."""

    def wanted(record: logging.LogRecord) -> bool:
        return not isinstance(record.msg, asyncio.CancelledError)

    logger.addFilter(wanted)
    try:
        yield
    finally:
        logger.removeFilter(wanted)


def _watched(function: Work[Job, Result], job: Job) -> Result:
    from distributed import Status, get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # A worker that has lost its scheduler closes, and gives its tasks half a minute more.
    gone = (Status.closing, Status.closed)
    token = _abandoned.set(lambda: task.state == "cancelled" or worker.status in gone)
    try:
        started = function(job)
        return run_blocking(started) if isinstance(started, Coroutine) else started
    finally:
        _abandoned.reset(token)


def _has_any(keys: Collection[str], dask_worker: Any) -> bool:
    return any(key in dask_worker.state.tasks for key in keys)


def _scheduler_gone() -> Paused:
    return Paused("The Dask scheduler went away. Start it again, then repeat this command.")
