"""`longtown.play`: a world runs in a thread, and hands its outside seats' turns to the caller."""

import asyncio
import contextvars
import threading
import weakref
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Self

from longtown.agents.open_turn import Move, OpenTurn, WrittenCall, has_outside_seats
from longtown.engine.players import CALLER, tool_names
from longtown.engine.simulation import Simulation
from longtown.errors import BadInput, Paused
from longtown.experiments.runs import lifecycle
from longtown.experiments.runs.configs import ConfigSource, ModelChoice, load_config
from longtown.experiments.runs.handle import Run
from longtown.experiments.seats.text import Shown, turn_text
from longtown.store.database import Location


@dataclass
class PlayerTurn(OpenTurn):
    """Its fields are plain data. Answer it with `act`."""

    results: list[dict[str, Any]] = field(default_factory=list)  # Of this agent's last move.

    def __post_init__(self) -> None:
        self._move: Future[Move] = Future()
        self._catalogue: Collection[str] = ()

    @property
    def text(self) -> str:
        """The whole prompt and the tools, as `longtown join` prints them."""
        return turn_text(self, self.results, Shown())

    def act(self, *calls: WrittenCall, reason: str = "") -> None:
        """With no calls, the turn ends. A call that cannot be read raises, and costs no turn."""
        if self._move.done():
            raise BadInput(f"This turn of {self.name} is over. Take the next one.")
        self._move.set_result(self.check(calls, reason, self._catalogue))


class _Table:
    """What the world's thread and the caller share."""

    def __init__(self) -> None:
        self.queue: SimpleQueue[PlayerTurn | Run | BaseException] = SimpleQueue()
        self._results: dict[str, list[dict[str, Any]]] = {}
        self._awaited: set[asyncio.Future[Move]] = set()
        self._task: asyncio.Task[Any] | None = None
        self._stopping = False

    def connect(self, simulation: Simulation) -> Self:
        self._simulation, self._task = simulation, asyncio.current_task()
        if self._stopping:
            raise Paused("The player has left.")
        return self

    async def move(self, turn: OpenTurn) -> Move:
        if self._stopping:
            raise Paused("The player has left.")
        # A copy, so that the caller cannot change what is stored, or the tools that others get.
        own = PlayerTurn(**asdict(turn), results=self._results.pop(turn.agent, []))
        own._catalogue = tool_names(self._simulation)
        self._awaited.add(move := asyncio.wrap_future(own._move))
        self.queue.put(own)
        try:
            return await move
        finally:
            self._awaited.remove(move)

    def report(self, agent: str, turn: str, results: list[dict[str, Any]]) -> None:
        self._results[agent] = results

    def close(self) -> None:
        """The caller's `Game` outlives the run."""

    def run(self, work: Callable[[], Run]) -> None:
        CALLER.set(self.connect)
        try:
            self.queue.put(work())
        except BaseException as error:
            self.queue.put(error)

    def stop(self, thread: threading.Thread) -> None:
        """As with Ctrl-C, the run is left interrupted and can be resumed."""
        self._stopping = True
        if task := self._task:
            with suppress(RuntimeError):
                task.get_loop().call_soon_threadsafe(self._cancel, task)
        if thread is not threading.current_thread():
            thread.join()

    def _cancel(self, task: asyncio.Task[Any]) -> None:
        task.cancel()
        for move in self._awaited:
            move.cancel()


class Game:
    """Iterate over it, with `for`, `async for` or `next`. Leaving early interrupts the run."""

    def __init__(self, work: Callable[[], Run]) -> None:
        self.run: Run | None = None  # Set once the run has finished.
        self._table = table = _Table()
        self._last: PlayerTurn | None = None
        start = contextvars.copy_context().run
        thread = threading.Thread(target=start, args=(table.run, work), daemon=True)
        thread.start()
        self._stop = weakref.finalize(self, table.stop, thread)

    def close(self) -> None:
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> PlayerTurn:
        try:
            while self._stop.alive:
                # In short waits, since Windows does not interrupt a long one.
                if turn := self._take(seconds=0.5):
                    return turn
        except KeyboardInterrupt:
            self.close()
            raise
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> PlayerTurn:
        while self._stop.alive:
            if turn := self._take(seconds=0):
                return turn
            await asyncio.sleep(0.005)
        raise StopAsyncIteration

    def _take(self, seconds: float) -> PlayerTurn | None:
        if self._last and not self._last._move.done():
            raise BadInput(
                f"{self._last.name}'s turn has not been answered. Call its act(...) first; "
                "act() with no calls ends the turn."
            )
        try:
            found = self._table.queue.get(timeout=seconds)
        except Empty:
            return None
        if isinstance(found, PlayerTurn):
            self._last = found
            return found
        self.close()
        if isinstance(found, BaseException):
            raise found
        self.run = found
        return None


def play(
    config: ConfigSource = None,
    *,
    name: str | None = None,
    model: ModelChoice = None,
    db: Location = None,
    resume: str | Run | None = None,
    **settings: Any,
) -> Game:
    """Start a world as `run` does, and yield each turn of the agents whose model is `outside`.

    With `resume`, go on with that run instead.
    """
    if resume is not None:
        if config or name or model:
            raise BadInput("A resumed run keeps its config, name and models. Pass none of them.")
        return Game(partial(lifecycle.resume, resume, db=db, **settings))
    if not has_outside_seats(load_config(config, model, **settings).model_dump(mode="json")):
        raise BadInput('No seat is played from outside. Pass model={"outside": 1, "scripted": 9}.')
    return Game(partial(lifecycle.run, config, name=name, model=model, db=db, **settings))
