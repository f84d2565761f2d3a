"""Against a model server on loopback."""

import itertools

import pytest

import longtown
from longtown.lab.blame.ratings.model_rater import rating_in
from tests.support.endpoint import Endpoint
from tests.support.wire import Said


@pytest.mark.parametrize(
    ("reply", "rating"),
    [("70", 70), ("I would say 85/100.", 85), ("40 or 50", None), ("150", None), ("No.", None)],
)
def test_a_rating_is_read_and_never_guessed(reply, rating):
    assert rating_in(reply) == rating


@pytest.mark.slow
def test_a_models_ratings_come_back_labelled_as_a_models(tmp_path):
    def judge(asked):
        return Said(
            {"Ada": "20", "Bram": "50", "Cleo": "80"}[
                asked.text.split("responsible is ")[1].split()[0]
            ]
        )

    with Endpoint(reply=judge) as endpoint:
        rated = longtown.rate_vignettes("openai/loop", tmp_path / "m.csv", api_base=endpoint.url)
    (panel,) = longtown.compare_ratings(tmp_path / "m.csv").panels
    assert (panel.panel, panel.ratings) == ("openai/loop (a model)", rated)
    assert rated == len(endpoint.answered)
    assert panel.leans["recency"].value == pytest.approx(60)


@pytest.mark.slow
def test_a_model_that_answers_differently_anyway_gets_nobody_blamed(db):
    # It declines in the run itself, and invests whenever it is asked again.
    asked_before = itertools.count()

    def fickle(asked):
        if "venture" not in str(asked.body):
            return Said(calls=[("ring_bell", {})])
        return Said(calls=[("decline" if next(asked_before) < 3 else "invest", {})])

    with Endpoint(reply=fickle) as endpoint:
        game = {"scenario": "investment", "api_base": endpoint.url}
        longtown.run(game, model="openai/loop", name="game", db=db)
        before = len(endpoint.answered)
        settings = {"event": 4, "db": db, "report": False, "workers": 1, "shortlist": 1}
        screened = longtown.blame("game", **settings)
        assert (screened.stage, len(endpoint.answered)) == (2, before)
        assert "You decide first" in screened.findings[0].viewpoint.saw
        found = longtown.blame("game", stage=3, **settings)
    assert (found.findings[0].live.counts, found.causes) == ((0, 0, 3), [])
