"""Which secret may go to which address: only the pairs that this user has named.

A database can come from anyone, so a stored config is never enough. A pair is named by a config
file, by flags or by arguments, and is then remembered for this user.
"""

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longtown.agents import headers
from longtown.agents.settings import AgentSettings, ModelSettings
from longtown.errors import BadInput
from longtown.files.settings import respell
from longtown.files.state import state_folder
from longtown.world.text import digest

# These only shape a reply. litellm has hundreds of others, and some of them redirect a request.
_SAMPLING = frozenset(
    {"temperature", "top_p", "top_k", "min_p", "seed", "stop", "logit_bias", "logprobs"}
    | {"top_logprobs", "presence_penalty", "frequency_penalty", "repetition_penalty", "thinking"}
    | {"tool_choice", "parallel_tool_calls", "verbosity", "service_tier", "num_ctx", "extra_body"}
)

# Named for this process alone: it is a worker, or the folder cannot be written.
_named: set[str] = set()


@dataclass(frozen=True)
class _Pair:
    secret: str
    destination: str
    settings: dict[tuple[str, ...], Any]  # Those that name it, by their path in a model's table.

    @property
    def id(self) -> str:
        return digest([self.secret, self.destination])


def _pairs_of(model: ModelSettings) -> Iterator[_Pair]:
    """Every way in which a model's settings send a secret elsewhere than is usual."""
    if not model.has_endpoint:
        return
    where = model.api_base or model.provider
    address: dict[tuple[str, ...], Any] = {("api_base",): where} if model.api_base else {}
    usual = f"the usual {model.provider} credentials"
    if model.api_key_env:
        if model.api_base or model.api_key_env != f"{model.provider.upper()}_API_KEY":
            yield _Pair(model.api_key_env, where, address | {("api_key_env",): model.api_key_env})
    elif model.api_base and model.has_no_fixed_address:
        yield _Pair(usual, where, address)
    for name, reference in model.headers.items():
        variable = headers.variable_of(reference)
        yield _Pair(variable, where, address | {("headers", name): reference})
    if "://" in model.name:
        yield _Pair(usual, model.name, {("model",): model.name})
    for name, value in model.params.items():
        if name not in _SAMPLING:
            redirected = f"{where} with {name} = {json.dumps(value)}"
            yield _Pair(model.api_key_env or usual, redirected, {("params", name): value})


def remember_named(settings: AgentSettings, given: Mapping[str, Any] | None = None) -> None:
    """Call it with settings that are the user's own; or with what they have `given` of them."""
    written = headers.without_header_values(respell(type(settings), given or {}, "settings"))
    for label in settings.labels():
        own = (written.get("endpoints") or {}).get(label) or {}
        for pair in _pairs_of(settings.of_model(label)):
            if given is None or all(
                _gives(own, path, value) or _gives(written, path, value)
                for path, value in pair.settings.items()
            ):
                _remember(pair)


def _remember(pair: _Pair) -> None:
    try:
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        (_folder() / pair.id).write_text(f"{pair.secret} to {pair.destination}\n", "utf-8")
    except OSError:
        _named.add(pair.id)


def _gives(table: Any, path: tuple[str, ...], value: Any) -> bool:
    for part in path:
        table = table.get(part) if isinstance(table, Mapping) else None
    if path == ("api_base",) and table:
        table = AgentSettings(api_base=table).api_base
    return bool(table == value)


def require_named(model: ModelSettings) -> None:
    for pair in _pairs_of(model):
        if pair.id not in _named and not os.access(_folder() / pair.id, os.F_OK):
            flags = " ".join(set_flag(model, path, value) for path, value in pair.settings.items())
            raise BadInput(
                f"The stored config would send {pair.secret} to {pair.destination}. You have not "
                "named that pair, so nothing was sent. If you trust it, name it once: resume or "
                f"fork with {flags}."
            )


def set_flag(model: ModelSettings, path: tuple[str, ...], value: Any) -> str:
    """The flag that gives a model this setting."""
    parts = ("endpoints", model.label, *path)
    key = ".".join(part if part.isidentifier() else json.dumps(part) for part in parts)
    return f"--set {shlex.quote(f'{key}={json.dumps(value)}')}"


@dataclass(frozen=True, repr=False)
class Consent:
    """What a worker needs from the command that it works for."""

    named: frozenset[str]
    header_values: dict[str, str]

    @classmethod
    def of_this_user(cls) -> "Consent":
        remembered = (path.name for path in _folder().glob("*"))
        return cls(frozenset({*_named, *remembered}), dict(headers.written_out))

    def adopt(self) -> None:
        _named.update(self.named)
        headers.written_out.update(self.header_values)


def _folder() -> Path:
    return state_folder() / "named-keys"
