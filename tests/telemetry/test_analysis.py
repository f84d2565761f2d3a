"""A user's scenario gets its own analysis, and none of the town's."""

import csv
import re
from pathlib import Path

import pytest

import longtown
from longtown.cli.story import print_story
from longtown.reports.toolkit.figures import Figure
from tests.support.studies import small_study
from tests.support.well import well, well_study

OF_THE_TOWN = re.compile(
    r"(?i)crim(e|inal)|(?<![a-z])(vot(e|ing)|laws?(?![a-z])|gini)|energy|turnout|citizen|theft"
    r"|proposal|disorder"
)
DRY = 'collapse = "dry"'
ENDS_DRY = "def finished(self, world): return not left(world)"


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: "")


def table(report, name):
    return list(csv.DictReader((report.report.parent / f"tables/{name}.csv").open()))


def reported(db, tmp_path, study):
    return longtown.report(longtown.study(study, workers=1, db=db), tmp_path / "out")


def differences(report):
    return {f.measure: f.difference.value for f in report.findings if f.verdict == "differs"}


def test_the_general_packages_name_nothing_of_the_town():
    package = Path(longtown.__file__).parent
    files = [
        file
        for part in ("engine", "telemetry", "experiments", "reports")
        for file in (package / part).rglob("*.py")
        if "blame" not in file.parts
    ]
    assert len(files) > 50
    assert {f.name: m[0] for f in files if (m := OF_THE_TOWN.search(f.read_text()))} == {}


def test_a_well_gets_its_own_report_warning_and_summary_without_its_code(db, tmp_path, capsys):
    study = longtown.study(well_study(tmp_path, DRY), workers=1, db=db)
    (tmp_path / "well.py").write_text("raise SystemExit('reading must not run this')")

    report = longtown.report(study, tmp_path / "out")
    fit = longtown.fit_warning(study, day=1, permutations=19, to=tmp_path / "w.json", report=False)
    print_story(study.runs[0].run, str(db))

    assert "greedy: dry in 6 of 6 runs; mild: wet in 6 of 6 runs" in report.highlights[0]
    assert "collapsed (dry) is −1" in report.highlights[2]
    assert differences(report).keys() == {"collapsed", "buckets"}
    assert [(r["day"], r["collapsed"]) for r in table(report, "survival")][:2] == [
        ("0", "0"),
        ("3", "6"),
    ]
    found = fit.summary()
    assert (found["n_worlds"], found["n_collapsed"], found["signals"]) == (12, 6, ["buckets"])
    assert list(found["baselines"]) == ["base_rate", "best_signal", "buckets", "condition"]
    summary = capsys.readouterr().out
    assert "dry on day 3." in summary and "6 to 0" in summary
    for text in (report.report.read_text(), str(fit), summary):
        assert not OF_THE_TOWN.search(text)
        assert not re.search(r"(?i)(?<![/a-z])town", text)


@pytest.mark.slow
def test_outcomes_that_differ_are_found_with_nothing_declared(db, tmp_path):
    report = reported(db, tmp_path, well_study(tmp_path))
    assert differences(report)["share ending dry"] == -1
    assert "collapsed" not in table(report, "means")[0]
    with pytest.raises(longtown.BadInput, match="collapse = "):
        longtown.fit_warning("w", day=1, db=db)

    # Saying so afterwards needs no run to be played again.
    plugins = well(tmp_path, DRY)["plugins"]
    longtown.report("w", tmp_path / "out", plugins=plugins, db=db)
    assert differences(longtown.report("w", tmp_path / "out", db=db))["collapsed"] == -1


def test_an_outcome_named_collapsed_is_the_same_in_every_table(db, tmp_path):
    outcome = 'def outcome(self, world): return "fine" if left(world) else "collapsed"'
    report = reported(db, tmp_path, well_study(tmp_path, outcome, seeds=3))
    shares = [[float(r["collapsed"]) for r in table(report, n)] for n in ("outcomes", "means")]
    assert shares == [[1, 0], [1, 0]]


@pytest.mark.slow
def test_a_run_that_its_rule_ends_is_a_collapse_on_that_day_or_stands_for_good(db, tmp_path):
    # One that is nearly full on day 2 is saved.
    ends = "def finished(self, w): return not left(w) or (w.tick == 4 and left(w) > 5)"
    report = reported(db, tmp_path, well_study(tmp_path, DRY, ends, days=9))

    assert {(r["days"], r["collapse day"]) for r in table(report, "runs")} == {
        ("2.5", "3"),
        ("2", ""),
    }
    last = table(report, "survival")[-1]
    assert (last["condition"], last["day"], last["at risk"]) == ("mild", "2.5", "6")
    options = {"permutations": 19, "to": tmp_path / "w.json", "report": False, "db": db}
    early, late = (longtown.fit_warning("w", day=d, horizon=9, **options) for d in (1, 2))
    assert (early.summary()["n_worlds"], early.summary()["n_stopped_early"]) == (12, 0)
    assert late.summary()["n_stopped_early"] == 6


