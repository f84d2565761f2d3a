"""Fetching from the web within an allow-list, a size and a time."""

import asyncio
import ipaddress
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx

from longtown.version import __version__
from longtown.world.feeds.items import Unreachable

MAX_BYTES = 5_000_000
_MAX_REDIRECTS = 5
_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Access:
    """`hosts` may be read at public addresses (None: any host), `private` at any address."""

    hosts: tuple[str, ...] | None
    private: tuple[str, ...] = ()

    @classmethod
    def to_configured(cls, url: str) -> "Access":
        """An address that the user wrote is trusted; where it redirects to must be public."""
        return cls(None, (urlsplit(url).netloc,))

    def lists_as_private(self, url: httpx.URL) -> bool:
        host = f"[{url.host}]" if ":" in url.host else url.host
        spellings = (url.host, host, f"{host}:{url.port or _PORTS[url.scheme]}")
        return any(entry.casefold() in spellings for entry in self.private)

    def lists(self, url: httpx.URL) -> bool:
        return self.hosts is None or any(
            f".{url.host}".endswith(f".{host.casefold()}") for host in self.hosts
        )


@dataclass(frozen=True)
class Download:
    content: bytes
    media_type: str
    charset: str | None


async def download(
    address: str, access: Access, seconds: float, query: dict[str, str | float] | None = None
) -> Download:
    try:
        # A proxy would look the host up again, after its address was checked.
        async with asyncio.timeout(seconds), httpx.AsyncClient(trust_env=False) as client:
            client.timeout = httpx.Timeout(None)
            url = httpx.URL(address).copy_merge_params(query) if query else httpx.URL(address)
            for _ in range(_MAX_REDIRECTS + 1):
                response = await _open(client, url, access)
                try:
                    if not response.has_redirect_location:
                        return await _read(response)
                finally:
                    await response.aclose()
                url = url.join(response.headers["location"])
    except TimeoutError:
        raise Unreachable("it took too long to answer") from None
    except (httpx.InvalidURL, ValueError):
        raise Unreachable("that is not a web address") from None
    except (httpx.HTTPError, OSError):
        raise Unreachable("it did not answer") from None
    raise Unreachable("it redirects too often")


async def _open(client: httpx.AsyncClient, url: httpx.URL, access: Access) -> httpx.Response:
    """Connect to the very addresses that were checked, so that a second look-up cannot differ."""
    headers = {
        "Host": url.netloc.decode(),
        "User-Agent": f"Longtown/{__version__}",
        "Accept-Encoding": "identity",
        "Connection": "close",
    }
    for address in await _addresses(url, access):
        request = client.build_request(
            "GET",
            url.copy_with(host=address),
            headers=headers,
            extensions={"sni_hostname": url.raw_host.decode()},
        )
        try:
            return await client.send(request, stream=True)
        except httpx.ConnectError:
            continue
    raise Unreachable("it did not answer")


async def _addresses(url: httpx.URL, access: Access) -> list[str]:
    if url.scheme not in _PORTS or not url.host:
        raise Unreachable("only http and https addresses can be read")
    if not 0 <= (url.port or 0) <= 65535:
        raise Unreachable("that is not a web address")
    trusted = access.lists_as_private(url)
    if not trusted and not access.lists(url):
        raise Unreachable("that site is not on the allowed list")
    found = await asyncio.get_running_loop().getaddrinfo(
        url.raw_host.decode(), None, type=socket.SOCK_STREAM
    )
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not trusted and not all(map(_is_public, addresses)):
        raise Unreachable("that site has a private address")
    return addresses


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def _read(response: httpx.Response) -> Download:
    if not response.is_success:
        raise Unreachable(f"it answered with status {response.status_code}")
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_BYTES:
            raise Unreachable(f"it is larger than {MAX_BYTES // 1_000_000} MB")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().casefold()
    return Download(bytes(content), media_type, response.charset_encoding)
