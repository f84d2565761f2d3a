"""What a run says it cost, against what a model server on loopback was asked."""

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.wire import Said, improvise

PRICED = {"openai/loop": {"price": {"input": 1, "output": 0}}}
WORLD = {"agents": 1, "days": 0.02, "models": {"openai/loop": 1}}


def test_a_reply_to_a_prompt_that_never_fits_is_billed_but_not_acted_on(db):
    def cutting(asked):
        return improvise(asked) if asked.is_probe else Said("Eh?", usage={"prompt_tokens": 300})

    with Endpoint(reply=cutting) as endpoint:
        with pytest.raises(longtown.Paused, match="smallest prompt"):
            longtown.run(WORLD, name="cut", api_base=endpoint.url, endpoints=PRICED, db=db)
        with pytest.raises(longtown.Paused, match="smallest prompt"):
            longtown.resume("cut", db=db)
        endpoint.reply = improvise
        run = longtown.resume("cut", db=db)
    assert run.model_calls == len(endpoint.answered)
    assert longtown.replay(run).matches


def test_a_budget_says_that_it_cannot_count_calls_made_before_there_was_a_price(db, caplog):
    with Endpoint() as endpoint:
        run = longtown.run(WORLD, api_base=endpoint.url, db=db)
        longtown.resume(run, days=0.04, endpoints=PRICED, budget=5)
    assert "the budget does not count them" in caplog.text
