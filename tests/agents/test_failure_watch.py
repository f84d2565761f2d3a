import itertools
import json

import pytest

from longtown.errors import Paused
from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Said, improvise

SORRY = "I'm sorry, but I can't help with that."
REST = Said(calls=[("rest", {})])


def answering(*replies):
    cycle = itertools.cycle(replies)
    return Endpoint(lambda asked: improvise(asked) if asked.is_probe else next(cycle))


@pytest.mark.parametrize(
    ("mode", "said", "cause"),
    [
        ("native", Said(SORRY), "no tool call in 12 of its last 12 turns.*can't help with that"),
        ("text", Said("I walk to the bakery."), "no tool call.*I walk to the bakery"),
        ("json", Said(json.dumps({"reason": SORRY, "calls": []})), "no tool call.*can't help"),
        ("native", Said(extra={"refusal": SORRY}), "the model refused"),
    ],
)
def test_a_model_that_does_not_play_pauses_the_run_once(mode, said, cause):
    with answering(said) as endpoint:
        config = {"api_base": endpoint.url, "tool_mode": mode, "retries": {"tries": 1}}
        first = Sitting(**config)
        with pytest.raises(Paused, match=cause):
            first.play(26)
        assert len(Sitting(**config).play(26, after=first).ticks) == 26


@pytest.mark.parametrize(
    "replies",
    [
        (Said("Let me think."), Said("Not yet."), REST),
        (Said(calls=[("say", {"text": "Hello."})]), Said("That is all.")),
    ],
)
def test_a_model_that_plays_may_also_answer_in_words(replies):
    with answering(*replies) as endpoint:
        assert len(Sitting(api_base=endpoint.url).play(15).actions) >= 5
