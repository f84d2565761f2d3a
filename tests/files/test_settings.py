from typing import Literal

import pydantic
import pytest

from longtown.errors import BadInput
from longtown.files.settings import Settings, merge, read_toml, validate


class Shock(Settings):
    kind: Literal["fire", "false_memo"]
    day: int = 1


class World(Settings):
    agents: int = pydantic.Field(10, ge=1)
    turn_order: Literal["simultaneous", "round_robin"] = "simultaneous"
    models: dict[str, int] = {}  # noqa: RUF012
    shocks: tuple[Shock, ...] = ()
    seeds: int | list[int] = 1


def test_keys_and_choices_may_be_in_any_case_but_free_names_keep_theirs():
    data = {"Turn-Order": "Round Robin", "MODELS": {"GPT": 2}, "shocks": [{"Kind": "FIRE"}]}
    assert validate(World, data, "w.toml") == World(
        turn_order="round_robin", models={"GPT": 2}, shocks=(Shock(kind="fire"),)
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"agnets": 3}, "w.toml: unknown setting 'agnets'. Did you mean 'agents'?"),
        ({"shocks": [{"kind": "fire", "dya": 2}]}, "'shocks[1].dya'. Did you mean 'day'?"),
        ({"shocks": [{}]}, "'shocks[1].kind' is required"),
        ({"agents": 0}, "'agents' should be greater than or equal to 1, not 0."),
        ({"seeds": "ten"}, "w.toml: 'seeds' should be a valid integer, not 'ten'."),
        ({"agents": 1, "Agents": 2}, "'agents' is set twice"),
        ({"agents": 0, "x": 1}, "w.toml has 2 problems"),
    ],
)
def test_a_fault_names_the_file_the_field_and_the_fix(data, message):
    with pytest.raises(BadInput) as refusal:
        validate(World, data, "w.toml")
    assert message in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "w.toml"
    path.write_bytes(f'name = "Zoë’s"{newline}days = 3{newline}'.encode(encoding))
    assert read_toml(path) == {"name": "Zoë’s", "days": 3}


@pytest.mark.parametrize(
    ("encoding", "role", "guessed"),
    [
        ("gbk", "茶馆老板，友好好客", "GB18030"),
        ("shift_jis", "やさしい漁師です", "CP932"),
        ("cp1251", "добрый и весёлый пекарь", "Windows-1251"),
        ("utf-8", "茶馆老板", None),
    ],
)
def test_a_guessed_encoding_is_named(tmp_path, caplog, encoding, role, guessed):
    (tmp_path / "w.toml").write_bytes(f'name = "Lin"\nrole = "{role}"\n'.encode(encoding))
    assert read_toml(tmp_path / "w.toml")["role"] == role
    assert f"w.toml is not UTF-8, and was read as {guessed}" in caplog.text or not guessed
    assert bool(caplog.text) == bool(guessed)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a = " + "[" * 40 + "]" * 40, "nested too deeply"),
        ("a." * 100_000 + "b = 1", "nested too deeply"),
        ("name = “mix”\n", "straight quotes"),
        ("name = mix\n", "needs quotes"),
        ("#" * 5_000_001, "too large"),
    ],
    ids=range(6),
)
def test_an_unreadable_config_is_refused(tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=message):
        read_toml(tmp_path / "w.toml")


def test_a_config_copied_from_a_web_page_is_read(tmp_path):
    (tmp_path / "w.toml").write_text('```toml\nname\xa0=\xa0"a\xa0b"\n```\n', encoding="utf-8")
    assert read_toml(tmp_path / "w.toml") == {"name": "a\xa0b"}


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "world.toml").touch()
    with pytest.raises(BadInput, match="Did you mean 'world"):
        read_toml(tmp_path / "wrold.toml")


def test_tables_merge_and_lists_are_replaced():
    base = {"a": {"x": 1, "y": [1]}, "b": 1}
    assert merge(base, {"a": {"y": [2]}}) == {"a": {"x": 1, "y": [2]}, "b": 1}
    assert base["a"]["y"] == [1]


@pytest.mark.parametrize(
    ("given", "message"),
    [([], r"f: 'sizes' should have at least 1 item\.$"), (["x"], r"f: 'sizes\[1\]' should be")],
)
def test_a_list_is_called_short_only_if_it_is(given, message):
    class Sweep(Settings):
        sizes: tuple[int, ...] = pydantic.Field(min_length=1)

    with pytest.raises(BadInput, match=message):
        validate(Sweep, {"sizes": given}, "f")
