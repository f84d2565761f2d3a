import json

import httpx
import pytest

import longtown
from longtown.store.database import Database
from longtown.store.reads import read_rows
from longtown.store.runs import get_run, update_run
from longtown.store.states import read_state
from longtown.store.transcripts import read_model_calls
from longtown.viewer.read_only import ReadOnlyStore
from tests.support.showcase import FORK_TICK, ODD_WORDS, acts


def ask(client, path, **params):
    response = client.get(f"api/{path}", params=params)
    assert response.status_code == 200, response.text
    return response.json()


def every_row(client, table, **params):
    rows, after = [], {}
    while True:
        page = ask(client, f"rows/{table}", **params, **after)
        rows += page["rows"]
        if not page["next"]:
            return rows
        after = {"after": page["next"]}


def client_of(viewer):
    return httpx.Client(base_url=viewer.url, trust_env=False, timeout=60)


@pytest.fixture
def famine(staged):
    with Database(staged) as db:
        yield db, get_run(db, "famine")


@pytest.mark.parametrize("order", ["oldest", "newest"])
@pytest.mark.parametrize(
    ("table", "only"), [("actions", {}), ("events", {}), ("memories", {"agent": "Ada"})]
)
def test_pages_hold_every_row_once_and_in_order(client, famine, table, only, order):
    stored = list(read_rows(*famine, table, newest_first=order == "newest", **only))
    assert len(stored) > 37
    assert every_row(client, table, run="famine", order=order, limit=37, **only) == stored


def test_a_model_call_comes_with_its_whole_request(client, famine):
    stored = list(read_model_calls(*famine, ticks=(2, 6)))
    assert stored
    assert every_row(client, "model_calls", run="famine", first_tick=2, last_tick=6) == stored


@pytest.mark.parametrize("tick", [0, 1, 47, 48, 49, 96])
def test_the_state_is_as_it_was_at_that_tick(client, famine, tick):
    kinds = ["agent", "bond", "place", "proposal", "ballot"]
    shown = ask(client, "state", run="famine", tick=tick, kind=kinds)["entities"]
    stored = read_state(*famine, tick)
    for kind in kinds:
        assert {entity["id"]: entity for entity in shown[kind]} == stored.get(kind, {})


def test_a_big_town_is_read_a_ward_at_a_time(client):
    state = ask(client, "state", run="city", tick=1, kind="place", ward=2)
    shown = state["entities"]
    assert (state["wards"], len(shown["agent"]), len(shown["seat"])) == (2, 30, 30)
    assert {entity["ward"] for entity in shown["agent"] + shown["place"]} == {2}


def test_search_and_tallies_work_on_either_database(any_db):
    said = acts(1, "Bram", ("say", {"text": ODD_WORDS}), ("say", {"text": "100 sure-ly"}))
    longtown.run(name="r", db=any_db, agents=2, days=0.1, model="mock", shocks=[said])
    longtown.fork(
        "r",
        db=any_db,
        tick=2,
        name="f",
        shocks=[{"kind": "rule", "rule": "money.wage", "value": 9}],
    )
    with longtown.viewer.serve(db=any_db, port=0) as viewer, client_of(viewer) as client:
        for text in ("écoute", "100%", '"SURE"_', ODD_WORDS):
            for table in ("actions", "events"):
                found = ask(client, f"rows/{table}", run="r", text=text, last_tick=1)["rows"]
                assert len(found) == 1, (table, text)
        assert (
            len(
                every_row(
                    client, "actions", run="r", agent="Bram", kind="say", last_tick=1, limit=1
                )
            )
            == 2
        )
        assert (
            ask(client, "rows/actions", run="r", agent="Ada", text="écoute", last_tick=1)["rows"]
            == []
        )
        assert len(ask(client, "state", run="r", tick=3)["entities"]["agent"]) == 2
        assert ask(client, "rows/model_calls", run="r", limit=1)["rows"][0]["request"]["messages"]
        assert "say" in ask(client, "tools", run="r")
        assert ask(client, "parting", a="r", b="f") == {"tick": 3}
        assert {"tick": 3, "kind": "shock"}.items() <= ask(client, "marks", run="f")["rows"][
            -1
        ].items()
        assert ask(client, "studies")["rows"] == []


