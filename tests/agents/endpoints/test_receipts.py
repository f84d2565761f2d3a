import itertools
import time
from dataclasses import replace
from datetime import datetime

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Said, improvise

LIKE_LITELLMS = "chatcmpl-0b1e5a52-7c1d-4f0e-9a3b-5d6e7f801234"
WORLD = {"model": "openai/loop", "agents": 2, "days": 2 / 48}
RECEIPT = ("sent_at", "response_id", "latency_ms")


def numbering():
    numbers = itertools.count()
    return lambda asked: replace(improvise(asked), envelope={"id": f"paid-{next(numbers)}"})


@pytest.mark.parametrize("model", ["openai/loop", "anthropic/loop"])
@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("msg_01", "msg_01"),
        (LIKE_LITELLMS, LIKE_LITELLMS),
        ("a\0b", "a\ufffdb"),
        (None, None),
        ("", None),
        ("x" * 5000, None),
    ],
    ids=["plain", "uuid", "nul", "null", "empty", "endless"],
)
def test_a_call_has_the_providers_own_id_and_never_a_made_up_one(model, given, kept):
    with Endpoint(script=[Said("Done.", envelope={"id": given})]) as endpoint:
        (call,) = Sitting(model, api_base=endpoint.url).play().calls
    assert call.response_id == kept
    assert "logger_fn" not in endpoint.requests[-1].body | call.params


def test_every_call_is_exported_with_its_time_and_id_which_change_no_prompt_or_hash(any_db):
    with Endpoint(reply=numbering()) as endpoint:
        before = time.time()
        runs = [longtown.run(db=any_db, api_base=endpoint.url, **WORLD) for _ in range(2)]
        after = time.time()
    first, second = (run.table("model_calls").sort("tick", "agent", "step") for run in runs)
    ids = {*first["response_id"], *second["response_id"]}
    assert ids == {f"paid-{number}" for number in range(len(endpoint.answered))}
    for sent in first["sent_at"]:
        assert sent.endswith("+00:00")
        assert before - 0.001 <= datetime.fromisoformat(sent).timestamp() <= after
    assert runs[0].state_hash == runs[1].state_hash
    assert first.drop(RECEIPT).equals(second.drop(RECEIPT))


def test_a_reused_call_keeps_the_originals_time_and_id(any_db):
    with Endpoint(reply=numbering()) as endpoint:
        run = longtown.run(db=any_db, api_base=endpoint.url, **WORLD)
        fork = longtown.fork(run, tick=1)
    original, reused = run.table("model_calls"), fork.table("model_calls")
    assert reused["reused"].all()
    assert reused["tick"].max() == 2
    assert set(reused.select(RECEIPT).rows()) == set(original.select(RECEIPT).rows())


def test_an_embedding_has_a_time_and_no_id(db):
    with Endpoint() as endpoint:
        memory = {"embedding_model": "openai/embed"}
        run = longtown.run(db=db, api_base=endpoint.url, memory=memory, **WORLD)
    calls = run.table("model_calls").filter(model="openai/embed")
    assert calls["sent_at"].null_count() == 0 < len(calls) == calls["response_id"].null_count()
