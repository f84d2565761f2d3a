"""The command that opens the viewer."""

import gc
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from longtown import viewer
from longtown.cli.options import Db, Json, argument, option, repeatable
from longtown.cli.output import notice, print_json, say
from longtown.errors import BadInput

commands = Typer()


@commands.command()
def view(
    run: Annotated[str | None, argument("RUN", "The run to open first, or to export.")] = None,
    compare: Annotated[str | None, option("RUN", "A second run, to show beside the first.")] = None,
    export: Annotated[
        Path | None, option("FOLDER", "Write a static copy of RUN, and serve nothing.")
    ] = None,
    port: Annotated[int, option("N", "The port; 0 takes any that is free.")] = 8765,
    host: Annotated[
        str, option("ADDRESS", "Where to listen. Beyond loopback it needs a token.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, repeatable("NAME", "Another host name to answer to.")
    ] = None,
    warning: Annotated[Path | None, option("FILE", "A saved warning to score runs with.")] = None,
    no_open: Annotated[bool, Option("--no-open", help="Open no browser.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Watch runs in a browser, and see why each agent acted."""
    if export is not None:
        if not run:
            raise BadInput("Name the run to export: longtown view --export FOLDER RUN.")
        copy = viewer.export(run, export, compare=compare, warning=warning, db=db)
        if json:
            print_json(copy.summary())
        else:
            size, folder = f"{copy.bytes / 1e6:,.1f} MB", shlex.quote(str(export))
            say(f"Wrote {export} ({size}). It holds every prompt, diary and whisper.")
            say(f"Any web host can serve it. To try it: python -m http.server -d {folder}")
        return
    others = allow_host or ()
    with viewer.serve(
        run, compare=compare, host=host, port=port, allow_hosts=others, warning=warning, db=db
    ) as served:
        if json:
            print_json(served.summary())
        else:
            say(f"The viewer is at {served.url}")
        sys.stdout.flush()
        notice("Press Ctrl-C to stop it.")
        if sys.stdout.isatty() and not (no_open or json):
            _open_browser(served.url)
        # Else the collector walks every imported module now and then, and a jump stutters.
        gc.freeze()
        served.wait()


def _open_browser(url: str) -> None:
    import webbrowser

    # Without a screen, it would start a text browser in this terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        webbrowser.open(url)
