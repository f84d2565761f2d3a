"""The proxy variables of the environment, which litellm's clients obey."""

import ipaddress
import os
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]


def bypass_for_loopback(api_base: str | None) -> None:
    """A proxy cannot reach this machine's own servers, and should not be sent their prompts."""
    host = _host(api_base) or "localhost"  # Where litellm looks for Ollama.
    if _is_loopback(host) and _variable("http", host) + _variable("https", host):
        hosts = ",".join(filter(None, [getproxies_environment().get("no"), host]))
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = hosts


def proxy_note(api_base: str | None) -> str:
    """A sentence, led by a space, that names the variable; empty if no proxy is used."""
    scheme = urlsplit(api_base).scheme if api_base else "https"
    if variable := _variable(scheme, _host(api_base)):
        return f" The request went through the proxy in {variable}; NO_PROXY exempts a host."
    return ""


def _variable(scheme: str, host: str) -> str:
    if proxy_bypass_environment(host):
        return ""
    names = (f"{scheme}_proxy", f"{scheme}_proxy".upper(), "all_proxy", "ALL_PROXY")
    return next((name for name in names if os.environ.get(name)), "")


def _host(api_base: str | None) -> str:
    return urlsplit(api_base or "").hostname or ""


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
