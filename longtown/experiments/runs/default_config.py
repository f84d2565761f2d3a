"""A commented config to start from, made from the settings' own descriptions."""

import json
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from longtown.engine.config import RunConfig
from longtown.errors import BadInput
from longtown.experiments.runs.configs import load_config
from longtown.files import StrPath

_HEADER = """\
# A Longtown world. Every value here is the default, so delete what you do not change.
# Run it with: longtown run {path}
"""
_EXAMPLES = """
# A model at an address of its own. Use its name in `models`.
# [endpoints."openai/local"]
# api_base = "http://127.0.0.1:8080/v1"

# Something that happens to the world on schedule.
# [[shocks]]
# kind = "rule"
# day = 5
# rule = "needs.recharge_cost"
# value = 2
"""


def init(to: StrPath = "world.toml", *, scenario: str = "town") -> Path:
    """Write a config that shows every setting with its default. It never overwrites a file."""
    path = Path(to).expanduser()
    lines = _table(load_config(scenario=scenario), "")
    text = _HEADER.format(path=path.name) + "\n".join(lines) + "\n" + _EXAMPLES
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise BadInput(f"{path} already exists. Give another name, or remove it first.") from None
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _table(settings: BaseModel, path: str) -> Iterator[str]:
    if path:
        yield f"\n[{path}]"
    fields, values = type(settings).model_fields, settings.model_dump(mode="json")
    # What every run sets comes before what it inherits.
    leading = list(RunConfig.__annotations__) if isinstance(settings, RunConfig) else []
    leading[2:2] = ["models"] if leading else []
    names = list(dict.fromkeys([*leading, *fields]))
    names = [name for name in names if name in fields and name != "config_version"]
    tables = [name for name in names if isinstance(getattr(settings, name), BaseModel)]
    for name in names:
        if name in tables:
            continue
        comment = textwrap.fill(fields[name].description or "", 98, subsequent_indent="# ")
        yield ("" if path else "\n") + f"# {comment}".rstrip()
        # An empty table or list stays a comment, so that sections can be added for it below.
        unset = values[name] in (None, [], {})
        yield f"{'# ' if unset else ''}{name} = {_toml(values[name])}".rstrip()
    for name in tables:
        yield from _table(getattr(settings, name), f"{path}.{name}".lstrip("."))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_key(key)} = {_toml(item)}" for key, item in value.items() if item is not None)
        return f"{{ {', '.join(pairs)} }}".replace("{  }", "{}")
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key)
