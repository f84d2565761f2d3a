"""Pools of workers: this process, and processes on this machine's cores.

A job that is a coroutine goes on its process's one event loop, so one process plays many worlds.
"""

import asyncio
import atexit
import gc
import importlib
import itertools
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Protocol, TypeVar

from longtown.errors import LongtownError

Job = TypeVar("Job")
Result = TypeVar("Result")
Work = Callable[[Job], Coroutine[Any, Any, Result] | Result]

MAX_WORKERS = 1024
# A little more than a run waits for its replies in flight.
_STOPPING_SECONDS = 5
_MOST_STARTED_EARLY = 2
# Jobs already fill the cores, so a numerical library's own threads would only compete with them.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)


class WorkerLost(LongtownError):
    """A job's process died."""

    def __init__(self) -> None:
        super().__init__("The worker process died on every attempt. It may be out of memory.")


class Pool(Protocol):
    def size(self) -> int:
        """How many jobs can have a worker each."""

    def submit(self, function: Work[Job, Result], job: Job) -> Future[Result]: ...

    def collect(self, future: Future[Result]) -> Result:
        """The finished future's result. Raises WorkerLost if its process died."""
        return future.result()

    def close(self) -> None:
        """Running jobs are cancelled as by Ctrl-C, so that they store what they have paid for."""


def local_cores() -> int:
    """The cores this process may use, within any container's or Slurm's allowance."""
    import loky

    return int(loky.cpu_count())


class ThisProcess(Pool):
    """A plain function runs at once, and a coroutine on an event loop in another thread."""

    def __init__(self) -> None:
        self._loop: Future[asyncio.AbstractEventLoop] | None = None
        self._jobs: dict[asyncio.Task[None], Future[Any]] = {}
        self._closing, self._closed = asyncio.Event(), threading.Event()
        self._starting = threading.Lock()

    def size(self) -> int:
        return 1

    def submit(self, function: Work[Job, Result], job: Job) -> Future[Result]:
        future: Future[Result] = Future()
        try:
            started = function(job)
        except Exception as error:
            future.set_exception(error)
            return future
        if not isinstance(started, Coroutine):
            future.set_result(started)
            return future
        with self._starting:
            if self._loop is None or self._closed.is_set():
                self._loop, self._jobs = Future(), {}
                self._closing, self._closed = asyncio.Event(), threading.Event()
                threading.Thread(target=self._run_loop, args=[self._loop], daemon=True).start()
        self._loop.result().call_soon_threadsafe(self._start, started, future)
        return future

    def close(self) -> None:
        if self._loop:
            with suppress(RuntimeError):
                self._loop.result().call_soon_threadsafe(self._closing.set)
            self._closed.wait()

    def _run_loop(self, announced: Future[asyncio.AbstractEventLoop]) -> None:
        from longtown.engine.blocking import run_blocking

        async def serve() -> None:
            announced.set_result(asyncio.get_running_loop())
            await self._closing.wait()
            # Only the jobs: each lets its own tasks wait for their replies in flight.
            for task in self._jobs:
                task.cancel()
            await asyncio.gather(*self._jobs, return_exceptions=True)

        try:
            run_blocking(serve())
        except BaseException as error:
            # A job called `sys.exit`, which ends the loop.
            for future in self._jobs.values():
                future.set_exception(error)
        finally:
            self._closed.set()

    def _start(self, work: Coroutine[Any, Any, Result], future: Future[Result]) -> None:
        async def finish() -> None:
            try:
                future.set_result(await work)
            except Exception as error:
                future.set_exception(error)
            except asyncio.CancelledError:
                if task.cancelling():
                    raise
                future.set_exception(LongtownError("A job cancelled itself."))
            del self._jobs[task]

        task = asyncio.create_task(finish())
        self._jobs[task] = future


