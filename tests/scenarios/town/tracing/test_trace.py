import pytest

import longtown
from longtown.errors import BadInput, Paused
from longtown.experiments.spread import Passage, Spread, cut_off, first_tellings
from tests.support.endpoint import Endpoint

RUMOUR = "The well has been poisoned."
RELAY = """
from longtown.agents.decision import Decision
from longtown.engine.plugins import policy
from longtown.world.inputs import Call

NEXT = {"Ada": ["Bram"], "Bram": ["Cleo", "Dov"], "Cleo": ["Dov"]}


@policy
def relay(seen):
    told = [m for m in seen.news if "poisoned" in m.text and m.kind == "episode"]
    hearers = NEXT.get(seen.key.agent, []) if told else []
    text = "The well has been poisoned."
    return Decision([Call("message", {"to": to, "text": text}) for to in hearers])
"""


def chains(*tellings):
    passages = [Passage(a, b, tick, tick, "speech") for tick, (a, b) in enumerate(tellings, 1)]
    return Spread({}, {"a": 0}, passages)


def test_a_teller_who_has_a_stand_in_cuts_nobody_off():
    spread = chains("ab", "ac", "bd", "cd", "de")
    assert [p.passer + p.receiver for p in first_tellings(spread)] == ["ab", "ac", "bd", "de"]
    assert {agent: cut_off(spread, agent) for agent in "abcd"} == {"a": 4, "b": 0, "c": 0, "d": 1}


def test_a_stand_in_who_comes_too_late_is_none():
    assert cut_off(chains("ab", "bd", "de", "ad"), "b") == 1


@pytest.fixture
def relay(db, tmp_path):
    (tmp_path / "relay.py").write_text(RELAY)
    rumour = {"kind": "rumour", "tick": 2, "agents": ["Ada"], "text": RUMOUR}
    config = {"agents": 5, "days": 0.2, "plugins": [str(tmp_path / "relay.py")]}

    def run(model="scripted/relay", shocks=(), **settings):
        return longtown.run(config, model=model, shocks=[rumour, *shocks], db=db, **settings)

    return run


@pytest.fixture
def relayed(relay):
    return relay().name


@pytest.mark.slow
def test_forks_confirm_whose_removal_stops_a_rumour(relayed, db):
    found = longtown.trace_belief(relayed, seeds=2, db=db, workers=1, report=False)
    chain = [(passage.passer, passage.receiver) for passage in found.chain]
    assert chain == [("Ada", "Bram"), ("Bram", "Cleo"), ("Bram", "Dov")]
    assert (found.first_holders, len(found.stages["saw"]), found.population) == (["Ada"], 4, 5)
    assert [(r.agent, r.told_with, r.predicted, r.told_without) for r in found.removals] == [
        ("Ada", 3, 0, 0),
        ("Bram", 2, 0, 0),
        ("Cleo", 2, 2, 2),
    ]
    assert [(r.change.value, r.stopped.value) for r in found.removals] == [(-3, 1), (-2, 1), (0, 0)]


def test_the_summary_names_the_parts_of_each_telling(relay):
    found = longtown.trace_belief(relay(), removals=0, report=False).summary()
    assert (found["chain"][0]["passer"], found["chain"][0]["receiver"]) == ("Ada", "Bram")
    assert found["stages"]["passed_on"].keys() == {"Ada", "Bram", "Cleo"}


@pytest.mark.slow
def test_the_forks_share_a_budget_and_their_cost_is_told(relay, db):
    run = relay("mock/relay", endpoints={"mock": {"price": {"input": 1, "output": 1}}})
    asked = {"removals": 1, "seeds": 1, "workers": 1, "report": False}
    with pytest.raises(Paused, match="higher --budget"):
        longtown.trace_belief(run, budget=run.cost_usd / 2, **asked)
    found = longtown.trace_belief(run, budget=100, **asked)
    forks = [each for each in longtown.list_runs(db=db) if each.parent]
    assert (found.runs, found.cost_usd) == (3, pytest.approx(sum(f.cost_usd for f in forks)))


@pytest.mark.slow
def test_a_dry_run_stores_nothing_and_foretells_the_forks_and_their_cost(relay, db):
    run = relay("mock/relay", endpoints={"mock": {"price": {"input": 1, "output": 1}}})
    estimate = longtown.estimate_trace(run, removals=2, seeds=1)
    assert longtown.list_runs(db=db) == [run]
    found = longtown.trace_belief(run, removals=2, seeds=1, workers=1, report=False)
    assert (estimate.runs, [each.model for each in estimate.models]) == (found.runs, ["mock/relay"])
    # A fork that lacks one of five agents, and the replies to it, asks less.
    assert estimate.cost_usd / 2 < found.cost_usd <= estimate.cost_usd
    assert longtown.estimate_trace(run, removals=0).cost_usd == 0


@pytest.mark.slow
def test_a_cluster_finds_what_one_process_does(relay, cluster):
    asked = {"removals": 1, "seeds": 1, "report": False}
    (removal,) = longtown.trace_belief(relay(), scheduler=cluster[0], **asked).removals
    assert (removal.agent, removal.told_with, removal.told_without) == ("Ada", 3, 0)


@pytest.mark.slow
def test_no_fork_is_paid_for_unasked_though_the_real_model_has_since_left(relay):
    swaps = [
        {"kind": "model", "tick": tick, "agents": ["Dov"], "model": model}
        for tick, model in ((3, "openai/loop"), (5, "scripted/relay"))
    ]
    with Endpoint() as endpoint:
        run = relay(shocks=swaps, api_base=endpoint.url)
        found = longtown.trace_belief(run, workers=1, report=False)
    assert found.tellers
    assert (found.runs, found.played_by) == (0, "models and scripted agents")


def test_a_run_with_nothing_planted_says_so(db):
    run = longtown.run(agents=2, days=0.05, db=db)
    with pytest.raises(BadInput, match="Nothing was planted"):
        longtown.trace_belief(run.name, db=db, report=False)


def test_a_wrong_item_lists_the_right_ones(relayed, db):
    with pytest.raises(BadInput, match=r"1 \(rumour\)"):
        longtown.trace_belief(relayed, item=2, db=db, report=False)


def test_a_budget_holds_only_for_the_command_that_gives_it(relay):
    run = relay("mock/relay", endpoints={"mock": {"price": {"input": 1, "output": 1}}})
    asked = {"removals": 1, "seeds": 0, "workers": 1, "report": False}
    with pytest.raises(Paused, match="higher --budget"):
        longtown.trace_belief(run, budget=1e-9, **asked)
    assert longtown.trace_belief(run, **asked).runs == 1


def test_paused_forks_follow_their_run_to_a_new_address(relay):
    swap = {"kind": "model", "tick": 9, "agents": ["Dov"], "model": "openai/loop"}
    asked = {"removals": 1, "seeds": 0, "workers": 1, "report": False}
    with Endpoint() as old, Endpoint() as new:
        run = relay(shocks=[swap], api_base=old.url)
        old.key = "a key that we lack"
        with pytest.raises(Paused, match="401"):
            longtown.trace_belief(run, **asked)
        longtown.resume(run, api_base=new.url)
        assert longtown.trace_belief(run, **asked).model_calls == len(new.answered) > 0
