"""Starting and stopping the viewer's server."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Self
from urllib.parse import urlencode

from longtown.errors import BadInput, LongtownError
from longtown.experiments.runs.handle import Run, opened
from longtown.files import StrPath
from longtown.store.database import Location, NoDatabase
from longtown.store.listing import or_default
from longtown.viewer.checks import check_setup, runs_named
from longtown.viewer.read_only import ReadOnlyStore

if TYPE_CHECKING:
    from fastapi import FastAPI

TOKEN_VARIABLE = "LONGTOWN_VIEW_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")
_HOST = re.compile(r"[\w.-]+|[0-9a-fA-F.]*(:[0-9a-fA-F.]*){2,}", re.ASCII)


class Viewer:
    """A server in a thread of this process. `url` opens it, and holds the token if it has one."""

    def __init__(self, app: "FastAPI", listener: socket.socket, url: str) -> None:
        import uvicorn

        self.url = url
        self._store: ReadOnlyStore = app.state.store
        self._server = uvicorn.Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=2
            )
        )
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            self._thread.join(0.01)
            if not self._thread.is_alive():
                raise LongtownError("The viewer's server stopped as it started.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Viewer({self.url!r})"

    def summary(self) -> dict[str, str]:
        return {"url": self.url}

    def wait(self) -> None:
        """Block until it is closed, or until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._store.close()


def serve(
    run: str | Run | None = None,
    *,
    compare: str | Run | None = None,
    host: str = "127.0.0.1",
    port: int = 8765,
    allow_hosts: str | Sequence[str] = (),
    warning: StrPath | None = None,
    db: Location = None,
) -> Viewer:
    """Serve every run in the background. Its `url` opens `run`, beside `compare` if that is given.

    Port 0 takes any that is free. Beyond loopback it asks for a token: $LONGTOWN_VIEW_TOKEN, or
    else a random one. `warning` is a saved early-warning model with which to score every run.
    """
    check_setup(warning)
    from longtown.viewer.app import make_app
    from longtown.viewer.guard import Guard, is_loopback

    location, fragment = _first_view(run, compare, db)
    names = _host_names(host, *([allow_hosts] if isinstance(allow_hosts, str) else allow_hosts))
    token = _token(needed=not all(map(is_loopback, names)))
    store = ReadOnlyStore(location)
    with suppress(NoDatabase), store.opened():
        pass  # One that cannot be opened should fail now, not in the page.
    app = make_app(store, Guard(token, names), os.fspath(warning) if warning else None)
    listener = _listen(host, port)
    shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    shown = f"[{shown}]" if ":" in shown else shown
    query = f"?token={token}" if token else ""
    return Viewer(app, listener, f"http://{shown}:{listener.getsockname()[1]}/{query}{fragment}")


def _first_view(run: str | Run | None, compare: str | Run | None, db: Location) -> tuple[str, str]:
    """Where the database is, and the fragment that opens these runs."""
    if run is None:
        if compare is not None:
            raise BadInput("Name both runs: longtown view RUN --compare OTHER.")
        return or_default(db), ""
    with opened(run, db) as (database, _):
        a, *others = (each.name for each in runs_named(database, run, compare))
    page, query = ("compare", {"a": a, "b": others[0]}) if others else ("town", {"run": a})
    return database.location, f"#/{page}?{urlencode(query)}"


def _host_names(*names: str) -> tuple[str, ...]:
    for name in names:
        if not _HOST.fullmatch(name):
            raise BadInput(
                f"{name[:80]!r} is no host. Give a name or an address with no http:// and no "
                "port, such as lab.example.org."
            )
    return names


def _token(needed: bool) -> str | None:
    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    if given and not _TOKEN.fullmatch(given):
        raise BadInput(
            f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits and . _ ~ - characters. "
            "Unset it to have one made for you."
        )
    return given or (secrets.token_urlsafe(24) if needed else None)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise BadInput(f"--port {port} is out of range. Use 1 to 65535, or 0 for any free port.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
        raise BadInput(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from None
