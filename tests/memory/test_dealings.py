import asyncio

import pytest

from benchmarks.promise_recall import play
from longtown.memory.sentences import excerpt


@pytest.mark.parametrize("case", [4, 9, 14])
def test_a_promise_is_in_both_prompts_and_found_by_recall_300_remarks_later(case):
    outcome = asyncio.run(play("development", case))
    assert outcome.in_prompt == outcome.recalled == (True, True)
    assert max(outcome.tokens) < 1600


def test_without_dealings_the_promise_is_gone():
    assert asyncio.run(play("development", 4, dealings=False)).in_prompt == (False, False)


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("Short.\nAnd whole.", 30, "Short. And whole."),
        ("It costs 2.5 credits. Take it or leave it.", 30, "It costs 2.5 credits. […]"),
        ('He said "no." Then he left the room.', 20, 'He said "no." […]'),
        (
            "One sentence that is over the limit. Another.",
            10,
            "One sentence that is over the limit. […]",
        ),
        ("今天下雨。明天我还你五个硬币。后天再说。", 12, "今天下雨。 […]"),
        ("word " * 500, 100, "word " * 139 + "[…]"),
    ],
)
def test_an_excerpt_ends_with_a_sentence(text, limit, expected):
    assert excerpt(text, limit) == expected


def test_an_excerpt_is_taken_around_the_weightiest_sentence():
    text = "The fog is thick today. I owe you 5. The gulls are loud again."
    assert excerpt(text, 30, lambda sentence: "owe" in sentence) == "[…] I owe you 5. […]"
