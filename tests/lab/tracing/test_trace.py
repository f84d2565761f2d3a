import pytest

import longtown
from longtown.errors import BadInput
from longtown.lab.spread import Passage, Spread
from longtown.lab.tracing.chains import cut_off, first_tellings

RUMOUR = "The well has been poisoned."
RELAY = """
from longtown.agents.decision import Decision
from longtown.scenarios.plugins import policy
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
def relayed(db, tmp_path):
    (tmp_path / "relay.py").write_text(RELAY)
    shock = {"kind": "rumour", "tick": 2, "agents": ["Ada"], "text": RUMOUR}
    config = {"agents": 5, "days": 0.2, "plugins": [str(tmp_path / "relay.py")], "shocks": [shock]}
    return longtown.run(config, model="scripted/relay", db=db).name


def test_forks_confirm_whose_removal_stops_a_rumour(relayed, db):
    found = longtown.trace(relayed, repeats=2, db=db, workers=1, report=False)
    chain = [(passage.passer, passage.receiver) for passage in found.chain]
    assert chain == [("Ada", "Bram"), ("Bram", "Cleo"), ("Bram", "Dov")]
    assert (found.first_holders, len(found.stages["saw"]), found.population) == (["Ada"], 4, 5)
    assert [(r.agent, r.told_with, r.predicted, r.told_without) for r in found.removals] == [
        ("Ada", 3, 0, 0),
        ("Bram", 2, 0, 0),
        ("Cleo", 2, 2, 2),
    ]
    assert [(r.change.value, r.stopped.value) for r in found.removals] == [(-3, 1), (-2, 1), (0, 0)]


def test_a_run_with_nothing_planted_says_so(db):
    run = longtown.run(agents=2, days=0.05, db=db)
    with pytest.raises(BadInput, match="Nothing was planted"):
        longtown.trace(run.name, db=db, report=False)


def test_a_wrong_item_lists_the_right_ones(relayed, db):
    with pytest.raises(BadInput, match=r"1 \(rumour\)"):
        longtown.trace(relayed, item=2, db=db, report=False)
