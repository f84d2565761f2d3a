"""One way to run many jobs: in this process, on this machine's cores, or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from itertools import islice
from typing import Any, Protocol, TypeVar

from longtown.errors import BadInput, LongtownError, Paused, require_extra

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 1024
ATTEMPTS = 3
_POLL_SECONDS = 2.0
_CONNECT_SECONDS = 10
# Jobs already fill the cores, so a numerical library's own threads would only compete with them.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)


class WorkerLost(LongtownError):
    """A job's process died every time the job was tried."""

    def __init__(self) -> None:
        super().__init__("The worker process died on every attempt. It may be out of memory.")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job | None],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_lost: Callable[[Job, WorkerLost], Result] | None = None,
) -> Generator[tuple[Job, Result], None, None]:
    """Yield `(job, function(job))` as each finishes.

    `workers` defaults to every core, and 1 runs the jobs in this process. With a `scheduler`, it
    caps how many are on the cluster at once. The next job is drawn only when a worker is free and
    every finished result has been yielded, so `jobs` may be a generator that reacts to results;
    it may yield None for "nothing now", which ends the work if no job is running. Leaving the loop
    stops the local workers. A job whose worker dies is run again, so it must be safe to repeat. An
    exception in a job is raised here.
    """
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise BadInput(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}.")
    if scheduler:
        pool: _Pool = _Cluster(scheduler, workers)
    elif (count := workers or local_cores()) > 1:
        pool = _Cores(count)
    else:
        yield from ((job, function(job)) for job in _ready(iter(jobs)))
        return
    with closing(pool):
        yield from _feed(pool, function, iter(jobs), on_lost)


def local_cores() -> int:
    """The cores this process may use, within any container's or Slurm's allowance."""
    import loky

    return int(loky.cpu_count())


class _Pool(Protocol):
    def size(self) -> int: ...

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]: ...

    def collect(self, future: Future[Result]) -> Result:
        """The finished future's result. Raises WorkerLost if its process died."""

    def close(self) -> None: ...


def _ready(jobs: Iterator[Job | None]) -> Iterator[Job]:
    while (job := next(jobs, None)) is not None:
        yield job


def _feed(
    pool: _Pool,
    function: Callable[[Job], Result],
    jobs: Iterator[Job | None],
    on_lost: Callable[[Job, WorkerLost], Result] | None,
) -> Iterator[tuple[Job, Result]]:
    running: dict[Future[Result], tuple[Job, int]] = {}
    while True:
        for job in islice(_ready(jobs), max(0, pool.size() - len(running))):
            running[pool.submit(function, job)] = job, 1
        if not running:
            return
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            job, attempt = running.pop(future)
            try:
                result = pool.collect(future)
            except WorkerLost as lost:
                if attempt < ATTEMPTS:
                    running[pool.submit(function, job)] = job, attempt + 1
                    continue
                if on_lost is None:
                    raise
                result = on_lost(job, lost)
            yield job, result


class _Cores:
    """Loky starts processes without importing `__main__`, so notebooks and bare scripts work.

    Each process has an executor of its own, because one death breaks a whole executor.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._idle: list[Any] = []
        self._busy: dict[Future[Any], Any] = {}

    def size(self) -> int:
        return self._count

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        import loky

        if self._idle:
            executor = self._idle.pop()
        else:
            executor = loky.ProcessPoolExecutor(
                1, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        try:
            future: Future[Result] = executor.submit(function, job)
        except loky.BrokenProcessPool:
            return self.submit(function, job)
        self._busy[future] = executor
        return future

    def collect(self, future: Future[Result]) -> Result:
        from loky.process_executor import TerminatedWorkerError

        executor = self._busy.pop(future)
        if isinstance(future.exception(), TerminatedWorkerError):
            raise WorkerLost
        self._idle.append(executor)
        return future.result()

    def close(self) -> None:
        for executor in [*self._idle, *self._busy.values()]:
            executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it: an orphan would go on spending money."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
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
        self._executor = self._client.get_executor(pure=False)
        if not self._threads():
            logging.getLogger(__name__).warning("Waiting for workers to join %s.", address)

    def size(self) -> int:
        return max(1, min(self._limit, self._threads()))

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        # Dask looks inside lists and tuples for tasks of its own; a closure keeps the job whole.
        future: Future[Result] = self._executor.submit(lambda: function(job))
        return future

    def collect(self, future: Future[Result]) -> Result:
        import distributed

        if future.cancelled():
            raise _scheduler_gone()
        if isinstance(future.exception(), distributed.KilledWorker):
            raise WorkerLost
        return future.result()

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()

    def _threads(self) -> int:
        if self._client.status != "running":
            raise _scheduler_gone()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise _scheduler_gone() from error


def _scheduler_gone() -> Paused:
    return Paused("The Dask scheduler went away. Start it again, then repeat this command.")
