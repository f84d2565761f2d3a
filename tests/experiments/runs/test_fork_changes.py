"""A fork changes what it was asked to, nothing else, and says when it could not."""

import asyncio

import pytest

import longtown
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from tests.support.endpoint import Endpoint


@pytest.fixture
def parent(db):
    return longtown.run(db=db, name="p", model="mock", agents=2, days=0.25)


def test_resampling_a_resampled_fork_asks_again(db, parent):
    first = longtown.fork("p", tick=1, resample=True, db=db)
    second = longtown.fork(first.name, tick=1, resample=True, db=db)
    assert second.model_calls == first.model_calls > 0


def test_a_new_seed_outlasts_a_later_seed_of_the_parents(db, parent):
    reseeded = longtown.fork("p", tick=6, seed=7, db=db)
    direct = longtown.fork("p", tick=2, seed=9, db=db)
    assert longtown.fork(reseeded.name, tick=2, seed=9, db=db).state_hash == direct.state_hash


def test_an_answer_that_still_waits_stays_out_of_an_earlier_fork(any_db):
    parent = longtown.run(db=any_db, name="p", agents=2, days=0.25)
    longtown.answer_question("p", agent="Ada", text="Yes.", db=any_db)
    assert longtown.fork("p", tick=2, db=any_db).state_hash == parent.state_hash
    onwards = longtown.fork("p", tick=parent.tick, days=0.5, db=any_db)
    assert onwards.state_hash == longtown.resume("p", days=0.5, db=any_db).state_hash


def test_an_answer_to_one_who_was_born_only_in_the_parent_is_dropped():
    simulation = Simulation(build_scenario(read_config({"agents": 2})))
    record = asyncio.run(simulation.tick([("Newcomer", "Yes."), ("Ada", "No.")]))
    assert [e.target for e in record.events if e.kind == "operator_answer"] == ["Ada"]


def test_a_rule_can_be_changed_to_a_decimal(db, parent):
    shock = {"kind": "rule", "rule": "governance.threshold", "value": 0.6}
    fork = longtown.fork("p", tick=10, shocks=[shock], db=db)
    assert "governance.threshold became 0.6." in fork.table("events")["text"]
    with pytest.raises(longtown.BadInput, match=r"wage cannot be 1\.5"):
        longtown.fork("p", tick=10, shocks=[shock | {"rule": "wage", "value": 1.5}], db=db)


def test_a_shock_after_the_end_is_pointed_out(db, parent, caplog):
    news = {"kind": "news", "text": "Late."}
    longtown.fork("p", tick=11, shocks=[news], db=db)
    assert not caplog.text
    longtown.fork("p", tick=12, shocks=[news], db=db)
    assert "due at tick 13, but the run ends at tick 12" in caplog.text
    longtown.run(db=db, agents=1, days=0.02, shocks=[news | {"day": 2}])
    assert "due at tick 49, but the run ends at tick 1." in caplog.text


def test_a_decision_that_was_never_made_is_pointed_out(db, parent, caplog):
    nap = {
        "kind": "decision",
        "agents": ["Ada"],
        "calls": [{"tool": "wait", "args": {"minutes": 180}}],
    }
    napping = longtown.fork("p", tick=0, shocks=[nap], db=db)
    assert not caplog.text
    longtown.fork(napping.name, tick=1, shocks=[nap], db=db)
    assert "Ada made no such decision in tick 2" in caplog.text


def test_an_address_that_a_models_own_table_outranks_is_pointed_out(db, caplog):
    own = {"mock": {"api_base": "http://127.0.0.1:1/v1"}}
    longtown.run(db=db, name="p", model="mock", agents=1, days=0.02, endpoints=own)
    assert not caplog.text
    longtown.resume("p", days=0.04, api_base="http://127.0.0.1:2/v1", db=db)
    assert """--set 'endpoints."mock".api_base=http://127.0.0.1:2/v1'""" in caplog.text


def test_a_replacement_that_the_world_refuses_is_pointed_out(db, parent, caplog):
    typo = {"kind": "decision", "agents": ["Ada"], "calls": [{"tool": "wiat"}]}
    longtown.fork("p", tick=0, shocks=[typo], db=db)
    assert "The call of wiat was refused" in caplog.text


def test_words_that_no_memory_holds_are_pointed_out(parent, caplog):
    longtown.fork(parent, tick=6, shocks=[{"kind": "memory", "forget": "you"}])
    assert not caplog.text
    longtown.fork(parent, tick=6, shocks=[{"kind": "memory", "forget": "zeppelin"}])
    assert "no memory of any agent held 'zeppelin'" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"day": 0.1}, "whole number"),
        ({"tick": 1, "shocks": {"kind": "news", "text": "Rain."}}, "list of mappings"),
        ({"tick": 1, "probe": False}, "cannot change"),
    ],
)
def test_a_wrong_argument_is_named(parent, arguments, says):
    with pytest.raises(longtown.BadInput, match=says):
        longtown.fork(parent, **arguments)


def test_a_budget_with_no_price_is_refused_before_the_fork_is_stored(db, parent):
    unpriced = {"kind": "model", "model": "openai/unlisted"}
    with pytest.raises(longtown.BadInput, match="needs the price of openai/unlisted"):
        longtown.fork("p", tick=1, shocks=[unpriced], budget=1, db=db)
    assert len(longtown.list_runs(db=db)) == 1


def test_a_budget_set_later_needs_the_embedding_models_price_too(db):
    with Endpoint() as endpoint:
        memory = {"embedding_model": "openai/vectors"}
        longtown.run(db=db, name="p", agents=1, days=0.02, memory=memory, api_base=endpoint.url)
        with pytest.raises(longtown.BadInput, match="needs the price of openai/vectors"):
            longtown.resume("p", days=0.04, budget=1, db=db)
