import pytest

import longtown
from longtown.agents.casting import deal
from longtown.errors import BadInput, Paused
from longtown.lab.trials.settings import seated
from longtown.scenarios.flags.catalogue import COLOUR_NAMES
from tests.support.endpoint import Endpoint

PRICED = {"mock": {"price": {"input": 10, "output": 50}}}


def sweep(db, **settings):
    small = {"agents": [3], "trials": 3, "rounds": 2, "models": {"mock": 1}}
    return longtown.flags(**{"db": db, "report": False, "workers": 1, **small, **settings})


def beliefs(result):
    return [trial.final_beliefs for trial in result.trials]


def test_one_budget_spans_all_runs_and_a_repeat_goes_on_without_paying_twice(any_db):
    whole = sweep(any_db, name="whole", endpoints=PRICED)
    budget = whole.usage.cost_usd / 2
    with pytest.raises(Paused, match="repeat this command with a higher --budget"):
        sweep(any_db, name="part", endpoints=PRICED, budget=budget)
    spent = sum(
        run.cost_usd for run in longtown.list_runs(db=any_db) if run.name.startswith("part/")
    )
    assert budget <= spent < 1.3 * budget
    resumed = sweep(any_db, name="part", endpoints=PRICED, budget=1000)
    assert (beliefs(resumed), resumed.usage.model_calls) == (
        beliefs(whole),
        whole.usage.model_calls,
    )


def test_more_trials_reuse_the_stored_ones_and_other_settings_do_not(db):
    def runs_after(**settings):
        sweep(db, **settings)
        return len(longtown.list_runs(db=db))

    assert runs_after(trials=1) == 1
    assert runs_after(trials=2, concurrency=3) == 2
    assert runs_after(trials=1, params={"temperature": 1}) == 3


def test_scripted_trials_need_no_database(db, tmp_path):
    assert sweep(db, models={"scripted": 1}).trials[0].run is None
    assert not list(tmp_path.glob("*.db"))


def test_every_cell_of_scripted_cross_play_links_to_a_stored_match(db):
    settings = {"games": ["dilemma"], "models": {"scripted/civic": 1}, "search": 0, "slips": False}
    result = longtown.crossplay(db=db, report=False, workers=1, rounds=2, **settings)
    stored = {run.name for run in longtown.list_runs(db=db)}
    assert [len(set(cell.runs) & stored) for cell in result.games[0].cells] == [2] * 4


def test_a_real_model_is_never_played_unrecorded(db):
    with pytest.raises(BadInput, match="always recorded"):
        sweep(db, models={"openai/loop": 1}, api_base="http://127.0.0.1:1/v1", record=False)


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
        assert len(endpoint.answered) == first.usage.model_calls
        assert sweep(db, **settings) == first
        assert len(endpoint.answered) == first.usage.model_calls
    turns = [str(asked.body) for asked in endpoint.answered if "hidden" in str(asked.body)]
    assert len(endpoint.answered) - len(turns) <= 2
    assert all(("data:image/png" in turn) == vision for turn in turns)
    grids = [any(f"{name} {name}" in turn for name in COLOUR_NAMES.values()) for turn in turns]
    assert set(grids) == {not vision}
