import pytest

from longtown.errors import BadInput
from longtown.files.expressions import Expression


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a + b * 2 - 1", 7),
        ("10 - a - b", 5),
        ("(a + b) // 2 % 2", 0),
        ("-a ** 2 / 8", -0.5),
        ("1 < a <= b != 4", 1),
        ("a > b or not zero", 1),
        ("a and zero", 0),
        ("a if zero else b", 3),
        ("b / zero if zero else true", 1),
        ("0.1 + 0.2 == 0.3", 1),
        ("a +\n  b", 5),
        (" + ".join(["a"] * 1001), 2002),
    ],
)
def test_expressions_mean_what_they_say(text, value):
    assert Expression(text, "here")({"a": 2, "b": 3, "zero": 0}) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("gap + 1", None),
        ("gap < 1", None),
        ("not gap", None),
        ("gap and 1", None),
        ("1 if gap else 2", None),
        ("gap and 0", 0),
        ("gap or 1", 1),
    ],
)
def test_an_unknown_spreads_unless_the_rest_decides(text, value):
    assert Expression(text, "here").evaluate({"gap": None}) == value


@pytest.mark.parametrize(
    "text",
    [
        "print(1)",
        "a.real",
        "a[0]",
        "'text'",
        "lambda: 1",
        "a = 1",
        "a && b",
        "a is b",
        "",
        "1e999",
        "(" * 5000 + "1" + ")" * 5000,
        "not " * 400 + "a",
        "1+" * 1001 + "1",
        "a" + ".b" * 9000,
        "a" * 30_000,
    ],
    ids=lambda text: text[:12],
)
def test_anything_else_is_refused_by_field(text):
    with pytest.raises(BadInput, match=r"model\.toml: outcome"):
        Expression(text, "model.toml: outcome")


@pytest.mark.parametrize("text", ["1 / a", "9 ** 9 ** 9 ** 9", "(a - 1) ** 0.5"])
def test_arithmetic_without_an_answer_is_a_clear_error(text):
    with pytest.raises(BadInput, match="no finite value"):
        Expression(text, "here")({"a": 0})
