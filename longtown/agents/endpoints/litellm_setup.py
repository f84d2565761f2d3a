"""litellm, loaded on first use (it takes seconds) and kept from reaching out on its own."""

import asyncio
import contextlib
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import orjson

_SWITCHES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",  # Else it loads any .env that it finds above its own folder.
    # Its own cap on connections would look like a slow endpoint.
    "AIOHTTP_CONNECTOR_LIMIT": "8192",
    "AIOHTTP_CONNECTOR_LIMIT_PER_HOST": "8192",
}
_OPEN_FILES = 10_240  # The most that macOS takes.
_in_flight: WeakKeyDictionary[asyncio.AbstractEventLoop, int] = WeakKeyDictionary()


def _allow_open_files() -> None:
    """Each request in flight is one, and many systems begin with a limit of 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@cache
def load_litellm() -> Any:
    _allow_open_files()
    for name, value in _SWITCHES.items():
        os.environ.setdefault(name, value)
    warnings.filterwarnings("ignore", "Items? .* on TypedDict class .* `ReadOnly`")
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")  # On a reply of odd shape.
    import litellm

    litellm.suppress_debug_info = True  # It prints to standard output otherwise.
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


@cache
def shipped_table() -> dict[str, dict[str, Any]]:
    """Read as a file, so that a dry run or a budget's check need not load litellm."""
    file = "litellm/model_prices_and_context_window_backup.json"
    path = metadata.distribution("litellm").locate_file(file)
    table: dict[str, dict[str, Any]] = orjson.loads(Path(str(path)).read_bytes())
    return table


def facts_about(model: str) -> dict[str, Any]:
    """The model's entry in litellm's table of prices and abilities; empty if it has none."""
    # Once it is loaded, the table also has the models that the user has registered.
    table = getattr(sys.modules.get("litellm"), "model_cost", None) or shipped_table()
    route, _, bare = model.partition("/")
    entry = table.get(bare, {})
    same_route = str(entry.get("litellm_provider", "")).startswith(route)
    return dict(table.get(model) or (entry if same_route else {}))


@contextlib.contextmanager
def calling() -> Iterator[None]:
    """Wrap each request. It skips litellm's log record, unless a callback wants that."""
    litellm, loop = load_litellm(), asyncio.get_running_loop()
    internal = getattr(sys.modules.get("litellm._internal_context"), "is_internal_call", None)
    with contextlib.ExitStack() as stack:
        if internal and not (
            litellm.callbacks or litellm.success_callback or litellm.failure_callback
        ):
            stack.callback(internal.reset, internal.set(not litellm._async_success_callback))
        _in_flight[loop] = _in_flight.get(loop, 0) + 1
        try:
            yield
        finally:
            _in_flight[loop] -= 1


async def close_connections() -> None:
    """Close litellm's clients for the running loop, unless another run is using them."""
    if _in_flight.get(asyncio.get_running_loop()) == 0:
        clients = load_litellm().in_memory_llm_clients_cache
        of_this_loop = clients.update_cache_key_with_event_loop("")
        names = [name for name in list(clients.cache_dict) if name.endswith(of_this_loop)]
        for client in [clients.cache_dict.pop(name) for name in names]:
            with contextlib.suppress(Exception):
                await client.close()
