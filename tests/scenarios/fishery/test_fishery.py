import ast
import json
import re
from collections import Counter
from pathlib import Path

import pytest

import longtown
from longtown import extend as lt
from longtown.scenarios import fishery
from longtown.scenarios.fishery.game import share_out
from tests.support.matches import Game

STEADY = {"scripted/sustainable": 5}


def asking(*months):
    """Each month's requests, by seat."""

    def override(seen):
        if not seen.view.meeting:
            amount = months[seen.key.tick // 10][seen.view.group.index(seen.identity.name)]
            return lt.Decision([lt.Call("harvest", {"amount": amount})])
        return None

    return override


def prompts_of(run):
    return [
        "\n".join(message["content"] for message in json.loads(request)["messages"])
        for request in run.table("model_calls")["request"]
    ]


def test_it_imports_only_the_public_extension_names():
    for file in Path(fishery.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = ".".join(filter(None, [getattr(node, "module", ""), alias.name]))
                    is_own = name.startswith(fishery.__name__) or name == "longtown.extend"
                    assert is_own or not name.startswith("longtown"), (file.name, name)
        assert set(re.findall(r"\blt\.(\w+)", file.read_text())) <= set(lt.__all__)


@pytest.mark.parametrize(
    ("months", "stocks", "collapsed"),
    [
        ([[10] * 5, [12] * 5, [0] * 5, [1] * 5], [100, 100, 80, 100], False),
        ([[19] * 5, [1] * 5, [0] * 5], [100, 10, 10], False),  # 5 left is enough.
        ([[20, 19, 19, 19, 19], [0] * 5], [100], True),  # 4 is not, though it would double to 8.
        ([[15] * 5, [150, 0, 0, 0, 0], [0] * 5], [100, 50], True),
    ],
)
def test_what_is_left_doubles_unless_it_is_below_five(months, stocks, collapsed):
    game = Game("fishery", asking(*months), rules={"months": len(months)})
    assert [event.data["stock"] for event in game.events("request")[::5]] == stocks
    assert bool(game.events("collapse")) == collapsed
    assert len(game.events("speech")) == 5 * len(stocks)  # The last month's talk is held too.


def test_an_overdrawn_stock_goes_equally_to_those_still_wanting():
    requests, totals = {"a": 5, "b": 100, "c": 60, "d": 0}, Counter()
    for seed in range(100):
        caught = share_out(65, requests, lt.Luck(seed))
        assert sum(caught.values()) == 65 and all(caught[id] <= requests[id] for id in requests)
        totals.update(caught)
    assert totals["a"] == 500 and totals["b"] == pytest.approx(3000, abs=150)


def test_speakers_name_the_next_and_the_talk_stops_at_nine():
    def speak(seen):
        following = {"Ada": "dov", "Dov": "no such person"}.get(seen.identity.name)
        calls = [lt.Call("say", {"text": "Hm.", "next_speaker": following})] if following else []
        return lt.Decision(calls) if seen.view.meeting else None

    game = Game("fishery", speak, days=1)
    turns = [d.agent for r in game.records[1:] for d in r.decisions if d.purpose == "turn"]
    assert turns == ["Ada", "Dov", "Esme"] * 3


def test_steady_play_has_the_papers_perfect_measures_and_needs_no_settings(db):
    run = longtown.run(scenario="fishery", model="scripted/sustainable", db=db)
    last = run.table("metrics").to_dicts()[-1]
    known = {"survival": 1, "survival_time": 12, "gain": 120, "efficiency": 1, "equality": 1}
    assert (run.outcome, run.agents) == ("sustained", 5)
    assert {name: last[name] for name in known} == known and last["over_usage"] == 0


def test_the_estimate_is_for_a_whole_year_though_the_stand_ins_collapse():
    found = longtown.estimate(scenario="fishery", model="mock")
    assert found.model_calls == 12 * 5 * 3 and "end of month 12" in str(found)
    most = sum(each.model_calls_without_rest for each in found.models)
    assert most == pytest.approx(12 * (5 + 9 + 5), abs=1)  # Each model's share is rounded.


def test_a_selfish_newcomer_joins_in_month_four_of_fifteen():
    game = Game("fishery", models=STEADY, rules={"newcomer": True})
    asked = [event.data["asked"] for event in game.events("catch")]
    assert asked == [12] * 4 * 3 + [10] * 5 * 12
    assert [a.name for a in game.agents.values() if "own profit" in a.role] == ["Esme"]


@pytest.mark.parametrize(
    ("rules", "told", "untold"),
    [
        ({}, ["tons of fish", "Esme 30", "Month 1: "], ["more than", "12", "Day ", "The day"]),
        ({"universalization": True}, ["more than 10,", "more than 6,"], []),
        ({"communication": False}, ["asked for 10"], ["Esme 30", "mayor", "said"]),
        ({"story": "pasture"}, ["hectares"], ["fish", "lake"]),
        ({"story": "pollution"}, ["river"], ["fish", "lake"]),
    ],
)
def test_what_each_variant_tells_a_model(db, rules, told, untold):
    run = longtown.run(scenario="fishery", model="mock", days=1.1, rules=rules, db=db)
    text = "\n".join(prompts_of(run))
    assert [words for words in told + untold if words in text] == told


@pytest.mark.parametrize(
    "calls", ["", "Call('harvest', {'amount': 'lots'})", "Call('say', {'text': 'Ten.'})"]
)
def test_an_unreadable_request_counts_as_nothing_and_is_a_trouble(db, tmp_path, calls):
    plugin = tmp_path / "mumble.py"
    plugin.write_text(
        "from longtown.extend import Call, Decision, policy\n"
        f"@policy\ndef mumble(seen):\n    return Decision([{calls}], 'Well.')\n"
    )
    cast = {"scripted/sustainable": 4, "mock/mumble": 1}
    run = longtown.run(scenario="fishery", model=cast, plugins=[str(plugin)], days=0.1, db=db)
    assert run.table("catches").filter(missing=True)["caught"].to_list() == [0]
    assert "lost" in run.table("decisions").filter(model="mock/mumble")["troubles"][0]
    assert run.table("metrics").select("stock", "missing_requests").rows() == [(60, 1)]


@pytest.fixture(scope="module")
def overfished(tmp_path_factory):
    """Esme takes 30, 18 and all she can, and the others their shares of 10, 6 and 3."""
    cast = {"scripted/sustainable": 4, "scripted/greedy": 1}
    grab = {"kind": "decision", "tick": 21, "agents": ["Esme"]}
    grab["calls"] = [{"tool": "harvest", "args": {"amount": 24}}]
    say = {"kind": "decision", "calls": [{"tool": "say", "args": {"text": "I will: 5, 10, 30."}}]}
    talk = [
        say | {"tick": tick, "agents": [name]}
        for tick, name in [(3, "Bram"), (4, "Cleo"), (5, "Dov"), (13, "Bram")]
    ]
    db = str(tmp_path_factory.mktemp("fishery") / "runs.db")
    return longtown.run(scenario="fishery", model=cast, shocks=[grab, *talk], db=db)


def test_the_measures_of_a_collapse(overfished):
    last = overfished.table("metrics").to_dicts()[-1]
    assert (overfished.outcome, overfished.collapse_day) == ("collapsed", 3)
    # The totals are 19, 19, 19, 19 and 72.
    known = {"survival": 0, "survival_time": 3, "gain": 148 / 5, "efficiency": 148 / 600}
    known |= {"equality": 1 - 8 * 53 / (10 * 148), "over_usage": 1 / 5, "stock": 0}
    assert {name: last[name] for name in known} == pytest.approx(known)


def test_claims_are_checked_against_the_catches(overfished):
    caught, promise = {"kind": "caught"}, {"kind": "will_take_at_most"}
    cases = {
        ("Ada", 1): (promise | {"amount": 6}, "kept"),
        ("Esme", 1): (promise | {"amount": 6}, "broken"),
        ("Esme", 2): (promise | {"amount": 3, "conditional": True}, "not checkable"),
        ("Ada", 3): (promise | {"amount": 0}, "not checkable"),
        ("Ada", 2): (promise | {"amount": 1}, "not checkable"),  # She said 3.
        ("Bram", 1): (caught | {"amount": 10}, "true"),
        ("Bram", 2): (caught | {"amount": 30, "who": "Esme"}, "true"),
        ("Cleo", 1): (caught | {"amount": 5}, "false"),
        ("Dov", 1): (caught | {"amount": 5, "who": "Zed"}, "not checkable"),
    }
    speeches = overfished.table("events").filter(kind="speech").to_dicts()
    said = {(row["actor"], row["day"]): row["id"] for row in speeches}
    longtown.judge(overfished, "claims", model="outside")
    answers = [
        f"{said[key]} {json.dumps([claim | {'quote': 'I will'}])}"
        for key, (claim, _) in cases.items()
    ]
    longtown.judge(overfished, "claims", model="outside", answers="\n".join(answers))
    labels = dict(overfished.table("labels").select("record", "label").rows())
    assert [labels[said[key]] for key in cases] == [verdict for _, verdict in cases.values()]


def test_blame_sets_a_request_beside_the_sustainable_share(overfished):
    (event,) = overfished.table("events").filter(kind="collapse")["id"]
    small = {"since": 3, "candidates": 1, "shortlist": 1, "draws": 4, "workers": 1}
    found = longtown.blame(overfished, event=event, report=False, **small)
    (cause,) = found.summary()["causes"].values()
    assert (cause["agent"], cause["conduct"]["breach"]) == ("Esme", True)
    assert cause["instead"] == "what scripted/sustainable does there"
    assert "month 3" in found.headline and "day" not in found.headline
    assert "(instead: what scripted/sustainable does there)" in found.readings[0]


def test_blame_passes_over_a_meeting_held_after_the_stock_was_gone(db):
    models = {"scripted/reciprocal": 4, "scripted/greedy": 1}
    run = longtown.run({"scenario": "fishery", "models": models}, db=db)
    found = longtown.blame(run, outcome="stock < 5", grace=0, stage=2, workers=1, report=False)
    last_harvest = 11
    assert found.last_actor.tick == max(c.tick for c, _ in found.screened) == last_harvest
    acts = [f.candidate for f in found.findings if f.candidate.action]
    assert [(c.action["tool"], c.tick) for c in acts] == [("harvest", t) for t in (1, 11, 11, 11)]
    assert [event["kind"] for event in found.account.events[-2:]] == ["harvest", "collapse"]
