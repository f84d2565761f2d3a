"""One way to run many jobs: in this process, on this machine's cores, or on a Dask cluster."""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Coroutine, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import uuid4

from longtown.agents.consent import Consent
from longtown.engine.blocking import run_blocking
from longtown.engine.plugins import TrustedPlugins
from longtown.errors import BadInput, Paused, require_extra
from longtown.experiments.pools import (
    MAX_WORKERS,
    Cores,
    Job,
    Pool,
    Result,
    ThisProcess,
    Work,
    WorkerLost,
    local_cores,
)

ATTEMPTS = 3
_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 10
_STOPPING_SECONDS = 60
_STOPPED_POLL_SECONDS = 0.1

log = logging.getLogger("longtown")
_abandoned: ContextVar[Callable[[], bool] | None] = ContextVar("abandoned", default=None)
_shared_loop = ThisProcess()  # Of a Dask worker.


def run_jobs(
    function: Work[Job, Result],
    jobs: Iterable[Job | None],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    at_once: int | Callable[[], int] = 1,
    on_lost: Callable[[Job, WorkerLost], Result] | None = None,
) -> Generator[tuple[Job, Result], None, None]:
    """Yield each job with its result as it ends. `function` may return a coroutine.

    `workers` defaults to every core, and 1 is this process. Up to `at_once` coroutines share them;
    as a function, it is asked again and again. With a `scheduler`, they share the cluster's
    workers, and `workers` caps how many jobs run.

    The next job is drawn only when there is room and every result has been yielded, so `jobs` may
    react to results; None means "nothing now", which ends the work if no job is running. A job
    whose worker dies is run again. After an exception no more start, and it is raised here once
    the running ones have ended. Leaving the loop stops them.
    """
    check_workers(workers)
    count = workers or local_cores()
    pool: Pool = (
        Cluster(scheduler, workers, at_once != 1)
        if scheduler
        else Cores(count)
        if count > 1
        else ThisProcess()
    )
    if not isinstance(pool, ThisProcess):
        function = partial(
            _as_this_user, Consent.of_this_user(), TrustedPlugins.of_this_process(), function
        )

    def width() -> int:
        wanted = at_once() if callable(at_once) else at_once
        return min(wanted, workers) if scheduler and workers else wanted

    with closing(pool):
        yield from _feed(pool, function, iter(jobs), width, on_lost)


def _as_this_user(
    consent: Consent, plugins: TrustedPlugins, function: Callable[[Job], Any], job: Job
) -> Any:
    consent.adopt()
    plugins.adopt()
    return function(job)


def check_workers(workers: int | None) -> None:
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
        raise BadInput(f"--workers must be from 1 to {MAX_WORKERS}, not {workers!r}.")


def _feed(
    pool: Pool,
    function: Work[Job, Result],
    jobs: Iterator[Job | None],
    at_once: Callable[[], int],
    on_lost: Callable[[Job, WorkerLost], Result] | None,
) -> Iterator[tuple[Job, Result]]:
    running: dict[Future[Result], tuple[Job, int]] = {}
    again: deque[tuple[Job, int]] = deque()
    failure: Exception | None = None
    while True:
        # A last attempt gets a worker to itself, so that no job is lost for another's crash.
        alone = any(attempt == ATTEMPTS for _, attempt in (*again, *running.values()))
        room = max(pool.size(), 1 if alone else at_once())
        while not failure and len(running) < room:
            job, attempt = again.popleft() if again else (next(jobs, None), 1)
            if job is None:
                break
            running[pool.submit(function, job)] = job, attempt
        if not running:
            break
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            ended, attempt = running.pop(future)
            try:
                result = pool.collect(future)
            except Exception as error:
                if isinstance(error, WorkerLost) and attempt < ATTEMPTS:
                    again.append((ended, attempt + 1))
                elif isinstance(error, WorkerLost) and on_lost:
                    yield ended, on_lost(ended, error)
                else:
                    failure = failure or error
            else:
                yield ended, result
    if failure:
        raise failure


def stop_if_abandoned() -> None:
    """Pause a job on a cluster that nobody waits for any more. Elsewhere it does nothing."""
    if (abandoned := _abandoned.get()) and abandoned():
        raise Paused("The command that started it on the cluster has stopped.")


class Cluster(Pool):
    """Its jobs stop when the command that sent them does.

    Dask cannot interrupt a task that has begun. When its client cancels it or disconnects, the
    worker only marks it as cancelled, so a job has to look for that mark itself.

    Jobs that `wait` share one event loop in each worker, and give their thread's place back.
    """

    def __init__(self, address: str, limit: int | None, wait: bool) -> None:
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
        self._wait, self._workers = wait, list[str]()
        self._executors: dict[str | None, Any] = {}
        self._keys: dict[Future[Any], str] = {}
        self._sent_to: dict[Future[Any], str | None] = {}
        if not self._threads():
            log.warning("Waiting for workers to join %s.", address)

    def size(self) -> int:
        return max(1, min(self._limit, self._threads()))

    def submit(self, function: Work[Job, Result], job: Job) -> Future[Result]:
        # Dask counts no load for a task that has given its thread back, so we spread those.
        load, wait = Counter(self._sent_to.values()), self._wait
        worker = min(self._workers, key=load.__getitem__, default=None) if wait else None
        if worker not in self._executors:
            where = {"workers": [worker], "allow_other_workers": True} if worker else {}
            self._executors[worker] = self._client.get_executor(**where)
        key = f"longtown-{uuid4().hex}"
        # Dask looks inside lists and tuples for tasks of its own; a closure keeps the job whole.
        future: Future[Result] = self._executors[worker].submit(
            lambda: _watched(function, job, wait), key=key
        )
        self._keys[future], self._sent_to[future] = key, worker
        return future

    def collect(self, future: Future[Result]) -> Result:
        import distributed

        del self._keys[future], self._sent_to[future]
        if future.cancelled():
            raise _scheduler_gone()
        if isinstance(future.exception(), distributed.KilledWorker):
            raise WorkerLost
        return future.result()

    def close(self) -> None:
        try:
            for executor in self._executors.values():
                executor.shutdown(wait=False)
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
            time.sleep(_STOPPED_POLL_SECONDS)

    def _threads(self) -> int:
        if self._client.status != "running":
            raise _scheduler_gone()
        try:
            threads: dict[str, int] = self._client.nthreads()
        except OSError as error:
            raise _scheduler_gone() from error
        self._workers = list(threads)
        return sum(threads.values())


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


def _watched(function: Work[Job, Result], job: Job, wait: bool) -> Result:
    from distributed import Status, get_worker, secede

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # A worker that has lost its scheduler closes, and gives its tasks half a minute more.
    gone = (Status.closing, Status.closed)
    token = _abandoned.set(lambda: task.state == "cancelled" or worker.status in gone)
    try:
        started = function(job)
        if not isinstance(started, Coroutine):
            return started
        if not wait:
            return run_blocking(started)
        future: Future[Result] = _shared_loop.submit(lambda _: started, None)
        secede()
        if isinstance(future.exception(), SystemExit):
            raise WorkerLost
        return future.result()
    finally:
        _abandoned.reset(token)


def _has_any(keys: Collection[str], dask_worker: Any) -> bool:
    return any(key in dask_worker.state.tasks for key in keys)


def _scheduler_gone() -> Paused:
    return Paused("The Dask scheduler went away. Start it again, then repeat this command.")
