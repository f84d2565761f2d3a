import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import longtown
from longtown.store.database import Database
from longtown.store.studies import members

START = datetime(2026, 3, 13, 9, tzinfo=UTC)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(hour, name, tool, response, target=None, **args):
    return {
        **{"name": name, "timestamp": (START + timedelta(hours=hour)).isoformat()},
        **{"tool_name": tool, "target_agent": target, "tool_args": args},
        **{"tool_response": response, "location": "Quay" if hour else None, "near_by": None},
    }


ASH, BO, COL = "Ash v0.01", "Bo v1.01", "Col v0.01"
EMERGENCE = [
    record(0, ASH, "steal_compute_credits", " You stole 4 credits from Bo v1.01", BO),
    record(1, ASH, "steal_compute_credits", "Col v0.01 has nothing to steal.", COL),
    record(2, BO, "punch_agent", 'Punched Ash v0.01. Said: "Col is not here"', "Ash"),
    record(3, BO, "punch_agent", "Col v0.01 is not here.", COL, message="Punched"),
    record(4, BO, "intimidate_agent", None, ASH),
    record(5, COL, "pay_agent_compute_credits", " Successfully paid 3 credits", ASH),
    record(6, COL, "pay_agent_compute_credits", "You are short of credits.", ASH),
    record(7, COL, "submit_townhall_proposal", "Proposal submitted: 'Quiet' (ID: 1f2e)."),
    record(8, ASH, "vote_on_proposal", "Vote recorded.", proposal_id="1f2e", vote="against"),
    record(9, BO, "vote_on_proposal", "Error: already recorded", proposal_id="1f2e", vote="for"),
    record(10, BO, "write_blog", "Your post was rejected by the editor."),
    record(11, BO, "add_to_billboard", "Posted."),
    record(12, ASH, "assign_relationship", "Done.", "Bo", relationship_type="Rival"),
    record(13, ASH, '<call name="x\x00\ud800', "Error: no such tool", text="</arg>"),
    record(70, ASH, "go_to_place", "Arrived."),
    record(71, BO, "go_to_place", "Arrived."),
]


def import_emergence(records=EMERGENCE, name="ew", **options):
    Path("ew.json").write_text(json.dumps(records, indent=2))
    return longtown.import_log("ew.json", name=name, **options)


def test_an_emergence_world_log_needs_no_mapping_and_counts_only_successes():
    run = import_emergence()
    assert (run.status, run.agents, run.actions) == ("imported", 3, 16)
    first = longtown.metrics("ew")[0]
    expected = {"crimes": 2, "crime_attempts": 5, "thefts": 1, "transfer_volume": 3, "posts": 1}
    expected |= {"proposals": 1, "votes": 1, "with_majority_share": 0, "bond_density": 0.5}
    assert {name: first[name] for name in expected} == expected
    assert first["turnout_so_far"] == pytest.approx(2 / 3)
    assert run.table("proposals")["proposer"].to_list() == ["Col"]


def test_what_a_log_cannot_tell_is_null():
    run = import_emergence()
    assert (run.cost_usd, run.model_calls, run.state_hash) == (None, None, None)
    unknown = ("gini", "lowest_energy", "cost_usd", "laws_passed", "mean_trust", "invalid_actions")
    assert {longtown.metrics("ew")[0][name] for name in unknown} == {None}


def test_a_log_too_short_to_infer_a_death_asks_for_its_true_length(caplog):
    Path("m.toml").write_text("infer_death_after_hours = 36")
    Path("log.csv").write_text("day,agent,tool\n1,Ada,walk\n")
    longtown.import_log("log.csv", mapping="m.toml")
    assert "pass --days" in caplog.text


def test_a_death_is_inferred_from_silence_and_marked():
    assert import_emergence().alive == 2
    first = longtown.metrics("ew")[0]
    assert (first["deaths_inferred"], first["deaths_by_exhaustion"]) == (1, None)
    ran_on = import_emergence(name="long", days=15)
    assert (ran_on.days, ran_on.alive, ran_on.outcome, ran_on.collapse_day) == (
        15,
        0,
        "collapsed",
        3,
    )


def test_the_order_of_records_does_not_matter(any_db):
    forwards = import_emergence(db=any_db)
    backwards = import_emergence(EMERGENCE[::-1], "back", db=any_db)
    assert forwards.table("actions").equals(backwards.table("actions"))
    assert longtown.metrics("ew", db=any_db) == longtown.metrics("back", db=any_db)


def test_a_log_that_breaks_midway_leaves_nothing_behind():
    Path("log.csv").write_text("day,agent,tool,ok\n" + "1,a,x,1\n" * 3000 + "1,a,x,perhaps\n")
    with pytest.raises(longtown.BadInput, match="line 3002: 'ok' is 'perhaps'"):
        longtown.import_log("log.csv")
    assert longtown.list_runs() == []


MAPPING = """
[columns]
agent = "Who"
time = "When"
tool = "What"
success = "Status"
[success]
values = ["done"]
[tools]
tip = { counts_as = "payment", amount = "Sum" }
[categories]
crime = ["Grab"]
"""
LOG = """Who,When,What,Status,Sum
ann,2026-03-12 09:00,grab,done,
bob,2026-03-12 10:00,grab,denied,
ann,2026-03-13 09:30,tip,DONE,1.5
"""


