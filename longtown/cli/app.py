"""The `longtown` command, and the layout of its help."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys
from types import FrameType
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from longtown.cli import (
    blame,
    games,
    join,
    judge,
    ratings,
    records,
    runs,
    studies,
    trace,
    transcripts,
    viewer,
)
from longtown.cli.output import ConsoleProgress, notice
from longtown.errors import BadInput, LongtownError, Paused
from longtown.experiments.progress import reporting_to
from longtown.version import __version__

SECTIONS = {
    "Play a world": ("init", "run", "resume", "fork", "replay", "intervene", "answer", "join"),
    "Look at runs": ("ls", "show", "transcript", "ask", "view", "metrics", "export", "tools"),
    "Read what agents say": ("judge",),
    "Move runs": ("import", "copy", "rm"),
    "Compare many worlds": ("study", "report", "warn"),
    "Find causes": ("blame", "trace", "ratings"),
    "Test models in small games": ("crossplay", "flags"),
}


class SectionedHelp(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _say_defaults_in_words(self)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )


def _say_defaults_in_words(command: Any) -> None:
    """Most defaults live in a config, where typer cannot see them. All are written one way."""
    for each in command.params:
        if each.default and each.default is not True and "Default:" not in each.help:
            each.help += f" Default: {each.default}."
        each.show_default = False
    for below in getattr(command, "commands", {}).values():
        _say_defaults_in_words(below)


app = typer.Typer(
    cls=SectionedHelp,
    name="longtown",
    help="Run societies of LLM agents for simulated weeks, replay them exactly, and explain them.",
    epilog="Start with `longtown run`. Each command has a --help of its own.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Plain help starts much sooner.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (
    blame,
    games,
    join,
    judge,
    ratings,
    records,
    runs,
    studies,
    trace,
    transcripts,
    viewer,
):
    app.add_typer(module.commands)
app.add_typer(studies.warn)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    context.with_resource(reporting_to(ConsoleProgress()))


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


def _interrupt(_: int, frame: FrameType | None) -> None:
    """Treat SIGTERM as Ctrl-C, whoever is handling that at the moment."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def main() -> None:
    # Collecting every loaded module on the way out would take a quarter of a second.
    atexit.register(gc.freeze)
    # A shell starts a background job with SIGINT ignored, and asyncio then would not handle it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    log = logging.getLogger("longtown")
    if not any(isinstance(handler, _Notices) for handler in log.handlers):
        log.addHandler(_Notices())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except LongtownError as error:
        notice(f"{'Paused' if isinstance(error, Paused) else 'Error'}: {error}")
        sys.exit(error.exit_status)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        _discard_output()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _discard_output()
        notice(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}.")
        sys.exit(BadInput.exit_status)


def _discard_output() -> None:
    """Or Python would try again to write it on the way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
