import asyncio
import email.utils
import itertools
import os
import time
import traceback

import pytest

from longtown.agents.endpoints.proxies import proxy_note
from longtown.errors import BadInput, Paused
from tests.support.endpoint import TRANSPORT_FAULTS, Endpoint
from tests.support.parlour import Sitting
from tests.support.waiting import crowded_endpoint
from tests.support.wire import Fault, Said, improvise

FORMATS = ["openai/loop", "anthropic/loop"]
KEY = "a-very-secret-key-123"


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if "KEY" not in k})
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("model", FORMATS)
def test_every_transport_fault_is_outlasted_by_sending_the_same_request_again(model):
    with Endpoint() as endpoint:
        calm = Sitting(model, api_base=endpoint.url).play()
    faults = [fault for name, fault in TRANSPORT_FAULTS.items() if name != "hang"]
    waits = []
    # Few at a time: a request that alone fails a dozen times is rightly taken to be at fault.
    for script in (faults[n : n + 4] for n in range(0, len(faults), 4)):
        with Endpoint(script=script) as endpoint:
            rough = Sitting(model, api_base=endpoint.url, retries={"backoff_seconds": 1e-6}).play()
        assert endpoint.failed == script
        assert len({a.digest for a in endpoint.turns if not a.step}) == 1
        assert (rough.hash, rough.troubles) == (calm.hash, [])
        assert rough.tokens_counted == endpoint.tokens_reported
        waits += rough.waits
    assert "Overloaded" in " ".join(waits) and waits[-1] == ""


@pytest.mark.parametrize("model", FORMATS)
def test_a_request_that_hangs_is_sent_again(model):
    with Endpoint() as endpoint:
        calm = Sitting(model, api_base=endpoint.url).play()
    with Endpoint(script=[TRANSPORT_FAULTS["hang"]]) as endpoint:
        rough = Sitting(model, api_base=endpoint.url, retries={"timeout_seconds": 1}).play()
    assert (rough.hash, rough.troubles) == (calm.hash, [])
    assert "no answer in time" in " ".join(rough.waits)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_back_every_request_to_that_endpoint(as_date):
    def limited_once(asked):
        if asked.is_probe or endpoint.failed:
            return improvise(asked)
        wait = email.utils.formatdate(time.time() + 1.4, usegmt=True) if as_date else "0.4"
        return Fault(429, "Slow down.", headers={"Retry-After": wait})

    with Endpoint(reply=limited_once) as endpoint:
        Sitting(api_base=endpoint.url, agents=3, concurrency=1).play()
    assert endpoint.turns[1].at - endpoint.turns[0].at >= 0.35


def test_waits_grow_after_each_failure():
    with Endpoint(script=[TRANSPORT_FAULTS["rate limit, no header"]] * 4) as endpoint:
        Sitting(api_base=endpoint.url, retries={"backoff_seconds": 0.04}).play()
    gaps = [b.at - a.at for a, b in itertools.pairwise(endpoint.turns[:5])]
    assert all(gap >= 0.02 * 2**n for n, gap in enumerate(gaps))


def test_concurrency_is_limited_per_endpoint_across_its_models():
    with crowded_endpoint(2) as endpoint:
        models = {"openai/a": 3, "openai/b": 3}
        Sitting(models=models, agents=6, api_base=endpoint.url, concurrency=2).play()
    assert endpoint.most_at_once == 2


def test_requests_are_spaced_to_the_rate_limit():
    with Endpoint(script=[Said("Done.")] * 4) as endpoint:
        table = {"openai/loop": {"requests_per_minute": 300}}
        started = time.monotonic()
        Sitting(api_base=endpoint.url, agents=4, endpoints=table).play()
    assert endpoint.requests[-1].at - started >= 3 * 0.2


