"""What a run says it cost, against what a model server on loopback was asked."""

import pytest

import longtown
from tests.support.endpoint import TRANSPORT_FAULTS, Endpoint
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
    assert round(run.cost_usd * 1e6) == sum(usage["prompt_tokens"] for usage in endpoint.usages)
    assert longtown.replay(run).matches


def test_the_daily_cost_counts_replies_that_were_thrown_away(db):
    with Endpoint(script=[TRANSPORT_FAULTS["empty choices, billed"]]) as endpoint:
        world = WORLD | {"retries": {"backoff_seconds": 0.001}}
        run = longtown.run(world, api_base=endpoint.url, endpoints=PRICED, db=db)
    (day,) = run.table("metrics").to_dicts()
    assert day["prompt_tokens"] + day["completion_tokens"] == endpoint.tokens_reported
    assert day["cost_usd"] == pytest.approx(run.cost_usd)


def test_a_budget_says_that_it_cannot_count_calls_made_before_there_was_a_price(db, caplog):
    with Endpoint() as endpoint:
        run = longtown.run(WORLD, api_base=endpoint.url, db=db)
        longtown.resume(run, days=0.04, endpoints=PRICED, budget=5)
    assert "the budget does not count them" in caplog.text


@pytest.mark.parametrize("tool_mode", ["auto", "native"])
def test_with_nothing_to_spend_no_probe_is_sent_until_the_budget_is_raised(db, tool_mode):
    with Endpoint() as endpoint:
        settings = {"api_base": endpoint.url, "endpoints": PRICED, "tool_mode": tool_mode}
        with pytest.raises(longtown.Paused, match=r"resume broke .*--budget"):
            longtown.run(WORLD, name="broke", budget=0, db=db, **settings)
        with pytest.raises(longtown.Paused, match="budget of"):
            longtown.resume("broke", db=db)
        assert (longtown.open_run("broke", db=db).status, endpoint.requests) == ("paused", [])
        resumed = longtown.resume("broke", budget=5, db=db)
        assert resumed.model_calls == len(endpoint.requests)
        direct = longtown.run(WORLD, budget=5, db=db, **settings)
    assert (resumed.state_hash, resumed.config) == (direct.state_hash, direct.config)
    assert resumed.model_calls == direct.model_calls
    assert longtown.replay(resumed).matches


def test_a_probe_that_spends_the_budget_is_the_last_request_and_is_paid_once(db):
    models = {"openai/loop": 1, "openai/other": 1}
    prices = dict.fromkeys(models, PRICED["openai/loop"])
    world = WORLD | {"agents": 2, "models": models, "endpoints": prices}
    with Endpoint() as endpoint:
        with pytest.raises(longtown.Paused):
            longtown.run(world, name="two", api_base=endpoint.url, budget=1e-9, db=db)
        with pytest.raises(longtown.Paused):
            longtown.resume("two", db=db)
        assert longtown.open_run("two", db=db).model_calls == len(endpoint.requests) == 1
        run = longtown.resume("two", budget=5, db=db)
    assert sum(asked.is_probe for asked in endpoint.requests) == 6
    assert run.model_calls == len(endpoint.requests)


def test_a_fork_with_nothing_to_spend_does_not_probe_its_new_model(db):
    swap = {"kind": "model", "tick": 3, "model": "openai/loop"}
    with Endpoint() as endpoint:
        parent = longtown.run(agents=1, days=0.5, api_base=endpoint.url, endpoints=PRICED, db=db)
        with pytest.raises(longtown.Paused):
            longtown.fork(parent, tick=1, name="swapped", shocks=[swap], budget=0)
        assert endpoint.requests == []
        fork = longtown.resume("swapped", budget=5, db=db)
    assert fork.model_calls == len(endpoint.requests)
    assert longtown.replay(fork).matches


def test_a_fork_whose_first_probe_spends_its_budget_does_not_pay_for_it_again(db):
    swap = {"kind": "model", "model": "openai/loop"}
    with Endpoint(understands=("json",)) as endpoint:
        parent = longtown.run(agents=1, days=0.5, api_base=endpoint.url, endpoints=PRICED, db=db)
        with pytest.raises(longtown.Paused):
            longtown.fork(parent, tick=1, name="swapped", shocks=[swap], budget=1e-9)
        fork = longtown.resume("swapped", budget=5, db=db)
    assert len({asked.digest for asked in endpoint.requests}) == len(endpoint.requests)
    assert fork.model_calls == len(endpoint.requests)
    assert longtown.replay(fork).matches