def test_the_viewers_handle_cannot_write(any_db):
    longtown.run(name="r", db=any_db, agents=1, days=0.02)
    store = ReadOnlyStore(any_db)
    with pytest.raises(Exception, match=r"read-?only"):
        update_run(store.db, store.run("r"), outcome="edited")
    assert store.run("r").outcome != "edited"
    store.close()


def test_marks_count_every_death_and_crime(client, famine):
    marks = ask(client, "marks", run="famine")["rows"]
    for kind in ("death", "arson"):
        stored = list(read_rows(*famine, "events", kind=kind))
        assert sum(mark["count"] for mark in marks if mark["kind"] == kind) == len(stored) > 0


def test_a_fork_parts_from_its_parent_after_the_fork_and_a_run_never_from_itself(client):
    assert ask(client, "parting", a="famine", b="famine, forked")["tick"] > FORK_TICK
    assert ask(client, "parting", a="famine", b="famine")["tick"] is None
    assert ask(client, "parting", a="famine", b="flag")["tick"] == 0


def test_each_point_of_a_studys_chart_links_to_its_run(client):
    text = json.dumps(ask(client, "chart", study="hunger", metric="alive"))
    for link in ("run=famine&day=1", "run=famine&day=2", "run=famine%2C+forked&day=2"):
        assert f"#/town?{link}" in text


def test_the_risk_is_what_warn_score_gives(staged, tmp_path):
    term = {"signal": "alive", "summary": "level", "centre": 4, "scale": 1, "weight": -1}
    formula = {"base": -1, "shrinkage": 1, "offset": 0, "alarm_score": 1, "terms": [term]}
    model = tmp_path / "model.json"
    about = {"format": "longtown-warning-1", "source": "s", "trained_on": {}, "worlds": 9}
    aim = {"outcome": "collapse", "horizon": 9, "within": 3, "verdicts": {}, "by_day": {}}
    model.write_text(json.dumps(about | aim | {"rolling": formula}))
    with (
        longtown.viewer.serve(db=staged, port=0, warning=model) as viewer,
        client_of(viewer) as client,
    ):
        risk = ask(client, "risk", run="famine")
    scored = longtown.score_warning("famine", model, db=staged).days
    assert [day["risk"] for day in risk["days"]] == [day.rolling.risk for day in scored] != []


def test_an_endpoints_address_is_not_shown(db):
    longtown.run(name="r", db=db, agents=1, days=0.02, api_base="http://127.0.0.1:9/private")
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        assert "/private" not in json.dumps(ask(client, "run", run="r"))


def test_it_can_start_before_the_database_exists(db, tmp_path):
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        assert ask(client, "runs")["rows"] == []
        assert not (tmp_path / "runs.db").exists()
        longtown.run(name="first", db=db, agents=1, days=0.02)
        assert [run["name"] for run in ask(client, "runs")["rows"]] == ["first"]


@pytest.mark.parametrize(
    ("address", "status", "told"),
    [
        ("run?run=famin", 404, "Did you mean 'famine'?"),
        ("study?name=nope", 404, "hunger"),
        ("state?run=famine&tick=-1", 400, "tick"),
        ("state?run=famine&tick=99999999999999999999", 400, "tick"),
        ("rows/runs?run=famine", 400, "table"),
        ("rows/actions?run=famine&limit=1001", 400, "limit"),
        ("rows/actions?run=famine&after=x", 400, "after"),
        ("rows/actions?run=famine&text=%00", 400, "NUL"),
        ("rows/memories?run=famine", 400, "one agent"),
        ("chart?metric=alive", 400, "`run`"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(client, address, status, told):
    response = client.get(f"api/{address}")
    assert (response.status_code, told in response.text) == (status, True)