@pytest.mark.parametrize("model", FORMATS)
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(429, "You exceeded your current quota.", "insufficient_quota"), "credit"),
        (Fault(402, "Payment required."), "credit"),
        (Fault(400, "Your credit balance is too low."), "credit balance"),
        (Fault(401, "The key was revoked."), "No key was sent"),
        (Fault(429, "账户余额不足。", "1113"), "余额不足.*credit"),
        (Fault(403, "Недостаточно средств"), "средств.*credit"),
        (Fault.of_json(200, {"base_resp": {"status_msg": "insufficient balance"}}), "credit"),
        (Fault(429, "Later.", headers={"Retry-After": "86400"}), "asks for 86400 s"),
    ],
)
def test_a_fault_that_waiting_cannot_mend_pauses_at_once_and_loses_nothing(model, fault, cause):
    with Endpoint(script=[fault]) as endpoint:
        first = Sitting(model, api_base=endpoint.url, agents=2)
        with pytest.raises(Paused, match=cause):
            first.play()
        resumed = Sitting(model, api_base=endpoint.url, agents=2).play(after=first)
        digests = [asked.digest for asked in endpoint.answered]
        assert len(digests) == len(set(digests))
        assert resumed.hash == Sitting(model, api_base=endpoint.url, agents=2).play().hash


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(404, "That model was retired."), "retired.*model's name"),
        (Fault(403, "This account is suspended."), "suspended.*key"),
        (Fault(400, "Tilillä ei ole katetta."), "katetta.*even a short test.*credit"),
        (Fault(500, "The backend is down."), "is down.*has failed for"),
        (Fault(503, "The backend is down."), "is down.*has failed for"),
    ],
)
def test_an_endpoint_that_fails_every_request_pauses_the_run_and_costs_no_turn(fault, cause):
    with Endpoint(reply=lambda asked: improvise(asked) if asked.is_probe else fault) as endpoint:
        first = Sitting(api_base=endpoint.url, retries={"outage_seconds": 0.05})
        with pytest.raises(Paused, match=cause):
            first.play()
        endpoint.reply = improvise
        assert Sitting(api_base=endpoint.url).play(after=first).troubles == []


def test_a_long_outage_pauses_with_its_cause():
    endpoint = Endpoint(script=[Fault(429, "Too many.")] * 99)
    with endpoint, pytest.raises(Paused, match=r"429 Too many.*has failed for"):
        Sitting(api_base=endpoint.url, retries={"outage_seconds": 0.2}).play()


def test_a_server_that_goes_away_in_mid_run_pauses_it():
    with Endpoint() as endpoint:
        first = Sitting(api_base=endpoint.url).play()
    with pytest.raises(Paused, match="connection refused"):
        Sitting(api_base=endpoint.url, retries={"outage_seconds": 0.1}).play(2, after=first)


@pytest.mark.parametrize("model", FORMATS)
def test_a_wrong_address_fails_before_the_first_tick(model):
    with Endpoint() as endpoint, pytest.raises(BadInput, match=r"404.*api_base"):
        Sitting(model, api_base=f"{endpoint.url}/nowhere").play()
    with pytest.raises(BadInput, match=f"{endpoint.url}: cannot connect"):
        Sitting(model, api_base=endpoint.url).play()


def test_a_wrong_model_name_fails_before_the_first_tick():
    with Endpoint(reply=lambda _: Fault(404, "The model `lop` does not exist.")) as endpoint:
        with pytest.raises(BadInput, match="`lop` does not exist"):
            Sitting("openai/lop", api_base=endpoint.url).play()
        with pytest.raises(BadInput, match="provider/model"):
            Sitting("nonesuch/loop", api_base=endpoint.url).play()
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("model", FORMATS)
def test_a_wrong_key_fails_before_the_first_tick_without_being_shown(model):
    os.environ["MINE"] = KEY
    with Endpoint(key="another") as endpoint, pytest.raises(BadInput, match="Check the key") as e:
        Sitting(model, api_base=endpoint.url, api_key_env="MINE").play()
    assert KEY in endpoint.failed[0].message
    assert KEY not in "".join(traceback.format_exception(e.value))


@pytest.mark.slow
@pytest.mark.parametrize("provider", ["gemini", "azure"])
def test_a_missing_usual_key_is_not_taken_for_an_outage(provider):
    with Endpoint() as endpoint, pytest.raises(BadInput, match=f"{provider.upper()}.*API_KEY"):
        os.environ[f"{provider.upper()}_API_BASE"] = endpoint.url
        Sitting(f"{provider}/loop").play()


