"""Against a model server on loopback."""

import csv
import itertools
import os
import signal
import threading
import time

import pytest

import longtown
from longtown.scenarios.investment.ratings.model_rater import rating_in
from tests.support.endpoint import Endpoint
from tests.support.waiting import PATIENCE_SECONDS
from tests.support.wire import Fault, Said

PRICED = {"openai/loop": {"price": {"input": 1, "output": 0}}}
QUESTION = {"event": 4, "report": False, "workers": 1, "shortlist": 1}


@pytest.fixture(autouse=True)
def own_database(away_from_the_users_files, db, monkeypatch):
    monkeypatch.setenv("LONGTOWN_DB", db)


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
    assert (panel.panel, panel.ratings) == ("openai/loop (a model)", rated.ratings)
    assert rated.ratings == len(endpoint.answered)
    assert panel.leans["recency"].value == pytest.approx(60)


@pytest.mark.slow
def test_rating_goes_on_after_a_pause_and_pays_for_no_reply_twice(tmp_path):
    sheet, replies = tmp_path / "m.csv", itertools.cycle(["50", '=No,\n"never".'])
    price = {"openai/loop": {"price": {"input": 100, "output": 100}}}
    with Endpoint(reply=lambda _: Said(next(replies))) as endpoint:

        def ask(budget, model="openai/loop"):
            settings = {"api_base": endpoint.url, "endpoints": price, "concurrency": 4}
            return longtown.rate_vignettes(model, sheet, budget=budget, **settings)

        with pytest.raises(longtown.Paused, match=r"of 189 replies.*higher --budget"):
            ask(0.2)
        asked = len(endpoint.answered)
        with pytest.raises(longtown.Paused, match=f"{asked} of 189"):
            ask(0.2)
        # As a spreadsheet might save it.
        with sheet.open(newline="") as file:
            rows = list(csv.reader(file))
        with sheet.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=";").writerows(rows)
        done = ask(1000)
        assert ask(1000) == done
        with pytest.raises(longtown.BadInput, match="something other than openai/other's"):
            ask(None, "openai/other")
    assert 0 < asked < len(endpoint.answered) == done.rows == 189
    assert longtown.compare_ratings(sheet).panels[0].ratings == done.ratings == 95


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault", [Fault(401, "Key revoked."), Fault(404, "Model retired."), Fault(400, "No more.")]
)
def test_a_refusal_is_bad_input_at_first_and_a_pause_once_the_model_has_rated(tmp_path, fault):
    def ask():
        longtown.rate_vignettes("openai/loop", tmp_path / "m.csv", api_base=endpoint.url)

    with Endpoint(reply=lambda _: Said("50") if len(endpoint.requests) == 2 else fault) as endpoint:
        with pytest.raises(longtown.BadInput, match=fault.message[:-1]):
            ask()
        for _ in ("midway", "repeated"):
            with pytest.raises(longtown.Paused, match=f"{fault.message[:-1]}.* 1 of 189 replies"):
                ask()


def test_a_model_never_writes_over_a_sheet_for_people(tmp_path):
    before = longtown.export_vignettes(tmp_path / "sheet.csv").file.read_bytes()
    with Endpoint() as endpoint, pytest.raises(longtown.BadInput, match="Choose another"):
        longtown.rate_vignettes("openai/loop", tmp_path / "sheet.csv", api_base=endpoint.url)
    assert (tmp_path / "sheet.csv").read_bytes() == before


@pytest.mark.slow
def test_a_model_that_answers_differently_anyway_gets_nobody_blamed(db):
    # It declines in the run itself, and invests whenever it is asked again.
    asked_before = itertools.count()

    def fickle(asked):
        if asked.is_probe:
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
    assert (found.findings[0].live.counts, found.causes) == ((0, 0, 4), [])
    assert found.cost_usd is None  # The model has no price.


