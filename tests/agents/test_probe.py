"""What the probe passes, the first tick can do."""

from dataclasses import replace

import pytest

import longtown
from longtown.errors import BadInput, Paused
from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Fault, Said, improvise

CLAUDE = "anthropic/claude-haiku-4-5"
QUICK = {"backoff_seconds": 1e-5}


def settled(sitting):
    return sitting.config.of_model(next(iter(sitting.config.models)))


def refusing(context, words="This model's maximum context length is {} tokens."):
    """Like vLLM, which counts the cap on the reply against the context. Its model thinks."""

    def reply(asked):
        if asked.tokens + asked.body["max_tokens"] > context:
            return Fault(400, words.format(context))
        return replace(improvise(asked), thinking="Hm.")

    return reply


def cutting(window, kept=1.0, scale=1.0):
    """A server that keeps only part of a long prompt, and answers that with 'Eh?'."""

    def reply(asked):
        tokens = round(asked.tokens * scale)
        if tokens > window:
            return Said("Eh?", usage={"prompt_tokens": int(window * kept)})
        return replace(improvise(asked), usage={"prompt_tokens": tokens})

    return reply


def test_the_rehearsal_is_two_steps_with_the_briefing_the_tools_and_the_cap_of_the_run():
    with Endpoint() as endpoint:
        Sitting(api_base=endpoint.url, max_tokens=777).play()
    _, first, second, turn, *_ = endpoint.requests
    assert (first.step, second.step, second.body["messages"][-1]["role"]) == (0, 1, "tool")
    assert "You sit in a parlour" in first.body["messages"][0]["content"]
    assert first.tools.keys() > turn.tools.keys() and first.body["max_tokens"] == 777


@pytest.mark.parametrize("status", [400, 500])
def test_a_template_with_no_system_role_gets_that_text_from_the_user(status):
    def no_system(asked):
        has_one = asked.body["messages"][0]["role"] == "system"
        return Fault(status, "Roles must alternate") if has_one else improvise(asked)

    with Endpoint(reply=no_system) as endpoint:
        sitting = Sitting(api_base=endpoint.url, retries=QUICK).play()
    assert sitting.actions and not sitting.troubles
    assert (settled(sitting).system_role, settled(sitting).tool_mode) == (False, "native")
    assert endpoint.turns[0].body["messages"][0]["content"].startswith("You sit in a parlour")


def test_a_server_that_fails_only_a_second_step_is_found_out():
    def no_results(asked):
        has_one = asked.body["messages"][-1]["role"] == "tool"
        return Fault(400, "Unknown role: tool") if has_one else improvise(asked)

    with Endpoint(reply=no_results) as endpoint:
        assert settled(Sitting(api_base=endpoint.url).play()).tool_mode == "json"
        with pytest.raises(BadInput, match="Unknown role: tool"):
            Sitting(api_base=endpoint.url, tool_mode="native").play()


def test_a_filter_that_stops_the_briefing_is_named_before_the_first_tick():
    def filtering(asked):
        stopped = "parlour" in asked.text
        return Fault(400, "Withheld", "content_filter") if stopped else improvise(asked)

    with Endpoint(reply=filtering) as endpoint, pytest.raises(BadInput, match=r"Withheld.*filter"):
        Sitting(api_base=endpoint.url).play()


def claude(asked):
    if asked.body["thinking"]["budget_tokens"] >= asked.body["max_tokens"]:
        return Fault(400, "max_tokens must be greater than thinking.budget_tokens")
    return improvise(asked)


@pytest.mark.parametrize(
    "table",
    [
        {"reasoning_effort": "xhigh"},
        {"reasoning_effort": "max"},
        {"reasoning_effort": "high", "context_tokens": 16000},
        {"params": {"thinking": {"type": "enabled", "budget_tokens": 20000}}},
    ],
)
def test_the_cap_on_a_reply_lies_above_the_thinking_budget(table):
    with Endpoint(reply=claude) as endpoint:
        assert Sitting(CLAUDE, api_base=endpoint.url, endpoints={CLAUDE: table}).play().actions
    assert not endpoint.failed


def test_a_cap_of_the_user_s_that_cannot_work_is_refused_before_the_first_tick():
    table = {CLAUDE: {"reasoning_effort": "high", "max_tokens": 2000}}
    with Endpoint(reply=claude) as endpoint:
        with pytest.raises(BadInput, match=r"max_tokens \(2000\).*budget \(4096\)"):
            Sitting(CLAUDE, api_base=endpoint.url, endpoints=table).play()
        endpoint.reply = refusing(8192)
        with pytest.raises(BadInput, match=r"max_tokens, 8192\) leaves no room.*length is 8192"):
            Sitting(api_base=endpoint.url, max_tokens=8192).play()


