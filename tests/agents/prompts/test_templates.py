import pytest

from longtown.errors import BadInput
from tests.support.parlour import Sitting


def first_prompt(**config):
    return [m["content"] for m in Sitting("mock", **config).play().calls[0].messages]


def test_an_empty_section_leaves_no_heading():
    assert first_prompt()[1] == "It is round 1.\n\nWhat do you do, Ann? Calls left in this turn: 8."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_template_file_replaces_the_built_in_one_and_is_kept_with_the_run(encoding, tmp_path):
    text = "Hello ${name}: 100% {sure}, $$1 or $5.\r\n\r\nNews:\r\n$news\r\n\r\n$situation\r\n"
    (tmp_path / "Turn.MD").write_bytes(text.encode(encoding))
    stored = Sitting("mock", prompts={"folder": str(tmp_path)}).config.prompts.model_dump()
    (tmp_path / "Turn.MD").unlink()
    assert first_prompt(prompts=stored)[1] == "Hello Ann: 100% {sure}, $1 or $5.\n\nIt is round 1."


@pytest.mark.parametrize(
    ("prompts", "message"),
    [
        ({"templates": {"turn": "$situaton"}}, "Did you mean 'situation'"),
        ({"templates": {"sytem": "x"}}, "Did you mean 'system'"),
        ({"templates": {"turn": " "}}, "must have 1 to"),
        ({"folder": "nowhere"}, "holds no templates"),
    ],
)
def test_a_wrong_template_is_refused_with_the_fix(prompts, message):
    with pytest.raises(BadInput, match=message):
        Sitting("mock", prompts=prompts)
