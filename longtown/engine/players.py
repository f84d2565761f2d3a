"""Reaching the players of a stored run's outside seats, through its database or `longtown.play`."""

import asyncio
import logging
import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from longtown.agents.open_turn import Move, OpenTurn
from longtown.agents.outside import Players
from longtown.engine.simulation import Simulation
from longtown.store.database import Database, label_of
from longtown.store.open_turns import OpenTurns
from longtown.world.inputs import Call
from longtown.world.names import listing

_LONGEST_NAP = 0.25
# A wait that is shorter than this is not announced.
_NOTICEABLE_SECONDS = 0.3

log = logging.getLogger("longtown")


# Set by `longtown.play`, whose caller plays every outside seat.
CALLER: ContextVar[Callable[[Simulation], Players] | None] = ContextVar("caller", default=None)


def tool_names(simulation: Simulation) -> list[str]:
    """A banned tool is among them: trying one is a choice, and the world refuses it."""
    toolbox = simulation.scenario.toolbox
    return sorted({*toolbox.tools, *(tool.name for tool in toolbox.catalogue(simulation.world))})


def connect_players(
    db: Database,
    run: str,
    simulation: Simulation,
    waiting: Callable[[str], None],
    stop_if_asked: Callable[[], None],
) -> None:
    caller = CALLER.get()
    simulation.deciders.players = (
        caller(simulation)
        if caller
        else DatabasePlayers(db, run, simulation, waiting, stop_if_asked)
    )


class DatabasePlayers:
    """It connects when an outside seat first needs it."""

    def __init__(
        self,
        db: Database,
        run: str,
        simulation: Simulation,
        waiting: Callable[[str], None],
        stop_if_asked: Callable[[], None],
    ) -> None:
        self._db, self._run = db, run
        self._simulation = simulation
        self._waiting = waiting
        self._stop_if_asked = stop_if_asked
        self._awaited: list[str] = []
        self._invited: set[str] = set()
        self._exits = ExitStack()

    def close(self) -> None:
        self._exits.close()

    async def move(self, turn: OpenTurn) -> Move:
        prompt = {"turn": turn, "catalogue": tool_names(self._simulation)}
        self._table.post(turn.agent, turn.id, prompt)
        began, announced = time.monotonic(), False
        try:
            while (move := self._table.move(turn.agent)) is None:
                self._stop_if_asked()
                waited = time.monotonic() - began
                if waited > _NOTICEABLE_SECONDS and not announced:
                    announced = True
                    self._awaited.append(turn.name)
                    self._announce()
                    self._invite(turn.agent, turn.name)
                await asyncio.sleep(min(0.005 + waited / 10, _LONGEST_NAP))
        finally:
            if announced:
                self._awaited.remove(turn.name)
                self._announce()
        return Move([Call(**call) for call in move["calls"]], move["reason"])

    def report(self, agent: str, turn: str, results: list[dict[str, Any]]) -> None:
        self._table.report(agent, turn, results)

    @cached_property
    def _table(self) -> OpenTurns:
        return self._exits.enter_context(OpenTurns(self._db.full_location, self._run))

    def _invite(self, agent: str, name: str) -> None:
        """The name of a study's run or of a fork is not one that its player chose."""
        seat = self._table.seat(agent)
        if seat and seat.shown is None and agent not in self._invited:
            self._invited.add(agent)
            flag = () if self._db.label == label_of(None) else ("--db", self._db.label)
            namesakes = sum(each.name == name for each in self._simulation.world.agents.values())
            called = name if namesakes == 1 else agent
            command = shlex.join(("longtown", "join", self._run, "--agent", called, *flag))
            log.info("%s needs a player: %s", name, command)

    def _announce(self) -> None:
        names = sorted(self._awaited)
        self._waiting(f"the player{'s' * (len(names) > 1)} of {listing(names)}" if names else "")
