"""Keys and headers come from the environment or `.env`, and go only where they were meant to."""

import io
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dotenv import dotenv_values

from longtown.agents.consent import require_named, set_flag
from longtown.agents.endpoints.litellm_setup import load_litellm
from longtown.agents.headers import is_written_out, value_of, variable_of
from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput
from longtown.files.text import read_text

HIDDEN = "[hidden]"
# litellm takes a key from the environment when it is given none, so it gets this instead.
_NO_KEY = "no-key"
_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}|(?<=Bearer )\S+|(?<=[?&]key=)[^\s&'\"]+")
_LIKE_OPENAI = re.compile(r"\w+_openai|openai_like|mistral|text-completion-(?!openai)\w+")
_OWN_HOSTS = {
    "openai": "api.openai.com",
    "anthropic": "api.anthropic.com",
    "gemini": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
}

_sent: set[str] = set()


@dataclass(frozen=True, repr=False)
class Credentials:
    key: str | None  # None leaves it to litellm, which knows each provider's variables.
    headers: dict[str, str]

    def arguments(self) -> dict[str, Any]:
        """For litellm, which adds to the headers that it is given."""
        return {"api_key": self.key} | (
            {"extra_headers": dict(self.headers)} if self.headers else {}
        )


def credentials_for(model: ModelSettings) -> Credentials:
    _load_env_file()
    headers = {name: _header(model, name) for name in model.headers}
    require_named(model)
    _require_named_provider(model)
    # litellm may choose any of these.
    _sent.update(key.strip() for name, key in os.environ.items() if name.endswith("API_KEY"))
    return Credentials(_key(model), headers)


def key_advice(model: ModelSettings) -> str:
    """What to do when the endpoint has refused the key."""
    if model.api_key_env:
        return f"Check the key in {model.api_key_env}, in the environment or in .env"
    if _is_custom(model):
        return (
            "No key was sent: an address of your own gets one only when api_key_env names its "
            "variable. Add --set api_key_env=VARIABLE, or put that in the model's own table"
        )
    return "Check the key, in the environment or in .env"


def _load_env_file() -> None:
    """Read `.env` in the current folder. Variables that are already set win."""
    if Path(".env").is_file():
        for name, value in dotenv_values(stream=io.StringIO(read_text(Path(".env")))).items():
            # The run's database is already open, and must not change under it.
            if value and not os.environ.get(name) and name != "LONGTOWN_DB":
                os.environ[name] = value


def _is_custom(model: ModelSettings) -> bool:
    if not model.api_base or model.has_no_fixed_address:
        return False
    return urlsplit(model.api_base)[:2] != ("https", _OWN_HOSTS.get(model.provider))


def _key(model: ModelSettings) -> str | None:
    if variable := model.api_key_env:
        if key := os.environ.get(variable, "").strip():
            return _checked(key, variable)
        raise BadInput(f"{model.name} needs a key in {variable}. Export it, or put it in .env.")
    if _is_custom(model):
        return _NO_KEY
    litellm, provider = load_litellm(), model.provider
    # Left to itself, litellm sends OPENAI_API_KEY to providers that only share OpenAI's format.
    is_alike = provider in litellm.openai_compatible_providers or _LIKE_OPENAI.fullmatch(provider)
    if not is_alike or provider == "azure_ai":
        return None
    own = os.environ.get(f"{provider.upper()}_API_KEY", "").strip()
    return own or litellm.get_llm_provider(model.name, api_base=model.api_base)[2] or _NO_KEY


def _require_named_provider(model: ModelSettings) -> None:
    """litellm guesses a provider from a bare name or an address, and sends its credentials."""
    litellm = load_litellm()
    if not model.api_base or model.route in litellm.provider_list:
        return
    with suppress(litellm.BadRequestError):  # The request fails with it, before anything is sent.
        guessed = litellm.get_llm_provider(model.name, api_base=model.api_base)[1]
        if guessed != model.provider:
            raise BadInput(
                f"{model.name} at {model.api_base} needs its provider in its name: openai/"
                f"{model.name} for a server in OpenAI's format, or else {guessed}/{model.name}."
            )


def _header(model: ModelSettings, name: str) -> str:
    reference = model.headers[name]
    variable = variable_of(reference)
    if (value := value_of(reference)) is not None:
        return reference.partition("$")[0] + _checked(value, variable)
    if not is_written_out(reference):
        raise BadInput(f"The header {name} needs {variable}. Export it, or put it in .env.")
    flags = [set_flag(model, ("api_base",), model.api_base)] if model.api_base else []
    flags.append(set_flag(model, ("headers", name), "${VARIABLE}"))
    raise BadInput(
        f"The header {name} of {model.label} has no value, since none is ever stored. Put it in a "
        f"variable, and resume or fork with {' '.join(flags)}."
    )


def _checked(secret: str, source: str) -> str:
    if not (secret.isascii() and secret.isprintable()):
        raise BadInput(f"{source} holds characters that no key has. Copy the key again.")
    _sent.add(secret)
    return secret


def without_secrets(text: str) -> str:
    """An error's text. Servers and client libraries quote keys and headers in theirs."""
    keys = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    return _SECRET_SHAPE.sub(HIDDEN, _replaced(text, keys | _sent))


def without_sent_secrets(reply: Any) -> Any:
    """A reply's JSON. A header's value that is plain words may be said by chance, so it stays."""
    if isinstance(reply, dict):
        return {name: without_sent_secrets(value) for name, value in reply.items()}
    if isinstance(reply, list):
        return [without_sent_secrets(value) for value in reply]
    if isinstance(reply, str):
        return _replaced(reply, {each for each in _sent if not each.replace(" ", "").isalpha()})
    return reply


def _replaced(text: str, secrets: set[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return text
