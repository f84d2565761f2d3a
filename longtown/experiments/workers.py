"""One way to run many jobs: in this process, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial
from itertools import islice

from longtown.agents.consent import Consent
from longtown.errors import BadInput, Paused
from longtown.experiments.cluster import Cluster
from longtown.experiments.pools import (
    MAX_WORKERS,
    Cores,
    Job,
    Pool,
    Result,
    WorkerLost,
    local_cores,
)

ATTEMPTS = 3
_POLL_SECONDS = 2.0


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
    stops the running jobs. A job whose worker dies is run again, so it must be safe to repeat. An
    exception in a job is raised here; `Paused` only once the jobs that were running have ended.
    """
    check_workers(workers)
    if scheduler:
        pool: Pool = Cluster(scheduler, workers)
    elif (count := workers or local_cores()) > 1:
        pool = Cores(count)
    else:
        yield from ((job, function(job)) for job in _ready(iter(jobs)))
        return
    with closing(pool):
        yield from _feed(
            pool, partial(_work, Consent.of_this_user(), function), iter(jobs), on_lost
        )


def _work(consent: Consent, function: Callable[[Job], Result], job: Job) -> Result:
    consent.adopt()
    return function(job)


def check_workers(workers: int | None) -> None:
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
        raise BadInput(f"--workers must be from 1 to {MAX_WORKERS}, not {workers!r}.")


def _ready(jobs: Iterator[Job | None]) -> Iterator[Job]:
    while (job := next(jobs, None)) is not None:
        yield job


def _feed(
    pool: Pool,
    function: Callable[[Job], Result],
    jobs: Iterator[Job | None],
    on_lost: Callable[[Job, WorkerLost], Result] | None,
) -> Iterator[tuple[Job, Result]]:
    running: dict[Future[Result], tuple[Job, int]] = {}
    pause: Paused | None = None
    while True:
        for job in () if pause else islice(_ready(jobs), max(0, pool.size() - len(running))):
            running[pool.submit(function, job)] = job, 1
        if not running:
            break
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            job, attempt = running.pop(future)
            try:
                result = pool.collect(future)
            except Paused as paused:
                pause = pause or paused
                continue
            except WorkerLost as lost:
                if attempt < ATTEMPTS:
                    running[pool.submit(function, job)] = job, attempt + 1
                    continue
                if on_lost is None:
                    raise
                result = on_lost(job, lost)
            yield job, result
    if pause:
        raise pause
