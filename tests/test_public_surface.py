"""What has been released stays: fixtures/public-surface.txt lists it.

To add a name, parameter, command, flag, route, setting or column, add its word to its line in that
file, or add a line; the second test prints what is missing. Never remove or change a word there.
"""

import inspect
import re
from pathlib import Path

import pytest

import longtown
from tests.support.surface import commands, public_surface

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def current():
    return public_surface()


@pytest.fixture(scope="module")
def released():
    lines = (ROOT / "tests" / "fixtures" / "public-surface.txt").read_text().splitlines()
    parts = (line.partition(" =") for line in lines if line and not line.startswith("#"))
    return {thing: words.split() for thing, _, words in parts}


def only_in(surface, other):
    return [
        " ".join([thing, "=", *lacking])
        for thing, words in surface.items()
        if (lacking := [w for w in words if w not in other.get(thing, ())]) or thing not in other
    ]


def test_nothing_released_has_been_removed_or_renamed(released, current):
    gone = only_in(released, current)
    assert not gone, "Users rely on these:\n" + "\n".join(gone)


def test_everything_public_is_on_the_list(released, current):
    new = only_in(current, released)
    assert not new, "Add these to public-surface.txt:\n" + "\n".join(new)


def test_the_docs_give_each_function_its_true_signature():
    page = (ROOT / "docs" / "api.md").read_text()
    documented = dict(re.findall(r"^\| `([\w.]+)(\(.*?\))`", page, re.MULTILINE))
    functions = {name: getattr(longtown, name) for name in longtown.__all__}
    functions |= {f"viewer.{n}": getattr(longtown.viewer, n) for n in longtown.viewer.__all__}
    assert documented == {
        n: bare_signature(f) for n, f in functions.items() if inspect.isfunction(f)
    }


def bare_signature(function):
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(parameters)).replace("'", '"')


def test_every_command_explains_itself_and_its_flags():
    for path, command in commands():
        assert command.help.endswith("."), path
        for each in command.params:
            assert each.help and each.help.endswith("."), (path, each.name)
            assert each.metavar or each.is_flag, (path, each.name)