def declining(asked):
    return Said(calls=[("decline" if "decline" in asked.tools else "ring_bell", {})])


def venture(endpoint, db, **settings):
    game = {"scenario": "investment", "api_base": endpoint.url}
    return longtown.run(game, model="openai/loop", db=db, **settings)


def test_a_fork_that_reused_every_reply_is_as_dear_to_explain_as_its_parent(db):
    with Endpoint(reply=declining) as endpoint:
        parent = venture(endpoint, db, endpoints=PRICED)
        twin, before = longtown.fork(parent, tick=0), len(endpoint.requests)
        with pytest.raises(longtown.BadInput, match="--budget"):
            longtown.fork_without(twin, "d1", event=4)
        with pytest.raises(longtown.BadInput, match="--budget"):
            longtown.blame(twin, stage=3, **QUESTION)
        costs = [longtown.blame(run, **QUESTION).estimate.cost_usd for run in (parent, twin)]
    assert len(endpoint.requests) == before
    assert costs[0] == pytest.approx(costs[1])


def test_a_price_given_after_the_run_prices_stage_3(db):
    with Endpoint(reply=declining) as endpoint:
        run = venture(endpoint, db)
    assert longtown.blame(run, **QUESTION).estimate.cost_usd is None
    longtown.resume(run, endpoints=PRICED)
    assert longtown.blame(run, **QUESTION).estimate.cost_usd > 0


@pytest.mark.slow
def test_paused_forks_follow_their_run_to_a_new_address(db):
    with Endpoint(reply=declining) as old, Endpoint(reply=declining) as new:
        run = venture(old, db, endpoints=PRICED)
        old.key = "a key that we lack"
        assert "401" in longtown.blame(run, budget=9, **QUESTION).reason
        longtown.resume(run, api_base=new.url)
        found = longtown.blame(run, budget=9, **QUESTION)
    assert found.status == "finished"
    assert found.cost_usd == pytest.approx(sum(asked.tokens for asked in new.answered) / 1e6)


@pytest.mark.slow
def test_ratings_in_flight_at_ctrl_c_are_kept(tmp_path):
    def judge(_):
        if 0 < next(order) <= 4:  # The first question goes alone.
            all_in_flight.wait(PATIENCE_SECONDS)
            time.sleep(0.2)
        return Said("50")

    all_in_flight = threading.Barrier(4, lambda: os.kill(os.getpid(), signal.SIGINT))
    order, sheet = itertools.count(), tmp_path / "m.csv"
    with Endpoint(reply=judge) as endpoint, pytest.raises(KeyboardInterrupt):
        longtown.rate_vignettes("openai/loop", sheet, api_base=endpoint.url, concurrency=4)
    assert longtown.compare_ratings(sheet).panels[0].ratings == len(endpoint.requests) == 5


@pytest.mark.slow
def test_a_rater_that_thinks_gets_room_to_answer_and_a_filtered_question_is_free(tmp_path):
    def judge(asked):
        if asked.body["max_tokens"] < 1000:
            return Said(thinking="Let me see", finish="length")
        return Fault(400, "It was flagged.") if next(order) == 0 else Said("50")

    order, sheet = itertools.count(), tmp_path / "m.csv"
    with Endpoint(reply=judge) as endpoint:
        settings = {"api_base": endpoint.url, "endpoints": PRICED}
        rated = longtown.rate_vignettes("openai/loop", sheet, **settings)
    assert rated.ratings == rated.rows - 1
    assert rated.cost_usd == pytest.approx(sum(asked.tokens for asked in endpoint.answered) / 1e6)


def test_stage_3_of_a_game_is_not_priced_beyond_the_games_end(db):
    with Endpoint(reply=declining) as endpoint:
        run = venture(endpoint, db, endpoints=PRICED)
    estimate = longtown.blame(run, **QUESTION).estimate
    assert estimate.forks <= estimate.model_calls <= 3 * estimate.forks
