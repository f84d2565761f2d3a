"""What has been released stays: fixtures/public-surface.txt lists it.

To add a name, parameter, command, flag, route, setting, column or JSON key, add its word to its
line in that file, or add a line; the tests print what is missing. Never remove or change a word.
"""

import shutil
from pathlib import Path

import pytest

from tests.support.documents import documents
from tests.support.surface import commands, public_surface

ROOT = Path(__file__).parents[1]


def released(of_json):
    lines = (ROOT / "tests" / "fixtures" / "public-surface.txt").read_text().splitlines()
    parts = (line.partition(" =") for line in lines if line and not line.startswith("#"))
    return {t: words.split() for t, _, words in parts if t.startswith("json ") == of_json}


def only_in(surface, other):
    return [
        " ".join([thing, "=", *lacking])
        for thing, words in surface.items()
        if (lacking := [w for w in words if w not in other.get(thing, ())]) or thing not in other
    ]


def assert_unchanged(listed, current):
    gone, new = only_in(listed, current), only_in(current, listed)
    assert not gone, "Users rely on these:\n" + "\n".join(gone)
    assert not new, "Add these to public-surface.txt:\n" + "\n".join(new)


def test_every_released_name_stays_and_every_new_one_is_listed():
    assert_unchanged(released(of_json=False), public_surface())


@pytest.mark.slow
def test_every_released_json_key_stays_and_every_new_one_is_listed(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    assert_unchanged(released(of_json=True), documents())


def test_every_command_explains_itself_and_its_flags():
    for path, command in commands():
        assert command.help.endswith("."), path
        for each in command.params:
            assert each.help and each.help.endswith("."), (path, each.name)
            assert each.metavar or each.is_flag, (path, each.name)
