"""Reading flags of the form LEFT=RIGHT into settings and shocks."""

import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from longtown.errors import BadInput
from longtown.experiments.runs.configs import split_key
from longtown.files.json_text import parse_json
from longtown.files.settings import merge, read_toml

Flags = Iterable[str] | None
# Arguments of the functions that the settings are passed to.
_NOT_SETTINGS = (
    *("name", "db", "model", "config", "run", "unset", "day", "tick", "resample"),
    *("report", "workers", "scheduler"),
)


def read_settings(assignments: Flags, flags: dict[str, Any]) -> dict[str, Any]:
    """The `--set`s, with the flags that were given laid over them."""
    settings: dict[str, Any] = {}
    for key, written in _pairs("--set", assignments):
        parts, value = split_key(key), _value(written)
        if parts[0] in _NOT_SETTINGS:
            raise BadInput(f"--set: '{parts[0]}' is not a setting. --help lists the flags.")
        for part in reversed(parts):
            value = {part: value}
        settings = merge(settings, value)
    return merge(settings, {key: value for key, value in flags.items() if value is not None})


def read_changes(
    model: Flags, rule: Flags, remember: Flags, forget: Flags, decide: Flags, shock: Flags
) -> list[dict[str, Any]]:
    """A fork's flags, as shocks."""
    shocks: list[dict[str, Any]] = []
    for flag in model or ():
        agents, _, name = flag.rpartition("=")
        if name.isdecimal():
            raise BadInput(
                f"--model {flag}: name the agents that it plays, as in Ada,Bram={agents}."
            )
        shocks.append({"kind": "model", "model": name, "agents": _names(agents)})
    for path, written in _pairs("--rule", rule):
        shocks.append({"kind": "rule", "rule": path, "value": _value(written)})
    for field, flag, given in (("text", "--remember", remember), ("forget", "--forget", forget)):
        for agents, text in _pairs(flag, given):
            shocks.append({"kind": "memory", field: text, "agents": _names(agents)})
    calls: dict[str, list[dict[str, Any]]] = {}
    for agent, written in _pairs("--decide", decide):
        calls.setdefault(agent, []).extend(_calls(written))
    shocks += [{"kind": "decision", "agents": [a], "calls": made} for a, made in calls.items()]
    return [*shocks, *(table for written in shock or () for table in _shock_tables(written))]


def _pairs(flag: str, given: Flags) -> Iterator[tuple[str, str]]:
    for written in given or ():
        left, equals, right = written.partition("=")
        if not equals:
            raise BadInput(f"{flag} {written}: there is no '='. See --help for its form.")
        yield left.strip(), right.strip()


def _names(written: str) -> list[str]:
    return [name.strip() for name in written.split(",") if name.strip()]


def _value(written: str) -> Any:
    """A TOML value; a bare word is text."""
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return written


def _calls(written: str) -> list[dict[str, Any]]:
    """`tool {json arguments}`, or nothing at all."""
    tool, brace, rest = written.partition("{")
    try:
        args = parse_json(brace + rest or "{}")
    except ValueError as error:
        raise BadInput(f"--decide: the arguments are not JSON ({error}).") from None
    return [{"tool": tool.strip(), "args": args}] if written else []


def _shock_tables(written: str) -> list[dict[str, Any]]:
    if "=" not in written:
        data = {key.casefold(): value for key, value in read_toml(written).items()}
        tables = data.get("shocks", [data])
    else:
        tables = [_value(written if written.startswith("{") else f"{{{written}}}")]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise BadInput(
            f"--shock {written}: give a file of [[shocks]] tables, or one table such as "
            """'kind = "news", text = "The ferry is late."'"""
        )
    return tables
