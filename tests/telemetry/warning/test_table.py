import pytest

from longtown.errors import BadInput
from longtown.telemetry.warning.table import read_table
from tests.support.histories import as_csv, made_up_worlds

CLEAN = as_csv(made_up_worlds(4))
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        "My worlds\n\n" + CLEAN.replace(HEADER, HEADER.title()) + ",,,\n",
        CLEAN.replace(",0,c", ",FALSE,c").replace(",1,c", ",TRUE,c"),
        "\n".join([HEADER, *reversed(ROWS)]),
    ],
    ids=["bom-crlf", "semicolons", "title", "booleans", "reversed"],
)
def test_a_table_saved_another_way_gives_the_same_worlds(read, variant):
    assert read(variant) == read(CLEAN)


def test_a_world_falls_on_its_first_collapsed_day_and_text_is_no_signal(read):
    (world,), texts = read("run,day,collapsed,x,note\na,1,0,5,calm\na,2,1,,riot\na,3,1,7,\n")
    assert (world.collapse_day, texts) == (2, ["note"])
    assert world.days == {1: {"x": 5}, 2: {}, 3: {"x": 7}}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,0,1\na,1,0,1", "line 3: 'day' is '1': this run has that day already"),
        ("a,1,1,1\na,2,0,1", "1 on day 1 and 0 later"),
        ("a,1,0,1\na,2,0,1O\na,3,0,2", "line 3: 'x' is '1O': write a number"),
        ("a,1,,1", "'collapsed' is empty"),
        ("a,1.5,0,1", "whole number"),
        ("a,99999999,0,1", "from 0 to 10,000"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(read, rows, message):
    with pytest.raises(BadInput, match=message):
        read(f"run,day,collapsed,x\n{rows}\n")


def test_colour_codes_do_not_split_a_run(tmp_path):
    (tmp_path / "t.csv").write_text("run,day,collapsed,x\n\x1b[32ma\x1b[0m,1,0,1\na,2,0,1\n")
    (world,), _ = read_table(tmp_path / "t.csv")
    assert (world.name, world.last_day) == ("a", 2)
