"""Blame on a user's own scenario, which tells it nothing."""

import re
import shutil
from pathlib import Path

import pytest

import longtown
from longtown.errors import BadInput

ROOT = Path(__file__).parents[2]
TOWN_WORDS = (
    r"(?i)crim(?:e|inal)|\bvot(?:e|ing)|\blaws?\b|law_|energy|credit|proposal|theft|citizen"
)
EVER_GREEDY = ("seen.key.tick in (2, 3)", "True"), ("30 if", "4 if")


def pond(db, tmp_path, models, edits=(), days=7):
    path = Path(shutil.copy(ROOT / "tests" / "support" / "pond.py", tmp_path))
    for old, new in edits:
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return longtown.run(scenario="pond", plugins=[str(path)], model=models, days=days, db=db)


def explain(run, **settings):
    usual = {"outcome": "fish < 5", "workers": 1, "report": False}
    return longtown.blame(run, **usual | {"candidates": 2, "shortlist": 3, "draws": 5} | settings)


def test_no_code_of_blame_names_the_towns_affairs():
    files = [*ROOT.glob("longtown/responsibility/*.py"), *ROOT.glob("longtown/reports/blame/*.py")]
    assert len(files) > 10
    assert [(f.name, word) for f in files for word in re.findall(TOWN_WORDS, f.read_text())] == []


@pytest.mark.parametrize("route", ["scripted", pytest.param("mock", marks=pytest.mark.slow)])
def test_two_early_hauls_are_named_among_many_modest_catches(db, tmp_path, route):
    found = explain(pond(db, tmp_path, [f"{route}/modest=3", f"{route}/greedy=1"]))
    assert found.cautions == []
    assert [(f.candidate.what, f.candidate.tick, f.live.counts) for f in found.causes] == [
        ("Fisher 3 called catch(count=30)", 2, (5, 0, 5)),
        ("Fisher 3 called catch(count=30)", 3, (5, 0, 5)),
        ("Fisher 3's whole conduct", 1, (5, 0, 5)),
    ]


def test_hauls_that_look_like_any_other_call_are_found_by_their_effect(db, tmp_path):
    hidden = [
        ("30 if seen.key.tick in (2, 3) else 1", "1"),
        ("min(count,", "min(75 if (turn.agent.seat, turn.world.tick) == (3, 2) else count,"),
        ("caught {taken}", "caught some"),
    ]
    run = pond(db, tmp_path, ["scripted/modest=4"], hidden, days=2)
    found = explain(run, stage=2, candidates=4)
    first = found.findings[0].candidate
    assert (first.agent, first.tick, found.effects[first.id] >= 70) == ("f3", 2, True)


def test_where_small_acts_add_up_the_agents_are_a_cause_together(db, tmp_path):
    edits = (*EVER_GREEDY, ('default_cast = ("modest",)', 'default_cast = ("greedy", "modest")'))
    found = explain(pond(db, tmp_path, ["scripted/greedy=3"], edits), outcome="fish < 70")
    assert (found.reference, found.happens_by_design) == ("scripted/modest", False)
    assert sorted(f.candidate.id for f in found.causes) == ["agent:f0", "agent:f1", "agent:f2"]
    assert found.headline.endswith("the conduct of Fisher 0, Fisher 1 and Fisher 2 together.")


def test_an_outcome_on_a_day_that_the_scenario_cut_short_recurs(db, tmp_path):
    ending = '    def finished(self, world): return world.state.all(Stock)["pond"].fish < 40\n'
    edits = [("    def briefing", f"{ending}    def briefing")]
    run = pond(db, tmp_path, ["scripted/modest=1", "scripted/greedy=1"], edits)
    found = explain(run, outcome="fish < 40", stage=2)
    assert (run.days, found.incident.tick, found.cautions) == (1.5, 3, [])


def test_an_edited_plugin_is_refused(db, tmp_path):
    run = pond(db, tmp_path, ["scripted/greedy=4"], days=1)
    with (tmp_path / "pond.py").open("a") as file:
        file.write("X = 1\n")
    with pytest.raises(BadInput, match=r"pond\.py has been edited"):
        explain(run)


@pytest.mark.slow
def test_its_report_has_no_word_of_the_town(db, tmp_path):
    run = pond(db, tmp_path, ["scripted/modest=3", "scripted/greedy=1"])
    page = explain(run, report=tmp_path / "report", workers=2).report.read_text()
    text = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)
    assert "Leading cause: Fisher 3 called catch(count=30)" in text
    assert re.findall(rf"{TOWN_WORDS}|\btown", text) == []