@pytest.mark.parametrize(
    "server",
    [
        refusing(8192),
        refusing(8192, "The prompt is too long."),
        refusing(8192, "max_tokens is out of range"),
    ],
)
def test_a_cap_that_leaves_no_room_in_the_context_is_lowered(server):
    with Endpoint(reply=server) as endpoint:
        sitting = Sitting(api_base=endpoint.url).play(2)
    assert sitting.actions and not sitting.troubles and 1024 <= settled(sitting).max_tokens <= 4096


def test_a_server_that_cuts_the_smallest_prompt_is_refused_before_the_first_tick():
    with Endpoint(reply=cutting(500)) as endpoint, pytest.raises(BadInput, match="only 500 tokens"):
        Sitting(api_base=endpoint.url).play()


@pytest.mark.parametrize(("kept", "scale"), [(1, 0.7), (1, 1.3), (0.5, 1)])
def test_a_context_that_cuts_a_tenth_of_a_turn_is_found_with_no_setting(kept, scale, tmp_path):
    world = {"agents": 1, "days": 0.02, "models": {"openai/loop": 1}}
    db = tmp_path / "runs.db"
    with Endpoint() as endpoint:
        longtown.run(world, api_base=endpoint.url, db=db)
        window = int(endpoint.turns[0].tokens * scale * 0.9)
    with Endpoint(reply=cutting(window, kept, scale)) as endpoint:
        run = longtown.run(world, api_base=endpoint.url, db=db)
    measured = run.config["endpoints"]["openai/loop"]["measured"]
    assert window - 1 <= measured["context"] <= window or kept < 1
    assert endpoint.turns and all(asked.tokens * scale <= window for asked in endpoint.turns)
    assert longtown.replay(run).matches


def long_talk(server):
    """Ann hears more and more, until her prompts are longer than any in the probe."""

    def reply(asked):
        said = server(asked)
        if asked.is_turn and said.text != "Eh?":
            said.calls = [("say", {"text": f"{n} " + "talk " * 90}) for n in range(5)]
            said.calls.append(("rest", {}))
        return said

    with Endpoint(reply=reply) as endpoint:
        prompts = {"news_tokens": 9000}
        sitting = Sitting(api_base=endpoint.url, agents=6, prompts=prompts).play(2)
    assert sitting.tokens_counted == endpoint.tokens_reported
    return sitting, endpoint


def test_a_slight_cut_beyond_the_probe_s_reach_is_caught_when_it_first_happens():
    whole, endpoint = long_talk(cutting(10**6))
    checks = [asked for asked in endpoint.turns if "filler" in asked.text]
    assert not whole.troubles and 1 <= len(checks) <= 2
    longest = max(asked.tokens for asked in endpoint.turns if asked not in checks)
    cut, _ = long_talk(cutting(int(longest * 0.97)))
    assert settled(cut).measured.context is None and set(cut.troubles) == {"shrunk"}
    assert all(d.reason != "Eh?" for tick in cut.ticks for d in tick.decisions)


def test_a_count_that_is_the_same_for_any_prompt_is_not_taken_for_a_cut():
    def careless(asked):
        return replace(improvise(asked), usage=None if asked.is_probe else {"prompt_tokens": 600})

    with Endpoint(reply=careless) as endpoint:
        sitting = Sitting(api_base=endpoint.url).play(2)
    assert sitting.actions and not sitting.troubles


def test_a_server_that_starts_to_cut_everything_pauses_the_run_with_the_cause():
    def shrinking(asked):
        return (improvise if asked.is_probe else cutting(600))(asked)

    with Endpoint(reply=shrinking) as endpoint:
        sitting = Sitting(api_base=endpoint.url)
        with pytest.raises(Paused, match="read only 600 tokens"):
            sitting.play()
    assert sitting.tokens_counted == endpoint.tokens_reported


def refusing_any(part, words):
    return lambda asked: Fault(400, words) if part in str(asked.body) else improvise(asked)


def test_a_server_that_takes_no_picture_is_found_out_before_the_first_tick():
    with Endpoint(refusing_any("image_url", "Text only")) as endpoint:
        with pytest.raises(BadInput, match=r"Text only.*vision = false"):
            Sitting(api_base=endpoint.url, vision=True).play()
        assert endpoint.turns == []


@pytest.mark.parametrize("words", ["Extra inputs: cache_control", "content must be a string"])
def test_a_gateway_that_refuses_cache_marks_is_sent_none(words):
    with Endpoint(refusing_any("cache_control", words)) as endpoint:
        sitting = Sitting("anthropic/loop", api_base=endpoint.url).play()
    assert sitting.actions and not sitting.troubles
    assert sitting.config.of_model("anthropic/loop").tool_mode == "native"
