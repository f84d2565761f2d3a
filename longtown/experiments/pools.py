"""What a pool of workers offers, and the pool of processes on this machine's cores."""

import gc
import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any, Protocol, TypeVar

from longtown.errors import LongtownError

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 1024
# A little more than a run waits for its replies in flight.
_STOPPING_SECONDS = 5
_MOST_STARTED_EARLY = 2
# Jobs already fill the cores, so a numerical library's own threads would only compete with them.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1"
)
# Loky would take loading litellm for a leak, and swap the worker for one that we cannot interrupt.
_NEVER_REPLACED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class WorkerLost(LongtownError):
    """A job's process died every time the job was tried."""

    def __init__(self) -> None:
        super().__init__("The worker process died on every attempt. It may be out of memory.")


class Pool(Protocol):
    def size(self) -> int: ...

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]: ...

    def collect(self, future: Future[Result]) -> Result:
        """The finished future's result. Raises WorkerLost if its process died."""

    def close(self) -> None: ...


def local_cores() -> int:
    """The cores this process may use, within any container's or Slurm's allowance."""
    import loky

    return int(loky.cpu_count())


class _Process:
    """Loky starts a process without importing `__main__`, so notebooks and bare scripts work.

    Each has an executor of its own, because one death breaks a whole executor.
    """

    def __init__(self, modules: Sequence[str] = ()) -> None:
        import loky

        self.executor = loky.ProcessPoolExecutor(
            1,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env=_ONE_THREAD | _NEVER_REPLACED,
        )
        with _ctrl_c_held():
            self._pid: Future[int] = self.executor.submit(_load, modules)

    def interrupt(self) -> bool:
        """False if it has begun no job."""
        if not self._pid.done() or self._pid.exception():
            return False
        with suppress(OSError):
            os.kill(self._pid.result(), signal.SIGTERM)
        return True

    def kill(self) -> None:
        self.executor.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """A process that starts meanwhile inherits the block, and so has it from the first."""
    if sys.platform == "win32":
        yield
        return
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


class Cores:
    def __init__(self, count: int) -> None:
        self._count = count
        self._idle = [_started_early.pop() for _ in range(len(_started_early))]
        self._busy: dict[Future[Any], _Process] = {}

    def size(self) -> int:
        return self._count

    def submit(self, function: Callable[[Job], Result], job: Job) -> Future[Result]:
        import loky

        process = self._idle.pop() if self._idle else _Process()
        try:
            future: Future[Result] = process.executor.submit(function, job)
        except loky.BrokenProcessPool:
            return self.submit(function, job)
        self._busy[future] = process
        return future

    def collect(self, future: Future[Result]) -> Result:
        from loky.process_executor import TerminatedWorkerError

        process = self._busy.pop(future)
        if isinstance(future.exception(), TerminatedWorkerError | KeyboardInterrupt):
            process.kill()
            raise WorkerLost
        self._idle.append(process)
        return future.result()

    def close(self) -> None:
        """Running jobs are interrupted as by Ctrl-C, so that they store what they have paid for."""
        try:
            stopping = [future for future, process in self._busy.items() if process.interrupt()]
            wait(stopping, _STOPPING_SECONDS)
        finally:
            for process in [*self._idle, *self._busy.values()]:
                process.kill()


def _load(modules: Sequence[str]) -> int:
    gc.disable()
    for module in modules:
        importlib.import_module(module)
    # What is loaded by now stays for good, so no collection need look at it.
    gc.freeze()
    gc.enable()
    return os.getpid()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it: an orphan would go on spending money."""
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    else:
        # Blocked rather than ignored, since asyncio stops cleanly only from the default handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, _interrupt_once)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _interrupt_once(_: int, frame: FrameType | None) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if callable(handler := signal.getsignal(signal.SIGINT)):
        handler(signal.SIGINT, frame)
