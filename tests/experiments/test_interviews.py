import json
import shutil

import pytest

import longtown
from tests.support.endpoint import Endpoint
from tests.support.wire import Said

_PRICED = {"openai/x": {"price": {"input": 1000, "output": 1000}}}


def test_an_agent_answers_once_from_what_it_knew_then():
    run = longtown.run(agents=3, days=2)
    tables = ("memories", "events", "model_calls", "decisions")
    before = [run.table(name).rows() for name in tables]
    with pytest.raises(longtown.BadInput, match=r"Ada \(scripted.*--model"):
        longtown.ask(run, "Whom do you trust?", agent="Ada")
    with Endpoint(lambda asked: Said("Bram.")) as server:
        how = {"model": "openai/x", "api_base": server.url, "endpoints": _PRICED, "concurrency": 1}
        assert longtown.estimate_ask(run, "Whom do you trust?", **how).calls == 6
        assert not server.requests
        first = longtown.ask(run, "Whom do you trust?", agent="Ada", day=1, **how)
        prompt = json.dumps(server.requests[0].body["messages"])
        assert all(part in prompt for part in ("You are Ada", "- Day 1: ", "Whom do you trust?"))
        assert "- Day 2: " not in prompt
        with pytest.raises(longtown.Paused, match="higher --budget"):
            longtown.ask(run, "Whom do you trust?", budget=first.cost_usd * 1.5, **how)
        assert 1 < len(server.requests) < 6
        for _ in range(2):
            whole = longtown.ask(run, "Whom do you trust?", **how)
        assert len(server.requests) == 6
    rows = run.table("interviews")
    assert rows["day", "agent", "answer"].rows() == [
        (day, name, "Bram.") for day in (1, 2) for name in ("Ada", "Bram", "Cleo")
    ]
    assert whole.cost_usd == pytest.approx(rows["cost_usd"].sum())
    assert longtown.open_run(run) == run
    assert [run.table(name).rows() for name in tables] == before


def test_its_own_model_answers_but_no_key_goes_to_an_address_only_stored(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("MY_KEY", "sk-of-this-test")
    with Endpoint() as server:
        own = {"api_base": server.url, "api_key_env": "MY_KEY"}
        run = longtown.run(model="openai/x", agents=1, days=0.02, **own)
        server.reply = lambda asked: Said("I was going to", finish="content_filter")
        (row,) = longtown.ask(run, "Why?").answers
        assert (row["model"], row["answer"], row["problem"]) == ("openai/x", None, "filtered")
        shutil.rmtree(tmp_path / "state")
        sent = len(server.requests)
        with pytest.raises(longtown.LongtownError, match="not named that pair"):
            longtown.ask(run, "Who?")
        assert len(server.requests) == sent
        assert longtown.ask(run, "Who?", **own).answers
