"""The command that opens the viewer."""

import gc
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

from typer import Argument, Option, Typer

from longtown import api, viewer
from longtown.cli.options import Db, Json
from longtown.cli.output import notice, print_json, say
from longtown.errors import BadInput

commands = Typer()


@commands.command()
def view(
    run: Annotated[
        str | None, Argument(metavar="RUN", help="The run to open first, or to export.")
    ] = None,
    port: Annotated[int, Option(help="0 takes any that is free.")] = 8765,
    host: Annotated[
        str, Option(help="Beyond loopback, visitors need $LONGTOWN_VIEW_TOKEN or a random token.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another host name to answer to.")
    ] = None,
    warning: Annotated[
        Path | None, Option(metavar="FILE", help="An early-warning model to score runs with.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Write a static copy of RUN, and serve nothing.")
    ] = None,
    browser: Annotated[
        bool, Option("--open/--no-open", help="Open a browser, if started from a terminal.")
    ] = True,
    db: Db = None,
    json: Json = False,
) -> None:
    """Watch runs in a browser, and see why each agent acted."""
    if export is not None:
        _export(run, export, warning, db, json)
        return
    if run:
        api.open_run(run, db=db)
    with viewer.serve(
        db=db, host=host, port=port, allow_hosts=allow_host or (), warning=warning
    ) as served:
        url = served.url + (f"#/town?{urlencode({'run': run})}" if run else "")
        if json:
            print_json({"url": url})
        else:
            say(f"The viewer is at {url}")
        sys.stdout.flush()
        notice("Press Ctrl-C to stop it.")
        if browser and sys.stdout.isatty() and not json:
            _open_browser(url)
        # Else the collector walks every imported module now and then, and a jump stutters.
        gc.freeze()
        served.wait()


def _export(
    run: str | None, folder: Path, warning: Path | None, db: str | None, json: bool
) -> None:
    if not run:
        raise BadInput("Name the run to export: longtown view --export DIR RUN.")
    index = viewer.export(run, folder, db=db, warning=warning)
    size = sum(file.stat().st_size for file in index.parent.rglob("*") if file.is_file())
    if json:
        print_json({"name": run, "index": index, "bytes": size})
    else:
        say(f"Wrote {folder} ({size / 1e6:,.1f} MB). It holds every prompt, diary and whisper.")
        say(f"Any web host can serve it. To try it: python -m http.server -d {folder}")


def _open_browser(url: str) -> None:
    import os
    import webbrowser

    # Without a screen, it would start a text browser in this terminal.
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        webbrowser.open(url)