@pytest.mark.parametrize("days", [2, 1.5])
def test_a_study_reads_a_resumed_run_only_up_to_its_own_length(db, tmp_path, days):
    study = well_study(tmp_path, DRY, days=days, seeds=1)
    before = reported(db, tmp_path, study)
    runs = table(before, "runs")

    assert longtown.resume("w-greedy-s1", days=5, db=db).outcome == "dry"

    after = reported(db, tmp_path, study)
    assert table(after, "runs") == runs and runs[0]["outcome"] == "wet"
    assert after.summary() == before.summary()
    fit = longtown.fit_warning("w", day=1, report=False, db=db).summary()
    assert (fit["horizon"], fit["n_collapsed"]) == (2, 0)


def test_a_town_that_collapses_after_the_studys_end_keeps_its_earlier_label(db, tmp_path):
    world = {"outcome": {"collapsed_when": "day > 1"}}
    before = reported(db, tmp_path, small_study(world, seeds=1))
    assert longtown.resume("small-mixed-s1", days=2, db=db).outcome == "collapsed"
    after = longtown.report("small", tmp_path / "out", db=db)
    assert after.summary() == before.summary()
    assert "1 day<" in after.report.read_text()


def test_a_game_of_rounds_has_a_row_for_each_round(db, tmp_path):
    settings = well(tmp_path, "ticks_per_round = 1", DRY, ENDS_DRY)
    del settings["tick_minutes"]
    run = longtown.run(db=db, **settings)
    assert [row["buckets"] for row in longtown.metrics(run)] == [8, 6, 4, 2, 0]
    assert (run.outcome, run.collapse_day) == ("dry", 5)
    assert not run.config["memory"]["reflective"]
    assert longtown.run(db=db, memory={"reflective": True}, **settings).config["memory"][
        "reflective"
    ]

    match = longtown.run(db=db, scenario="games", days=1, rules={"rounds": 3})
    points = [row["points"] for row in longtown.metrics(match)]
    assert len(points) == 3 and sum(points) == sum(map(float, match.outcome.split(" to ")))


def test_a_game_with_a_setting_for_its_rounds_plays_them_all(db, tmp_path):
    config = 'config_type = type("C", (lt.RunConfig,), {"__annotations__": {"rounds": int}})'
    settings = well(tmp_path, "ticks_per_round = 1", config)
    del settings["tick_minutes"]
    assert len(longtown.metrics(longtown.run(db=db, rounds=20, **settings))) == 20


def test_every_export_names_agents_as_they_were_born(db, tmp_path):
    drawn = 'tables = {"draws": lt.Table(events="drawn", columns="agent litres:int")}'
    run = longtown.run(db=db, days=1, model="mock/thirsty", **well(tmp_path, drawn))
    names = {"Villager 0", "Villager 1"}
    for name in ("actions", "decisions", "memories", "model_calls", "agents", "agent_metrics"):
        assert set(run.table(name)["agent"]) == names
    events = run.table("events").filter(kind="drawn")
    assert set(events["actor"]) == set(events["target"]) == names
    assert set(events["seen_by"]) == {f'["{name}"]' for name in names}
    assert {row["agent"] for row in longtown.metrics(run, scope="agent")} == names
    assert set(run.table("draws").select("agent", "litres").rows()) == {(n, 9) for n in names}
    with pytest.raises(longtown.BadInput, match="no table 'votes'"):
        run.table("votes")


def test_a_plugins_metric_wins_over_a_standard_one_and_stays(db, tmp_path, monkeypatch):
    plugin = tmp_path / "mine.py"
    plugin.write_text("from longtown.extend import metric\n@metric()\ndef gini(day): return 7\n")
    run = longtown.run(db=db, days=1, agents=2, tick_minutes=720, plugins=[str(plugin)])
    monkeypatch.setattr("longtown.telemetry.daily.DEFINITIONS_VERSION", 999)
    assert longtown.metrics(run)[0]["gini"] == 7


def test_a_scenarios_own_section_is_written_only_when_its_file_is_named(db, tmp_path):
    section = (
        "def add_sections(cls, page, study, findings): page.section(f'{len(study.trials)} wells')"
    )
    study = well_study(tmp_path, "@classmethod", section, days=1, seeds=1)
    assert "pass --plugin" in reported(db, tmp_path, study).report.read_text()
    named = longtown.report("w", tmp_path / "out", plugins=study["world"]["plugins"], db=db)
    assert "2 wells" in named.report.read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('headline = "final bukets"', "Did you mean 'final buckets'"),
        ('labels = {"low": "final_bukets < 2"}', "no measure 'final bukets'"),
        ("collapse = 3", "Well: .*collapse"),
        ("metrics = [left]", "decorated with @metric"),
    ],
)
def test_a_wrong_declaration_is_refused_before_the_run_exists(db, tmp_path, line, message):
    with pytest.raises(longtown.BadInput, match=message):
        longtown.run(db=db, **well(tmp_path, line))
    assert longtown.list_runs(db=db) == []


def test_a_config_that_version_0_1_wrote_for_another_scenario_still_runs(db):
    run = longtown.run(db=db, scenario="investment", outcome={"disordered_above": 10})
    assert run.config["outcome"] == {"collapsed_below": 0.5, "collapsed_when": None}
