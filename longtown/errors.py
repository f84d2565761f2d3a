"""The errors that a user is meant to read. The command line prints them without a traceback."""

import difflib
import importlib.util
import re
import shlex
import sys
from collections.abc import Iterable


class LongtownError(Exception):
    """The base of Longtown's errors, whose message says what went wrong."""

    exit_status = 1


class BadInput(LongtownError):
    """A file, flag or name is wrong. The message names it and the fix."""

    exit_status = 2


class Paused(LongtownError):
    """The work stopped with nothing lost, as when a budget is spent, and can be resumed."""

    exit_status = 3


def did_you_mean(word: str, options: Iterable[str]) -> str:
    """A sentence, led by a space, that suggests the closest option; empty if none is close."""
    by_folded = {option.casefold(): option for option in options}
    close = difflib.get_close_matches(word.casefold()[:200], list(by_folded), n=1)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""


def require_extra(extra: str, *modules: str) -> None:
    """Fail with the install command unless an optional part's modules are present."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise BadInput(
                f"This needs the '{extra}' extra ({module} is missing). "
                f"To add it, run{_how_to_add(extra)}"
            )


def require_address_space() -> None:
    """For vl-convert, whose JavaScript engine kills the process if it cannot reserve its 32 GiB."""
    if sys.platform != "win32":
        import resource

        if 0 <= (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) < 40 * 2**30:
            raise BadInput(
                f"Charts cannot be drawn under a limit on virtual memory (ulimit -v is "
                f"{limit // 1024}). Their engine reserves 32 GiB of addresses, though it uses few "
                "of them. Run this where `ulimit -v` is unlimited or at least 41943040, or on "
                "another machine with a copy of the database. A command that has --no-report "
                "works here with it."
            )


def _how_to_add(extra: str) -> str:
    """Names the extra's own packages: Longtown is on no index, and its source may be gone."""
    from importlib import metadata

    if importlib.util.find_spec("pip"):
        install = [sys.executable, "-m", "pip", "install"]
    else:
        install = ["uv", "pip", "install", "--python", sys.executable]
    try:
        required = [line.partition(";") for line in metadata.requires("longtown") or ()]
    except metadata.PackageNotFoundError:
        required = []
    packages = [name.strip() for name, _, marker in required if extra in re.findall(r"\w+", marker)]
    if packages:
        return f":\n  {shlex.join([*install, *packages])}"
    return f" this in your clone of Longtown:\n  {shlex.join([*install, f'.[{extra}]'])}"
