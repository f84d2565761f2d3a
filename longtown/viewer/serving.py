"""Starting and stopping the viewer's server."""

import os
import re
import secrets
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from longtown.errors import BadInput, LongtownError, require_extra
from longtown.store.database import Location, NoDatabase
from longtown.viewer.read_only import ReadOnlyStore

TOKEN_VARIABLE = "LONGTOWN_VIEW_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")


class Viewer:
    """A server in a thread of this process. `url` opens it, and holds the token if it has one."""

    def __init__(
        self, store: ReadOnlyStore, host: str, port: int, names: Sequence[str], warning: str | None
    ) -> None:
        import uvicorn

        from longtown.viewer.app import make_app
        from longtown.viewer.guard import Guard, is_loopback

        token = _token(needed=not is_loopback(host) or not all(map(is_loopback, names)))
        app = make_app(store, Guard(token, (host, *names)), warning)
        listener = _listen(host, port)
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        shown = f"[{shown}]" if ":" in shown else shown
        self.url = f"http://{shown}:{listener.getsockname()[1]}/"
        self.url += f"?token={token}" if token else ""
        self._store = store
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

    def wait(self) -> None:
        """Block until it is closed, or until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._store.close()


def serve(
    *,
    db: Location = None,
    host: str = "127.0.0.1",
    port: int = 8765,
    allow_hosts: Sequence[str] = (),
    warning: str | os.PathLike[str] | None = None,
) -> Viewer:
    """Serve the viewer in the background. Port 0 takes any that is free.

    Beyond loopback it asks for a token: $LONGTOWN_VIEW_TOKEN, or else a random one. `warning` is a
    saved early-warning model with which to score every run.
    """
    check_viewer(warning)
    store = ReadOnlyStore(db)
    with suppress(NoDatabase):
        store.db  # noqa: B018 (one that cannot be opened should fail now, not in the page)
    return Viewer(store, host, port, allow_hosts, os.fspath(warning) if warning else None)


def check_viewer(warning: str | os.PathLike[str] | None) -> None:
    require_extra("viewer", "fastapi", "uvicorn", "altair", "vl_convert")
    if warning:
        from longtown.telemetry.warning.model import load_model

        load_model(os.fspath(warning))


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
