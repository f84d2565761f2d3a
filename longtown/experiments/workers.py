"""One way to run many jobs: in this process, on this machine's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial
from typing import Any

from longtown.agents.consent import Consent
from longtown.errors import BadInput
from longtown.experiments.cluster import Cluster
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
_POLL_SECONDS = 2.0


def run_jobs(
    function: Work[Job, Result],
    jobs: Iterable[Job | None],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    at_once: int = 1,
    on_lost: Callable[[Job, WorkerLost], Result] | None = None,
) -> Generator[tuple[Job, Result], None, None]:
    """Yield each job with its result as it ends. `function` may return a coroutine.

    `workers` defaults to every core, and 1 is this process. Up to `at_once` coroutines share them.
    With a `scheduler`, each job has one of the cluster's threads, and `workers` caps how many.

    The next job is drawn only when there is room and every result has been yielded, so `jobs` may
    react to results; None means "nothing now", which ends the work if no job is running. A job
    whose worker dies is run again. After an exception no more start, and it is raised here once
    the running ones have ended. Leaving the loop stops them.
    """
    check_workers(workers)
    count = workers or local_cores()
    pool: Pool = (
        Cluster(scheduler, workers) if scheduler else Cores(count) if count > 1 else ThisProcess()
    )
    if not isinstance(pool, ThisProcess):
        function = partial(_with_consent, Consent.of_this_user(), function)
    with closing(pool):
        yield from _feed(pool, function, iter(jobs), 1 if scheduler else at_once, on_lost)


def _with_consent(consent: Consent, function: Callable[[Job], Any], job: Job) -> Any:
    consent.adopt()
    return function(job)


def check_workers(workers: int | None) -> None:
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
        raise BadInput(f"--workers must be from 1 to {MAX_WORKERS}, not {workers!r}.")


def _feed(
    pool: Pool,
    function: Work[Job, Result],
    jobs: Iterator[Job | None],
    at_once: int,
    on_lost: Callable[[Job, WorkerLost], Result] | None,
) -> Iterator[tuple[Job, Result]]:
    running: dict[Future[Result], tuple[Job, int]] = {}
    again: deque[tuple[Job, int]] = deque()
    failure: Exception | None = None
    while True:
        # A last attempt gets a worker to itself, so that no job is lost for another's crash.
        alone = any(attempt == ATTEMPTS for _, attempt in (*again, *running.values()))
        room = max(pool.size(), 1 if alone else at_once)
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
