from dataclasses import replace

import pytest

from longtown.agents.prices import price_of, total_cost
from longtown.errors import BadInput, Paused
from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Said, improvise

PRICED = {"openai/loop": {"price": {"input": 2, "output": 10, "cached": 0.5}}}
CLAUDE = "anthropic/claude-haiku-4-5"


def only_call(said, model="openai/loop", **config):
    with Endpoint(script=[said]) as endpoint:
        (call,) = Sitting(model, api_base=endpoint.url, **config).play().calls
    return call, endpoint.requests[-1].body


def test_a_call_has_its_tokens_its_cost_and_the_served_model():
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    said = Said("Done.", usage=usage | {"prompt_tokens_details": {"cached_tokens": 400}})
    call, _ = only_call(said, endpoints=PRICED)
    assert (call.prompt_tokens, call.cached_tokens, call.served_model) == (1000, 400, "loop-0613")
    assert call.cost_usd == pytest.approx((600 * 2 + 400 * 0.5 + 100 * 10) / 1e6)


@pytest.mark.parametrize(("model", "tables"), [("openai/loop", PRICED), ("openai/gpt-4o", {})])
def test_thinking_that_only_the_total_shows_is_paid_for(model, tables):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    plain, _ = only_call(Said("Done.", usage=usage), model, endpoints=tables)
    call, _ = only_call(
        Said("Done.", usage=usage | {"total_tokens": 6100}), model, endpoints=tables
    )
    assert call.completion_tokens == 5100
    assert call.cost_usd == pytest.approx(plain.cost_usd + 5000 * 10 / 1e6)


def test_a_listed_model_is_billed_at_its_listed_price_with_cache_reads_and_writes():
    usage = {"input_tokens": 100, "output_tokens": 10}
    usage |= {"cache_read_input_tokens": 900, "cache_creation_input_tokens": 200}
    call, _ = only_call(Said("Done.", usage=usage), CLAUDE)
    price = price_of(Sitting().config.of_model(CLAUDE))
    expected = 100 * price.input + 10 * price.output + 900 * price.cached + 200 * price.cache_write
    assert (call.prompt_tokens, call.cost_usd) == (1200, pytest.approx(expected / 1e6))


def test_anthropic_is_told_to_cache_the_tools_and_the_system_prompt():
    _, body = only_call(Said("Done."), CLAUDE)
    assert body["tools"][-1]["cache_control"] == body["system"][-1]["cache_control"]
    assert "cache_control" not in str(only_call(Said("Done."))[1])


def test_an_unknown_price_is_null_and_not_free():
    assert only_call(Said("Done."))[0].cost_usd is None
    assert price_of(Sitting().config.of_model("ollama/llama3")) is None


def test_missing_usage_is_estimated_so_that_the_budget_still_advances():
    call, _ = only_call(Said("Done.", usage={}), endpoints=PRICED)
    assert call.prompt_tokens > 500 and call.completion_tokens > 0 and call.cost_usd > 0


def test_a_budget_needs_a_price_and_says_so_before_any_call():
    with Endpoint() as endpoint, pytest.raises(BadInput, match=r"price = \{"):
        Sitting(api_base=endpoint.url, budget=1).play()
    assert endpoint.requests == []


def test_openrouter_s_own_figure_keeps_a_budget_for_a_model_with_no_listed_price():
    def billing(asked):
        return replace(improvise(asked), usage={"cost": 0.25})

    with Endpoint(reply=billing) as endpoint:
        sitting = Sitting("openrouter/new/model", api_base=endpoint.url, budget=1)
        with pytest.raises(Paused, match=r"\$1.0000 so far"):
            sitting.play(9)
        assert len(endpoint.requests) == 4
        endpoint.reply = improvise
        with pytest.raises(BadInput, match="needs the price"):
            Sitting("openrouter/new/model", api_base=endpoint.url, budget=1).play()


def test_a_budget_is_passed_by_no_more_than_the_calls_in_flight():
    with Endpoint(delay=(0, 0.02)) as endpoint:
        config = {"endpoints": PRICED, "budget": 0.02, "agents": 6, "concurrency": 2}
        sitting = Sitting(api_base=endpoint.url, **config)
        with pytest.raises(Paused, match="budget"):
            sitting.play(5)
    costs = [record.answer.call.cost_usd for record in sitting.inputs]
    assert len(costs) == len(endpoint.answered)
    assert sum(costs[:-2]) < 0.02 <= sum(costs)


def test_a_total_keeps_the_cheapest_token_and_is_unknown_if_any_part_is():
    assert total_cost([0.1, 0.2]) == 0.3
    assert total_cost([0.01875e-6] * 3) == 0.05625e-6
    assert (total_cost([]), total_cost([0.1, None])) == (0, None)
