import json
import re
from pathlib import Path

import pytest

import longtown
from longtown.store.reads import read_rows
from longtown.store.transcripts import read_model_calls
from tests.support.showcase import ODD_WORDS, acts
from tests.support.viewing import ask, client_of


def every_row(client, table, **params):
    rows, after = [], {}
    while True:
        page = ask(client, f"api/rows/{table}", **params, **after)
        rows += page["rows"]
        if not page["next"]:
            return rows
        after = {"after": page["next"]}


def parties_to(row):
    return row.get("agent"), row.get("actor"), row.get("data", {}).get("payee")


@pytest.mark.parametrize("table", ["actions", "events", "decisions", "model_calls", "memories"])
def test_rows_hold_what_export_writes(client, staged, tmp_path, table):
    longtown.export("famine", table, to=tmp_path / "rows.jsonl", db=staged)
    with (tmp_path / "rows.jsonl").open(encoding="utf-8") as lines:
        rows = map(json.loads, lines)
        written = next(row for row in rows if "Ada" in parties_to(row))
    (shown,) = ask(client, f"api/rows/{table}", run="famine", agent="Ada", limit=1)["rows"]
    assert written.items() <= shown.items()


def test_a_run_is_its_summary_and_its_models(client, staged):
    expected = longtown.open_run("famine", db=staged).summary() | {"models": ["mock/civic"]}
    assert ask(client, "api/run", run="famine") == expected
    first = ask(client, "api/runs", text="FAMINE", limit=1)
    rest = ask(client, "api/runs", text="FAMINE", after=first["next"])
    assert rest == {"rows": [expected], "next": None, "total": 2}
    assert ask(client, "api/studies")["rows"] == [{"name": "hunger", "runs": 2}]
    assert ask(client, "api/study", study="hunger")["rows"][0] == expected | {"condition": "civic"}


def test_a_study_shows_a_resumed_run_at_the_studys_length(db):
    world = {"agents": 2, "tick_minutes": 720, "outcome": {"collapsed_when": "day > 1"}}
    spec = {"name": "s", "seeds": 1, "days": 1, "world": world, "conditions": {"a": {}}}
    longtown.study(spec, workers=1, db=db)
    assert longtown.resume("s-a-s1", days=3, db=db).outcome == "collapsed"
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        listed = client.get("/api/study", params={"study": "s"}).text
        chart = client.get("/internal/study", params={"study": "s", "metric": "alive"}).text
    assert re.findall(r'"days":([0-9.]+)', listed) in (["1"], ["1.0"])
    assert '"collapsed"' not in listed
    assert re.findall(r'"Day":([0-9]+)', chart) == ["1"]


def test_the_public_routes_are_the_documented_ones(client):
    docs = (Path(__file__).parents[2] / "docs" / "viewer.md").read_text("utf-8")
    documented = set(re.findall(r"^\| `(/api/\S+)`", docs, re.MULTILINE))
    assert set(ask(client, "api/openapi.json")["paths"]) == documented


@pytest.mark.parametrize("order", ["oldest", "newest"])
@pytest.mark.parametrize(
    ("table", "only"), [("actions", {}), ("events", {}), ("memories", {"agent": "Ada"})]
)
def test_pages_hold_every_row_once_and_in_order(client, famine, table, only, order):
    stored = list(read_rows(*famine, table, newest_first=order == "newest", **only))
    assert len(stored) > 37
    paged = every_row(client, table, run="famine", order=order, limit=37, **only)
    columns = [{key: row[key] for key in (*stored[0], "day")} for row in paged]
    assert columns == [{"day": famine[1].day_of(row["tick"]), **row} for row in stored]


def test_a_model_call_comes_with_its_whole_request(client, famine):
    stored = list(read_model_calls(*famine, ticks=(2, 6)))
    assert stored
    shown = every_row(client, "model_calls", run="famine", first_tick=2, last_tick=6)
    assert all(row.pop("decision") for row in shown)
    assert shown == stored


def test_search_finds_an_agents_payments_and_all_that_was_said_or_written(client):
    events = every_row(client, "events", run="famine")
    paid = [row for row in events if row["data"].get("payer") == "Cleo"]
    worded = [row for row in events if "words" in row["data"]]
    assert paid and {"speech", "file", "diary"} <= {row["kind"] for row in worded}

    def found(**asked):
        return [row["id"] for row in every_row(client, "events", run="famine", **asked)]

    for asked in ({"agent": "Cleo"}, {"text": "cleo paid"}, {"text": "payment", "agent": "Cleo"}):
        assert set(found(**asked)) >= {row["id"] for row in paid}
    assert found(kind="words") == [row["id"] for row in worded]
    assert len(found(kind="file", text="onerror")) == 1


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
        for text in ("écoute", "sure  écoute", "100%", '"SURE"_', ODD_WORDS):
            for table in ("actions", "events"):
                found = ask(client, f"api/rows/{table}", run="r", text=text, last_tick=1)["rows"]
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
            ask(client, "api/rows/actions", run="r", agent="Ada", text="écoute", last_tick=1)[
                "rows"
            ]
            == []
        )
        assert len(ask(client, "internal/state", run="r", tick=3)["entities"]["agent"]) == 2
        assert ask(client, "api/rows/model_calls", run="r", limit=1)["rows"][0]["request"][
            "messages"
        ]
        assert "say" in ask(client, "internal/tools", run="r")
        assert ask(client, "internal/parting", a="r", b="f")["tick"] == 3
        assert {"tick": 3, "kind": "shock"}.items() <= ask(client, "internal/marks", run="f")[
            "rows"
        ][-1].items()
        assert ask(client, "api/studies")["rows"] == []


@pytest.mark.parametrize(
    ("address", "status", "told"),
    [
        ("api/run?run=famin", 404, "Did you mean 'famine'?"),
        ("api/study?study=nope", 404, "hunger"),
        ("internal/state?run=famine&tick=-1", 400, "tick"),
        ("internal/state?run=famine&tick=99999999999999999999", 400, "tick"),
        ("api/rows/runs?run=famine", 400, "table"),
        ("api/rows/actions?run=famine&limit=1001", 400, "limit"),
        ("api/rows/actions?run=famine&after=x", 400, "after"),
        ("api/rows/actions?run=famine&text=%00", 400, "NUL"),
        ("api/rows/model_calls?run=famine&text=a", 400, "compressed"),
        ("api/nothing", 404, '"error"'),
        ("api/rows/memories?run=famine", 400, "one agent"),
        ("internal/chart?metric=alive", 400, "`run`"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(client, address, status, told):
    response = client.get(address)
    assert (response.status_code, told in response.text) == (status, True)
