"""Keys come from the environment or `.env`, and go nowhere but to their endpoint."""

import io
import os
import re
from pathlib import Path

from dotenv import dotenv_values

from longtown.agents.settings import ModelSettings
from longtown.errors import BadInput
from longtown.files.text import read_text

HIDDEN = "[hidden]"
SHORTEST_SECRET = 8
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECRET_SHAPE = re.compile(r"\bsk-[\w*.-]{6,}|(?<=Bearer )\S+|(?<=[?&]key=)[^\s&'\"]+")
# Routes that local servers imitate. Their clients insist on a key, though such a server has none.
_USUAL_VARIABLE = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


def load_env_file() -> None:
    """Read `.env` in the current folder. Variables that are already set win."""
    if Path(".env").is_file():
        for name, value in dotenv_values(stream=io.StringIO(read_text(Path(".env")))).items():
            # The run's database is already open, and must not change under it.
            if value and not os.environ.get(name) and name != "LONGTOWN_DB":
                os.environ[name] = value


def key_for(model: ModelSettings) -> str | None:
    """None leaves it to litellm, which knows each provider's variables."""
    usual = _USUAL_VARIABLE.get(model.route) if model.api_base else None
    variable = model.api_key_env or usual
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key and model.api_key_env:
        raise BadInput(f"{model.name} needs a key in {variable}. Export it, or put it in .env.")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"{variable} holds characters that no key has. Copy the key again.")
    return key or "no-key"


def without_secrets(text: str, key: str | None) -> str:
    """Servers and client libraries quote keys in their errors."""
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    for secret in sorted(secrets | {key or ""}, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return _SECRET_SHAPE.sub(HIDDEN, text)
