"""Who may ask, and the headers that keep every answer inert."""

import hmac
import ipaddress
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

# The page repeats this in a <meta> tag, for static copies.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'"
)
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.casefold() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@dataclass(frozen=True)
class Guard:
    """A foreign page can point a name of its own at this machine, so names must be listed."""

    token: str | None
    names: tuple[str, ...]

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._turned_away(request) or await answer(request)
        response.headers.update(_HEADERS)
        if request.scope["path"] == "/icon.svg" and response.status_code < 400:
            # A browser would ask for it again whenever the address changes: at every tick.
            response.headers["Cache-Control"] = "private, max-age=86400"
        return response

    def _turned_away(self, request: Request) -> Response | None:
        if not self._knows(request.headers.get("host", "")):
            return PlainTextResponse(
                "This viewer does not answer to that host name. Start it with --allow-host NAME.",
                400,
            )
        if request.method not in ("GET", "HEAD"):
            return PlainTextResponse("The viewer only reads.", 405, {"Allow": "GET"})
        if any("\0" in value for _, value in request.query_params.multi_items()):
            return PlainTextResponse("The address holds a NUL character.", 400)
        return self._without_token(request, self.token) if self.token else None

    def _knows(self, header: str) -> bool:
        try:
            host = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        listed = host in {name.casefold() for name in self.names}
        return listed or is_loopback(host) or bool(self.token and _address(host))

    def _without_token(self, request: Request, token: str) -> Response | None:
        def fits(given: str | None) -> bool:
            return hmac.compare_digest((given or "").encode(), token.encode())

        # Cookies are shared between ports, and two viewers may run on one machine.
        cookie = f"longtown-{(request.scope.get('server') or ('', 0))[1]}"
        if request.scope["path"] == "/" and fits(request.query_params.get("token")):
            # Out of the address bar, so that a copied link does not carry it.
            response = RedirectResponse("./", 303)
            response.set_cookie(cookie, token, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if fits(request.cookies.get(cookie)) or fits(bearer):
            return None
        return PlainTextResponse(
            "This viewer needs its token. Open the address that `longtown view` printed.",
            401,
            {"WWW-Authenticate": "Bearer"},
        )
