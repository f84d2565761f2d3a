"""One request that keeps failing is told from an endpoint that does."""

import asyncio
import itertools
import random

import pytest

from longtown.agents.endpoints import faults
from longtown.agents.endpoints.trial import Trial
from longtown.errors import Paused
from tests.support.endpoint import OVERFLOW, Endpoint
from tests.support.parlour import Sitting
from tests.support.wire import Fault, improvise

QUICK = {"backoff_seconds": 1e-5}


def failing_for(words, fault):
    return lambda asked: fault if words in asked.text else improvise(asked)


def errors_in(sitting):
    values = [record.answer.value for record in sitting.inputs if record.digest]
    return " ".join(value["error"] for value in values if "error" in value)


@pytest.mark.parametrize(
    ("fault", "trouble"),
    [
        (Fault(400, "Pyyntöä ei voi käsitellä"), "rejected"),
        (Fault(403, raw=b"<html>Blocked by a firewall rule</html>"), "rejected"),
        (Fault(500, "cannot parse the call: raw='I have insufficient credits'"), "rejected"),
        (Fault(502, "The worker died"), "rejected"),
        (Fault(400, "Content Exists Risk"), "filtered"),
        (Fault(400, "We have limited access to this", "invalid_prompt"), "filtered"),
        (Fault(403, "Your input was flagged by moderation"), "filtered"),
    ],
)
def test_a_request_that_fails_alone_loses_its_turn_and_the_run_goes_on(fault, trouble):
    with Endpoint(reply=failing_for("You are Ann", fault)) as endpoint:
        config = {"api_base": endpoint.url, "agents": 2, "retries": QUICK | {"tries": 1}}
        sitting = Sitting(**config).play()
    assert sorted(sitting.troubles) == sorted([trouble, "lost"]) and sitting.actions
    assert (fault.message or fault.raw.decode()) in errors_in(sitting)
    assert sitting.tokens_counted == endpoint.tokens_reported
    assert Sitting(**config).play(after=sitting).hash == sitting.hash


def test_a_request_above_a_whole_minutes_tokens_is_shrunk_and_not_waited_for():
    with Endpoint(script=[Fault(429, "Request too large for loop on tokens per min")]) as served:
        assert Sitting(api_base=served.url).play().troubles[0] == "shrunk"


def test_a_refused_turn_is_asked_again_in_other_words_and_at_last_much_shorter():
    def filtering(asked):
        offends = asked.is_turn and "Everyone in the room" in asked.text
        return Fault(400, "Content Exists Risk") if offends else improvise(asked)

    with Endpoint(reply=filtering) as served:
        sitting = Sitting(api_base=served.url, tool_mode="text").play()
    assert len({asked.digest for asked in served.turns[:3]}) == 3
    assert "shrunk" in sitting.troubles and "lost" not in sitting.troubles


def test_a_short_patience_with_outages_does_not_pause_for_one_request():
    with Endpoint(reply=failing_for("You are Ann", Fault(500, "Bad call"))) as endpoint:
        retries = QUICK | {"tries": 1, "outage_seconds": 1e-9}
        assert "lost" in Sitting(api_base=endpoint.url, retries=retries).play().troubles


@pytest.mark.parametrize("status", [400, 500, 503])
def test_a_request_that_fails_a_few_times_leaves_the_hash_as_it_was(status):
    with Endpoint(script=[Fault(status, "Not now")] * 4) as endpoint:
        rough = Sitting(api_base=endpoint.url, retries=QUICK).play()
        assert (rough.hash, rough.troubles) == (Sitting(api_base=endpoint.url).play().hash, [])


@pytest.mark.parametrize("pattern", [0.3, 0.5, 0.9, "every other"])
def test_no_rate_or_rhythm_of_outages_is_blamed_on_a_request(pattern, monkeypatch):
    monkeypatch.setattr("longtown.agents.endpoints.trial._coin", random.Random(0))
    luck, rhythm = random.Random(1), itertools.cycle([True, False])
    fault = faults.Fault(faults.Kind.FAILED, "down", in_doubt=True)
    for _ in range(20_000):
        trial = Trial()
        while True:
            fails = next(rhythm) if pattern == "every other" else luck.random() < pattern
            if trial.picks_canary():
                trial.canary_was(answered=not fails)
            elif fails:
                trial.request_failed(fault)
            else:
                break
            assert not trial.request_is_at_fault


def test_a_call_that_the_server_could_not_read_is_a_bad_reply():
    error = {"message": "Bad call", "code": "tool_use_failed", "failed_generation": "<function=say"}
    with Endpoint(script=[Fault.of_json(400, {"error": error})]) as endpoint:
        sitting = Sitting("groq/loop", api_base=endpoint.url).play()
    assert sitting.troubles == ["retried"] and sitting.actions


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault(400, "Withheld", "content_filter"), 'content filter.*"Withheld"'),
        (Fault(422, "Odd input"), 'answers other requests.*"422 Odd input"'),
    ],
)
def test_too_many_refused_turns_pause_the_run_with_their_cause_and_a_resume_goes_on(fault, cause):
    with Endpoint(reply=failing_for("You are Ann", fault)) as endpoint:
        first = Sitting(api_base=endpoint.url, retries=QUICK)
        with pytest.raises(Paused, match=cause):
            first.play(4)
        asked = len(endpoint.turns)
        assert Sitting(api_base=endpoint.url).play(4, after=first).troubles.count("lost") == 4
    assert len(endpoint.turns) == asked


def test_one_prompt_that_never_fits_pauses_the_run_once_and_then_costs_its_turn():
    with Endpoint(reply=failing_for("What do you do, Ann?", OVERFLOW)) as endpoint:
        first = Sitting(api_base=endpoint.url, agents=2)
        with pytest.raises(Paused, match="context length is exceeded"):
            first.play()
        resumed = Sitting(api_base=endpoint.url, agents=2).play(after=first)
    assert resumed.troubles.count("lost") == 1 and resumed.actions


def test_a_text_that_cannot_be_embedded_costs_only_its_own_vector():
    class Picky(Endpoint):
        def serve(self, asked):
            return Fault(400, "No") if "poison" in asked.body["input"] else super().serve(asked)

    with Picky() as endpoint:
        sitting = Sitting("scripted", api_base=endpoint.url, retries=QUICK).play()
        deciders = sitting.simulation.deciders

        async def embed():
            answer = await deciders.embedder("openai/embed")({"texts": ["bread", "poison"]})
            await deciders.close()
            return answer.value

        value = asyncio.run(embed())
    assert [any(vector) for vector in value["vectors"]] == [True, False]
    assert value["error"] == "No" and sitting.tokens_counted == endpoint.tokens_reported