class _Process:
    """Loky starts a process without importing `__main__`, so notebooks and bare scripts work."""

    def __init__(self, modules: Sequence[str] = ()) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self._pipe, theirs = context.Pipe()
        arguments = (theirs, os.getpid(), modules)
        self._process = context.Process(target=_serve, args=arguments, env=_ONE_THREAD)
        with _ctrl_c_held():
            self._process.start()
        theirs.close()
        atexit.register(self.kill)  # Else Python would wait for it, and it for its parent.
        self.jobs: dict[int, Future[Any]] = {}
        self.ended: Future[None] = Future()
        self._numbers, self._lock = itertools.count(), threading.Lock()
        threading.Thread(target=self._receive, daemon=True).start()

    def submit(self, task: bytes) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            if self.ended.done():
                future.set_exception(WorkerLost())
            self.jobs[number := next(self._numbers)] = future
        self.send((number, task))
        return future

    def send(self, message: tuple[int, bytes] | None) -> None:
        """None asks it to stop, which a signal could not do cleanly on Windows."""
        with suppress(OSError):
            self._pipe.send(message)

    def kill(self) -> None:
        atexit.unregister(self.kill)
        if self._process.is_alive():
            with suppress(OSError):
                # On Windows any signal kills.
                os.kill(self._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._process.join()

    def _receive(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, outcome = self._pipe.recv()
                future = self.jobs.pop(number)
                try:
                    result, error = pickle.loads(outcome)
                except Exception as unreadable:
                    result, error = None, unreadable
                future.set_exception(error) if error else future.set_result(result)
        with self._lock:
            self.ended.set_result(None)
            for future in self.jobs.values():
                future.set_exception(WorkerLost())


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process that starts meanwhile inherits the block, and so has it from the first."""
    if sys.platform == "win32":
        yield
        return
    from loky.backend import resource_tracker

    resource_tracker.ensure_running()  # Starting it would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_started_early: list[_Process] = []


@contextmanager
def starting_early(workers: int | None, *modules: str) -> Iterator[None]:
    """Let the next pool's first workers import these modules while this process does its own."""
    count = workers or local_cores()
    try:
        while count > 1 and len(_started_early) < _MOST_STARTED_EARLY:
            _started_early.append(_Process(modules))
        yield
    finally:
        while _started_early:
            _started_early.pop().kill()


class Cores(Pool):
    def __init__(self, count: int) -> None:
        self._count = count
        self._processes = [_started_early.pop() for _ in range(len(_started_early))]

    def size(self) -> int:
        return self._count

    def submit(self, function: Work[Job, Result], job: Job) -> Future[Result]:
        import cloudpickle

        for dead in [each for each in self._processes if each.ended.done()]:
            self._processes.remove(dead)
            dead.kill()
        if len(self._processes) < self._count and all(each.jobs for each in self._processes):
            self._processes.append(_Process())
        least_busy = min(self._processes, key=lambda each: len(each.jobs))
        return least_busy.submit(cloudpickle.dumps(partial(function, job)))

    def close(self) -> None:
        try:
            busy = [each for each in self._processes if each.jobs]
            for process in busy:
                process.send(None)
            wait([process.ended for process in busy], _STOPPING_SECONDS)
        finally:
            for process in self._processes:
                process.kill()


def _serve(pipe: Any, parent: int, modules: Sequence[str]) -> None:
    """A worker's life. It leaves Ctrl-C to its parent."""
    import cloudpickle

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    pool, tasks, sending = ThisProcess(), queue.SimpleQueue[tuple[int, bytes]](), threading.Lock()

    def listen() -> None:
        """An orphan would go on spending money, so it never outlives its parent."""
        import psutil

        with suppress(EOFError, OSError, psutil.Error):
            # Not `getppid`, which on Windows stays the same when the parent has died.
            followed = psutil.Process(parent)
            while followed.is_running() and followed.status() != psutil.STATUS_ZOMBIE:
                if pipe.poll(0.25):
                    if (task := pipe.recv()) is None:
                        pool.close()
                        break
                    tasks.put(task)
        os._exit(0)

    def answer(number: int, future: Future[Any]) -> None:
        error = future.exception()
        if error and not isinstance(error, Exception):
            os._exit(1)
        if error and not isinstance(error, LongtownError):
            error.add_note("In a worker:\n" + "".join(traceback.format_exception(error)))
        try:
            outcome = cloudpickle.dumps((None, error) if error else (future.result(), None))
        except Exception as unsendable:
            outcome = pickle.dumps((None, LongtownError(repr(error or unsendable))))
        with sending, suppress(OSError):
            pipe.send((number, outcome))

    threading.Thread(target=listen, daemon=True).start()
    try:
        gc.disable()
        for module in modules:
            importlib.import_module(module)
        # What is loaded by now stays for good, so no collection need look at it.
        gc.freeze()
        gc.enable()
        while True:
            number, task = tasks.get()
            started: Future[Any] = pool.submit(lambda task: pickle.loads(task)(), task)
            started.add_done_callback(partial(answer, number))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        pool.close()
        os._exit(1)