def test_a_missing_key_names_its_variable():
    with Endpoint() as endpoint, pytest.raises(BadInput, match=r"MY_KEY.*\.env"):
        Sitting(api_base=endpoint.url, api_key_env="MY_KEY").play()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_is_read_from_dot_env_and_never_recorded(encoding, tmp_path):
    (tmp_path / ".env").write_bytes(f'MY_KEY = "{KEY}"\r\n\r\n# note\r\n'.encode(encoding))
    script = [Fault(503, f"No upstream for {KEY}"), Said(f"Your key is {KEY}")]
    with Endpoint(key=KEY, script=script) as endpoint:
        sitting = Sitting(api_base=endpoint.url, api_key_env="MY_KEY").play()
    assert sitting.calls and KEY not in repr([sitting.inputs, sitting.waits, sitting.config])


def test_dot_env_does_not_move_the_database_in_the_middle_of_a_command(tmp_path):
    (tmp_path / ".env").write_text("LONGTOWN_DB=elsewhere.db\n")
    with Endpoint() as endpoint:
        Sitting(api_base=endpoint.url).play()
    assert os.environ.get("LONGTOWN_DB") != "elsewhere.db"


def test_parameters_that_a_reasoning_model_refuses_are_renamed_or_left_out(caplog):
    def picky(asked):
        if "max_tokens" in asked.body:
            return Fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in asked.body:
            return Fault(400, "Unsupported value: 'temperature' does not support 0.2.")
        return improvise(asked)

    table = {"openai/loop": {"reasoning_effort": "low", "params": {"temperature": 0.2, "seed": 1}}}
    with Endpoint(reply=picky) as endpoint:
        sitting = Sitting(api_base=endpoint.url, endpoints=table).play()
    sent = {"max_completion_tokens": 8192, "seed": 1, "reasoning_effort": "low"}
    assert sitting.calls[0].params == sent and sent.items() <= endpoint.answered[-1].body.items()
    assert "does not take temperature" in caplog.text


def test_a_parameter_that_litellm_refuses_for_a_known_model_is_left_out():
    with Endpoint() as endpoint:
        Sitting("openai/gpt-5", api_base=endpoint.url, params={"temperature": 0.2}).play()
    assert "temperature" not in endpoint.requests[-1].body
    assert endpoint.requests[-1].body["max_completion_tokens"] == 8192


def test_a_parameter_with_a_wrong_value_is_reported_not_dropped():
    endpoint = Endpoint(reply=lambda _: Fault(400, "temperature must be at most 2."))
    with endpoint, pytest.raises(BadInput, match="at most 2"):
        Sitting(api_base=endpoint.url, params={"temperature": 9}).play()


def test_a_server_on_this_machine_is_reached_past_a_proxy():
    with Endpoint() as endpoint, Endpoint(key="a proxy that lets nobody in") as proxy:
        os.environ = {k: v for k, v in os.environ.items() if "proxy" not in k.lower()}  # noqa: B003
        os.environ["HTTP_PROXY"] = proxy.url.removesuffix("/v1")
        assert Sitting(api_base=endpoint.url).play().actions
        assert proxy_note(endpoint.url) == ""
        assert "HTTP_PROXY" in proxy_note("http://models.example/v1")


def test_embeddings_are_whole_numbers_of_one_length_and_outlast_faults():
    with Endpoint(fault_rate=0.6) as endpoint:
        memory = {"embedding_model": "openai/embed"}
        deciders = (
            Sitting("scripted", api_base=endpoint.url, memory=memory).play().simulation.deciders
        )

        async def embed():
            answer = await deciders.embedder("openai/embed")({"texts": ["bread", "bread rain"]})
            await deciders.close()
            return answer

        answer = asyncio.run(embed())
    assert [sorted(filter(None, v)) for v in answer.value["vectors"]] == [[1000], [707, 707]]
    assert endpoint.failed and answer.call.prompt_tokens > 0
    with pytest.raises(BadInput, match=r"openai/embed.*cannot connect"):
        Sitting("scripted", api_base=endpoint.url, memory=memory).play()