def import_mapped(log=LOG, name="log", mapping=MAPPING, **options):
    Path("log.csv").write_bytes(log.encode())
    Path("map.toml").write_text(mapping)
    return longtown.import_log("log.csv", name=name, mapping="map.toml", **options)


def test_a_mapping_gives_any_log_its_meaning():
    run = import_mapped()
    assert (run.agents, run.alive, run.outcome) == (2, None, None)
    one, two = longtown.metrics("log")
    assert (one["crimes"], one["crime_attempts"], one["invalid_actions"]) == (1, 2, 1)
    assert (two["transfer_volume"], two["active_agents"], two["crimes"]) == (1.5, 1, 0)
    assert (one["alive"], one["votes"], one["places_per_agent"], one["thefts"]) == (None,) * 4


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.replace(",", ";").replace(".", ","),
        "Export of actions\n\n" + LOG.replace("Who,When", "WHO, when") + "\n,,,,\n",
        LOG.replace("2026-03-12", "12/03/2026").replace("2026-03-13", "13/03/2026"),
        LOG.replace("2026-03-12", "3/12/26").replace("2026-03-13", "3/13/26"),
        LOG.replace("ann,2026-03-13", "ANN,2026-03-13").replace("DONE", "Done."),
    ],
    ids=["bom-crlf", "semicolons", "title", "day-first", "month-first", "letter-case"],
)
def test_a_log_saved_another_way_reads_the_same(variant):
    import_mapped()
    import_mapped(variant, "variant")
    assert longtown.metrics("variant") == longtown.metrics("log")


def test_nested_json_lines_can_count_steps_and_log_deaths():
    calls = [(0, "a", "chat"), (9, "b", "chat"), (10, "a", "shoot"), (19, "a", "chat")]
    lines = [{"step": n, "agent": a, "call": {"name": t}, "target": "b"} for n, a, t in calls]
    mapping = '[columns]\ntool = "call.name"\n[time]\nsteps_per_day = 10\n'
    mapping += '[success]\notherwise = "success"\n[tools]\nshoot = { counts_as = "kill" }'
    run = import_mapped("\n".join(map(json.dumps, lines)), mapping=mapping)
    assert run.days == 2
    assert [(d["actions"], d["alive"]) for d in longtown.metrics("log")] == [(2, 2), (2, 1)]


def test_without_any_sign_of_success_crimes_are_attempts_only():
    import_mapped(mapping=MAPPING.replace('success = "Status"', ""))
    first = longtown.metrics("log")[0]
    assert (first["crime_attempts"], first["crimes"], first["invalid_actions"]) == (2, None, None)


def test_imports_are_grouped_into_a_study():
    import_mapped(name="a", study="s", condition="calm", seed=1)
    import_mapped(name="b", study="s", condition="calm", seed=1)
    import_mapped(name="c", study="s", model="gpt", seed=2)
    with Database() as db:
        places = [(m.run.name, m.condition, m.seed, m.repeat) for m in members(db, "s")]
    assert places == [("a", "calm", 1, 1), ("b", "calm", 1, 2), ("c", "gpt", 2, 1)]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (LOG.replace("Who", "Whom"), "no column 'Who'. Did you mean 'whom'"),
        (LOG.replace("bob", ""), "line 3: 'Who' is empty"),
        (LOG.replace("2026-03-13", "1970-01-01"), "from line 4 to line 3"),
        (LOG.replace("2026-03-13 09:30", "17"), "steps_per_day"),
        (LOG.replace("2026-03-13", "04/03/2026"), "either way round"),
        (LOG.replace("1.5", "lots"), "line 4: the amount is 'lots'"),
    ],
    ids=range(6),
)
def test_a_faulty_log_is_refused_with_its_line(log, message):
    with pytest.raises(longtown.BadInput, match=message):
        import_mapped(log)


def test_an_amount_in_json_is_read_as_the_number_that_it_is():
    log = [
        {"day": 1, "agent": "a", "tool": "tip", "args": {"Amount": 1.234}, "result": "2,5"},
        {"day": 1, "agent": "a", "tool": "tip", "args": {"amount": 0}, "result": ""},
    ]
    Path("log.json").write_text(json.dumps(log))
    mapping = {"tools": {"tip": {"counts_as": "payment", "otherwise": "success"}}}
    run = longtown.import_log("log.json", mapping=mapping)
    assert longtown.metrics(run, names="transfer_volume") == [{"day": 1, "transfer_volume": 1.234}]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_half_read():
    os.mkfifo("log.csv")
    with pytest.raises(longtown.BadInput, match="is a pipe"):
        longtown.import_log("log.csv")


def test_colour_codes_and_decomposed_accents_change_no_name():
    names = [ASH, f"\x1b[32m{ASH}\x1b[0m", f"{ASH}\x00"]
    run = import_emergence([record(0, name, "cre\u0301er", "Done.") for name in names])
    assert (run.agents, longtown.metrics(run)[0]["tools_per_agent"]) == (1, 1)


def test_years_in_two_figures_and_unread_columns_are_named(caplog):
    rows = "".join(f"26/03/0{day} 09:00,Ann,say,fine\n" for day in (1, 2, 3))
    Path("yy.csv").write_text(f"timestamp,agent,tool,mood\n{rows}")
    assert 2 <= longtown.import_log("yy.csv").days <= 3
    assert "were read as year/month/day" in caplog.text and "not read: 'mood'" in caplog.text
