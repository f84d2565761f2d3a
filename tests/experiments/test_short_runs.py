import json

import pytest

import longtown
from longtown.agents.casting import deal
from longtown.errors import BadInput, Paused
from longtown.experiments.short_runs import seated
from longtown.scenarios.flags.catalogue import COLOUR_NAMES
from tests.support.endpoint import Endpoint

PRICED = {name: {"price": {"input": 10, "output": 50}} for name in ("mock", "openai/loop")}


def sweep(db, workers=1, scheduler=None, **settings):
    small = {"agents": [3], "trials": 3, "rounds": 2, "models": {"mock": 1}}
    where = {"db": db, "workers": workers, "scheduler": scheduler}
    return longtown.flags(small | settings, report=False, **where)


def match(db, workers=1, scheduler=None, **settings):
    small = {"games": ["dilemma"], "rounds": 2, "repeats": 1, "search": 0, "probes": []}
    where = {"db": db, "workers": workers, "scheduler": scheduler}
    return longtown.crossplay(small | settings, report=False, **where)


def beliefs(result):
    return [trial.final_beliefs for trial in result.trials]


def test_one_budget_spans_all_runs_and_a_repeat_goes_on_without_paying_twice(any_db):
    whole = sweep(any_db, name="whole", endpoints=PRICED)
    budget = whole.cost_usd / 2
    with pytest.raises(Paused, match="repeat this command with a higher --budget"):
        sweep(any_db, name="part", endpoints=PRICED, budget=budget)
    spent = sum(
        run.cost_usd for run in longtown.list_runs(db=any_db) if run.name.startswith("part/")
    )
    assert budget <= spent < 1.3 * budget
    resumed = sweep(any_db, name="part", endpoints=PRICED, budget=1000)
    assert (beliefs(resumed), resumed.model_calls) == (
        beliefs(whole),
        whole.model_calls,
    )


def test_more_trials_reuse_the_stored_ones_and_other_settings_do_not(db):
    def runs_after(**settings):
        sweep(db, **settings)
        return len(longtown.list_runs(db=db))

    assert runs_after(trials=1) == 1
    assert runs_after(trials=2, concurrency=3) == 2
    assert runs_after(trials=1, params={"temperature": 1}) == 3
    assert runs_after(trials=1, retries={"timeout_seconds": 5}) == 3
    assert runs_after(trials=1, retries={"tries": 1}) == 4


def test_a_new_player_with_settings_of_its_own_leaves_the_others_matches_paid_for(db):
    alone = match(db, models={"mock/civic": 1})
    newcomer = {"terse": {"model": "mock/selfish", "max_tokens": 100}}
    joined = match(db, models={"mock/civic": 1, "terse": 1}, endpoints=newcomer)
    assert joined.games[0].cells[0].runs == alone.games[0].cells[0].runs
    assert len(longtown.list_runs(db=db)) == joined.runs


def test_an_edited_plugin_makes_new_runs_and_a_moved_one_does_not(db, tmp_path):
    def runs_with(file, text):
        (tmp_path / file).write_text(text)
        return sweep(db, trials=1, plugins=[str(tmp_path / file)]).trials[0].run

    assert runs_with("a.py", "X = 1") == runs_with("b.py", "X = 1") != runs_with("b.py", "X = 2")


def test_a_spent_budget_pays_for_no_probe(db):
    with Endpoint() as endpoint, pytest.raises(Paused, match="higher --budget"):
        sweep(db, models={"openai/loop": 1}, api_base=endpoint.url, endpoints=PRICED, budget=0)
    assert not endpoint.requests


def test_runs_cost_the_same_stored_or_not(db):
    stored, unstored = (sweep(db, trials=1, endpoints=PRICED, record=r) for r in (True, False))
    assert stored.cost_usd == pytest.approx(unstored.cost_usd)
    assert stored.cost_usd > 0


def test_a_name_is_the_same_however_its_accents_are_encoded():
    assert longtown.estimate_flags({"name": "cafe\u0301", "agents": [2]}).name == "caf\u00e9"


def test_the_summary_is_plain_data(db):
    summary = sweep(db, trials=1, endpoints=PRICED).summary()
    assert summary == json.loads(json.dumps(summary))
    assert (summary["played_by"], summary["runs"]) == ("scripted agents", 1)
    assert summary["trials"][0]["number"] == 1


def test_scripted_trials_need_no_database(db, tmp_path):
    assert sweep(db, models={"scripted": 1}).trials[0].run is None
    assert not list(tmp_path.glob("*.db"))


def test_every_cell_of_scripted_cross_play_links_to_a_stored_match(db):
    result = match(db, models={"scripted/civic": 1}, probes=None, repeats=2)
    stored = {run.name for run in longtown.list_runs(db=db)}
    assert [len(set(cell.runs) & stored) for cell in result.games[0].cells] == [2] * 4


def test_a_real_model_is_never_played_unrecorded(db):
    with Endpoint() as endpoint, pytest.raises(BadInput, match="always recorded"):
        sweep(db, models={"openai/loop": 1}, api_base=endpoint.url, record=False)
    assert not endpoint.requests


@pytest.mark.parametrize("seats", ["aab", "aba", "abbca", "aaa", "abc"])
def test_models_get_the_seats_asked_for(seats):
    config = seated(seats)
    assert "".join(deal(config["models"], len(seats), config["rotation"], ())) == seats


@pytest.mark.slow
def test_workers_change_nothing(db):
    assert beliefs(sweep(db, name="two", workers=2)) == beliefs(sweep(db, name="one"))


@pytest.mark.slow
@pytest.mark.parametrize("vision", [False, True])
def test_a_served_model_is_probed_once_paid_once_and_shown_its_crop(db, vision):
    with Endpoint() as endpoint:
        settings = {"models": {"openai/loop": 1}, "api_base": endpoint.url, "vision": vision}
        first = sweep(db, **settings)
        assert len(endpoint.answered) == first.model_calls
        assert sweep(db, **settings) == first
        assert len(endpoint.answered) == first.model_calls
    turns = [str(asked.body) for asked in endpoint.turns if "hidden" in str(asked.body)]
    assert sum(asked.is_probe for asked in endpoint.answered) == 3 + vision
    assert all(("data:image/png" in turn) == vision for turn in turns)
    grids = [any(f"{name} {name}" in turn for name in COLOUR_NAMES.values()) for turn in turns]
    assert set(grids) == {not vision}


def test_a_paused_run_goes_on_at_the_address_that_is_given_now(db):
    with Endpoint() as old, Endpoint() as new:
        own = {"openai/loop": PRICED["openai/loop"] | {"api_base": old.url}}
        settings = {"models": {"openai/loop": 1}, "trials": 1}
        with pytest.raises(Paused, match="higher --budget"):
            sweep(db, endpoints=own, budget=0.04, **settings)
        before = len(old.answered)
        done = sweep(db, api_base=new.url, endpoints=PRICED, **settings)
    assert (len(old.answered), len(new.answered)) == (before, done.model_calls - before)
