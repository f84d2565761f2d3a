"""The live display of a run, on standard error."""

import sys
from typing import Self

from rich import progress
from rich.console import Console

from longtown.cli.output import ConsoleProgress
from longtown.files.terminal import printable
from longtown.store.records import TickRecord
from longtown.store.runs import StoredRun
from longtown.telemetry.analysis import analysis_of

_NOTABLE = 9


class LiveDisplay(ConsoleProgress):
    """A bar in a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self.run: StoredRun | None = None
        self._status = ""
        self._actions = 0
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(24),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
            refresh_per_second=5,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("checking the config and the models", total=None)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def started(self, run: StoredRun, ticks: int) -> None:
        self.run, self._ticks = run, ticks
        self._unit = analysis_of(run).unit
        self._status = f"{run.name}: {self._unit} {run.day_of(run.tick + 1)}"
        self._bar.update(self._task, total=ticks, description=self._status)

    def ticked(self, record: TickRecord) -> None:
        self._actions += len(record.actions)
        self._status = (
            f"{self._unit} {record.day}, tick {record.tick}/{self._ticks}: "
            f"{record.alive} alive, {self._actions:,} actions"
        )
        if self._bar.disable:
            self.now_and_then(self._status)
            return
        self._bar.update(self._task, completed=record.tick, description=self._status)
        for event in [event for event in record.events if event.importance >= _NOTABLE][:3]:
            line = " ".join(printable(event.text).split())[:160]
            self._bar.console.print(
                f"{self._unit} {record.day}: {line}", markup=False, highlight=False, emoji=False
            )

    def waiting(self, what: str) -> None:
        status = f"{self._status}; waiting for {printable(what)}" if what else self._status
        self._bar.update(self._task, description=status)
        if what and self._bar.disable:
            self.now_and_then(status)
