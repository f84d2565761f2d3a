"""One outside seat of a stored run, as its player reaches it through the database."""

import logging
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

import orjson

from longtown.agents.open_turn import OUTSIDE, OpenTurn, WrittenCall, is_outside, outside_later
from longtown.errors import BadInput, did_you_mean
from longtown.experiments.seats.text import Shown, results_text, turn_text
from longtown.store.listing import Location
from longtown.store.open_turns import OpenTurns, RunRow
from longtown.world.text import digest

_LONGEST_NAP = 0.25
_SECONDS_BEFORE_NOTICE = 3

log = logging.getLogger("longtown")


@dataclass
class Sight:
    """What a player finds on looking."""

    status: str  # "turn", "waiting", "dead", "finished" or "unseated".
    message: str  # The status in words, if there is no turn.
    results: list[dict[str, Any]]  # Of the player's last move: `tool`, `ok` and `text`.
    turn: OpenTurn | None = None

    @property
    def over(self) -> bool:
        return self.status not in ("turn", "waiting")


class NotShown(BadInput):
    """A move was made without a look at the turn that it would have answered."""


class Seat:
    """Use it as a context manager. While it is open, nobody else can play the agent."""

    def __init__(self, run: str, agent: str, db: Location = None, patience: float = 0) -> None:
        """It waits `patience` seconds for a run that is not there, and may be starting."""
        self.run = run
        with ExitStack() as exits:
            self._table = exits.enter_context(_open(db, run, patience))
            self.agent = self._find(agent)
            self.name = self._name_of(self.agent)
            if not self._table.claim(self.agent):
                raise BadInput(
                    f"{self.name} already has a player: another `longtown join` is open for that "
                    "seat. Stop it, or join as another agent."
                )
            self._exits = exits.pop_all()
        row = self._table.seat(self.agent)
        self.shown = Shown(**orjson.loads(row.shown)) if row and row.shown else Shown()
        self.talkative = False  # Whether it says whom else the world is waiting for.
        self._said = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def look(self, seconds: float | None = None) -> Sight:
        """Wait for the agent's turn, or until it can have no more, or for so many seconds."""
        began, seen = time.monotonic(), None
        while True:
            # In this order, so that a run seen to be over has reported its last results.
            run, row = self._table.run(), self._table.seat(self.agent)
            if run is None:
                raise BadInput(f"'{self.run}' has been removed.")
            results = orjson.loads(row.results) if row and row.results else []
            if run.status == "finished":
                outcome = f", with the outcome '{run.outcome}'" if run.outcome else ""
                ended = f"'{self.run}' has finished{outcome}."
                return Sight(*self._ending() or ("finished", ended), results)
            if row and not row.answered:
                turn = OpenTurn(**self._table.prompt(self.agent)["turn"])
                return Sight("turn", "", results, turn)
            if run.tick != seen and (ending := self._ending()):
                return Sight(*ending, results)
            seen, waited = run.tick, time.monotonic() - began
            if seconds is not None and waited >= seconds:
                why = self._standstill(run) or run.reason or ""
                return Sight("waiting", f"It is not {self.name}'s turn yet. {why}".strip(), results)
            if waited > _SECONDS_BEFORE_NOTICE:
                self._explain_wait(run)
            time.sleep(min(0.01 + waited / 10, _LONGEST_NAP))

    def text(self, sight: Sight, whole: bool) -> str:
        """Unless it is `whole`, it leaves out what the player has been shown before."""
        shown = Shown() if whole else self.shown
        results = [each for each in sight.results if digest(each["text"]) not in shown.told]
        if sight.turn:
            return turn_text(sight.turn, results, shown)
        return f"{results_text(results)}\n\n{sight.message}".lstrip()

    def note_shown(self, sight: Sight) -> None:
        """Call it once the player has the turn before them. Only then can it be answered."""
        if sight.turn:
            self.shown = self.shown.after(sight.turn)
        if sight.results and (not sight.turn or sight.turn.purpose == "reflection"):
            self.shown.told = [digest(each["text"]) for each in sight.results]
        self._table.note_shown(self.agent, self.shown)

    def act(self, calls: Iterable[WrittenCall], reason: str = "") -> None:
        """Answer the turn that was last shown. With no calls, the turn ends.

        A player who has been shown nothing cannot mean another turn, so may answer the open one.
        """
        sight = self.look(0)
        if sight.over:
            raise BadInput(f"{sight.message} Nothing was done.")
        if sight.turn and self.shown.turn in ("", sight.turn.id):
            try:
                move = sight.turn.check(calls, reason, self._table.prompt(self.agent)["catalogue"])
            except BadInput as problem:
                raise BadInput(f"{problem} Nothing was done; it is still your turn.") from None
            if self._table.answer(self.agent, sight.turn.id, move):
                return
        raise NotShown(
            f"Nothing was done, because you had not seen {self.name}'s next turn. Read it, then "
            "make your move."
        )

    def _find(self, written: str) -> str:
        table = self._table
        models = table.models()
        awaited = table.awaited()
        by_name = {id.casefold(): id for id in (*models, *awaited)}
        wanted = written.strip().casefold()
        if wanted not in by_name:
            by_name = {table.agent(id)["name"].casefold(): id for id in models}
        config = table.config()
        outside = [id for id, model in models.items() if is_outside(config, model)]
        names = [self._name_of(id) for id in outside[:50]]
        seats = (
            f" Played from outside: {', '.join(names)}."
            if outside
            else " No seat is played from outside. Start a run with --model outside=1."
        )
        if wanted not in by_name:
            hint = did_you_mean(written, names) or seats
            raise BadInput(f"There is no agent {written[:60]!r} in '{self.run}'.{hint}")
        id = by_name[wanted]
        if id not in outside and id not in awaited and not outside_later(config):
            raise BadInput(f"{self._name_of(id)} is played by {models[id]}.{seats}")
        return id

    def _name_of(self, id: str) -> str:
        entity = self._table.agent(id)
        return entity["name"] if entity else id

    def _ending(self) -> tuple[str, str] | None:
        entity = self._table.agent(self.agent)
        if entity and not entity["alive"]:
            return "dead", f"{entity['name']} is no longer alive, and has no more turns."
        config, model = self._table.config(), self._table.models().get(self.agent, OUTSIDE)
        if not is_outside(config, model) and not outside_later(config):
            return "unseated", f"{self.name} is now played by {model}."
        return None

    def _explain_wait(self, run: RunRow) -> None:
        why = self._standstill(run)
        why = f"{why} Waiting for it to go on." if why else (run.reason or "") * self.talkative
        if why and why != self._said:
            log.warning("%s", why)
        self._said = why

    def _standstill(self, run: RunRow) -> str:
        """Why the world is not moving, if it has no process."""
        if self._table.has_writer():
            return ""
        state = "paused" if run.status == "paused" else "not running"
        why = run.reason if run.status in ("paused", "failed") else None
        return f"'{self.run}' is {state}: {why}" if why else f"'{self.run}' is {state}."


def _open(db: Location, run: str, patience: float) -> OpenTurns:
    deadline, warned = time.monotonic() + patience, False
    while True:
        try:
            return OpenTurns(db, run)
        except BadInput as error:
            if time.monotonic() >= deadline or not str(error).startswith("There is no "):
                raise
            if not warned:
                warned = True
                log.warning("There is no run %r yet. Waiting up to %g s for it.", run, patience)
        time.sleep(_LONGEST_NAP)
