import io

from longtown.files.spreadsheet import write_csv
from longtown.files.terminal import printable


def test_text_is_never_a_formula_and_numbers_stay_numbers():
    file = io.StringIO(newline="")
    write_csv(file, ["=a", "b"], [{"=a": " =1+1", "b": -2}, {"=a": "@x", "b": None}])
    assert file.getvalue().splitlines() == ["'=a,b", "' =1+1,-2", "'@x,"]


def test_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2Jb\x1b]0;title\x07c\r\x08\u202e\n[red]é") == "abc\n[red]é"
