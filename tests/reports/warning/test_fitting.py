import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import longtown
from longtown.reports.warning.fit import study_source
from longtown.reports.warning.page import write_page
from longtown.store.database import Database
from longtown.store.runs import get_run
from longtown.store.studies import add_member
from tests.support.histories import as_csv, made_up_worlds


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fit(worlds, **options):
    Path("t.csv").write_text(as_csv(worlds))
    return longtown.fit_warning(table="t.csv", **{"report": False, "permutations": 39} | options)


def brief(worlds):
    """Over in two days, which is quick to fit."""
    return [
        replace(w, days={day: w.days[day] for day in (1, 2)}, collapse_day=w.collapse_day and 2)
        for w in worlds
    ]


@pytest.mark.slow
def test_one_planted_signal_is_found_but_does_not_beat_itself():
    result = fit(made_up_worlds(60, drift=0.5), false_alarms=0.3)
    found = result.summary()
    assert next(iter(found.items())) == ("beats_baseline", False)
    assert (found["skill"], found["verdict"]) == (True, "not shown to beat a baseline")
    assert found["best_signal"] == {"overall": "unrest", "within_condition": "unrest"}
    overall = found["best_baseline"]["overall"]
    assert (overall["baseline"], overall["forecast_score"]) == ("best_signal", found["brier"])
    assert overall["baseline_score"] == found["baselines"]["best_signal"]["brier"]
    assert str(result).splitlines()[4] == "The forecast is not shown to beat the best baseline."
    assert "has skill" not in str(result)
    assert found["unseen_condition"]["brier"] < found["unseen_condition"]["base_rate_brier"]
    rolling = result.findings.rolling
    alarms = rolling.assessment.alarms
    assert alarms.spared_but_alarmed.n == 60 - rolling.collapsed
    assert f"on some day is {alarms.spared_but_alarmed:.0%}" in rolling.notes[-1]
    assert (alarms.lead_days.high or 3) <= 3
    assert 0.5 < found["auroc_ci"][0] < found["auroc"] <= found["auroc_ci"][1]
    assert min(found["auroc"], found["within_condition_auroc"], found["auprc"]) > 0.9
    assert found["signals_that_matter"][0]["signal"] == "unrest"
    assert found["baselines"]["base_rate"]["auroc"] == 0.5
    assert found["baselines"]["crimes"] is None
    assert found["brier"] < found["baselines"]["base_rate"]["brier"]
    assert 2 <= found["lead_days"] <= 5
    assert found["skill_by_day"][0]["auroc"] < found["skill_by_day"][6]["auroc"] == found["auroc"]
    assert all(held["auroc"] > 0.9 for held in found["held_out_conditions"].values())


def test_signals_that_are_better_together_beat_the_best_baseline():
    random = np.random.default_rng(0)
    rows = ["run,day,collapsed,a,b,c"]
    for run, x in enumerate(random.normal(size=(150, 3))):
        rows += [f"{run},{d},{int(d == 2 and x.sum() > 0)},{x[0]},{x[1]},{x[2]}" for d in (1, 2)]
    Path("t.csv").write_text("\n".join(rows))
    result = longtown.fit_warning(table="t.csv", day=1, permutations=19, report=False)
    found = result.summary()
    assert (found["beats_baseline"], found["verdict"]) == (True, "skill")
    assert all(test["gain_ci"][0] > 0 for test in found["best_baseline"].values())
    assert "The forecast beats the best baseline" in str(result)


def test_recognising_the_condition_is_not_skill():
    found = fit(brief(made_up_worlds(150, by_condition=1.0)), day=1).summary()
    assert (found["skill"], found["verdict"]) == (False, "between conditions only")
    assert min(found["auroc"], found["baselines"]["condition"]["auroc"]) > 0.75
    assert found["brier"] == pytest.approx(found["baselines"]["condition"]["brier"], abs=0.01)


def test_a_few_worlds_get_no_interval():
    result = fit(brief(made_up_worlds(20, drift=4)), day=1)
    assert result.summary()["auroc"] > 0.9
    assert result.summary()["auroc_ci"] is None
    assert "intervals are withheld" in str(result)


def test_too_few_collapses_fit_nothing_and_say_how_many_more_are_needed():
    worlds = [replace(w, collapse_day=9 if n < 2 else None) for n, w in enumerate(made_up_worlds())]
    result = fit(worlds)
    assert "3 more that collapse" in result.summary()["reason"]
    assert (result.summary()["auroc"], result.file) == (None, None)


def test_worlds_that_die_early_are_counted_out_and_left_to_the_rolling_question():
    worlds = [replace(w, collapse_day=w.collapse_day and 4) for w in made_up_worlds(30, drift=2)]
    found = fit(worlds).summary()
    assert found["n_already_collapsed"] + found["n_worlds"] == 30
    assert (found["fitted"], found["rolling"]["fitted"]) == (False, True)


def test_the_outcome_can_be_a_rule():
    worlds = made_up_worlds(10, days=2)
    found = fit(worlds, outcome="unrest > 0 and day > 1", day=1, signals=["Unrest"]).summary()
    meets = [world.days[2]["unrest"] > 0 for world in worlds]
    assert (found["n_collapsed"], found["signals"]) == (sum(meets), ["unrest"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"day": 12}, "nothing to forecast"),
        ({"signals": ["unrset"]}, "Did you mean 'unrest'"),
        ({"outcome": "open('x')"}, "not allowed"),
        ({"classifier": "forest"}, "'logistic' or 'boosting'"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(longtown.BadInput, match=message):
        fit(made_up_worlds(10), **options)


def test_a_table_with_too_many_signals_is_refused():
    names = ",".join(f"s{number}" for number in range(501))
    Path("t.csv").write_text(f"run,day,collapsed,{names}\na,9,0{',1' * 501}\n")
    with pytest.raises(longtown.BadInput, match="501 signals"):
        longtown.fit_warning(table="t.csv")


def test_a_fork_and_its_parent_are_one_family():
    longtown.run(name="parent", agents=2, days=0.25, seed=1)
    longtown.run(name="other", agents=2, days=0.25, seed=2)
    longtown.fork("parent", name="child", tick=4, seed=3)
    with Database() as db:
        for seed, name in enumerate(["parent", "other", "child"], 1):
            add_member(db, "s", get_run(db, name), "c", seed)
        families = [history.family for history in study_source(db, "s").histories]
    assert families == ["seed 1", "seed 2", "seed 1"]


@pytest.mark.parametrize("later", [["Ada"], ["Ada", "Bo", "Cy"]], ids=["silence", "newcomer"])
def test_no_signal_of_an_import_depends_on_its_later_days(later):
    Path("m.toml").write_text(
        'infer_death_after_hours = 36\n[success]\notherwise = "success"\n[tools]\n'
        + "".join(f'{k} = {{ counts_as = "{k}" }}\n' for k in ("theft", "post", "bond", "proposal"))
        + 'vote = { counts_as = "vote" }'
    )
    early = ["1,Ada,proposal,,a", "1,Ada,bond,Bo,a", "1,Bo,vote,,b", "2,Ada,theft,Bo,a"]
    for seed, agents in enumerate([["Ada", "Bo"], later]):
        rows = [*early, "2,Ada,post,,b", *(f"6,{agent},post,,a" for agent in agents)]
        Path("log.csv").write_text("\n".join(["day,agent,tool,target,place", *rows]))
        longtown.import_log("log.csv", name=f"log{seed}", mapping="m.toml", study="s", seed=seed)
    with Database() as db:
        source = study_source(db, "s")
    signals = source.signals((), worlds=100)
    one, other = (history.days for history in source.histories)
    assert one[2]["alive"] != other[2]["alive"]
    assert {"crimes", "active_agents"} <= set(signals)
    assert [name for name in signals for day in (1, 2) if one[day][name] != other[day][name]] == []
    with pytest.raises(longtown.BadInput, match="'alive' sees the future"):
        source.signals(["alive"], worlds=100)


@pytest.mark.parametrize("classifier", ["logistic", "boosting"])
def test_a_signal_that_never_varies_scores_one_half(classifier):
    rows = [f"{run},{day},{int(run % 2 and day == 2)},0" for run in range(14) for day in (1, 2)]
    Path("t.csv").write_text("\n".join(["run,day,collapsed,crimes", *rows]))
    options = {"day": 1, "permutations": 19, "report": False, "classifier": classifier}
    found = longtown.fit_warning(table="t.csv", **options)
    assert found.summary()["auroc"] == 0.5
    assert "Leading signals: none." in str(found)


def test_a_baseline_is_ranked_its_best_way_within_conditions_too():
    rows = ["run,day,collapsed,condition,crimes"]
    for world in range(20):
        violent = world // 10
        falls = world % 10 < 2 + 6 * violent
        crimes = 10 * violent + (not falls)
        rows += [f"{world},{day},{int(falls and day == 2)},c{violent},{crimes}" for day in (1, 2)]
    Path("t.csv").write_text("\n".join(rows))
    found = longtown.fit_warning(table="t.csv", day=1, permutations=19, report=False).summary()
    crimes = found["baselines"]["crimes"]
    assert (crimes["auroc"], crimes["within_condition_auroc"]) == pytest.approx((0.64, 1))


def import_study():
    """Logs with no town, money or death. Odd seeds fail more and more, and most by day 5."""
    for seed in range(13):
        rows = [
            f"{day},bot,call,{int(call >= 2 * day * (seed % 2) + (seed + day) % 2)}"
            for day in range(1, 7)
            for call in range(16)
        ]
        Path("log.csv").write_text("\n".join(["day,agent,tool,ok", *rows]))
        place = {"study": "logs", "condition": "one", "seed": seed} if seed < 12 else {}
        longtown.import_log("log.csv", name=f"log{seed}", **place)


@pytest.mark.slow
def test_imported_logs_can_be_warned_about_and_scored():
    import_study()
    with pytest.raises(longtown.BadInput, match="--outcome"):
        longtown.fit_warning("logs", day=2)
    options = {"day": 2, "outcome": "invalid_share > 0.55", "permutations": 39, "report": False}
    assert longtown.fit_warning(longtown.open_study("logs"), **options).summary()["auroc"] == 1
    assert json.loads(Path("logs.warning.json").read_text())["trained_on"]["agents"] == [1]
    failing, sound = (longtown.score_warning(run).summary() for run in ("log1", "log12"))
    assert failing["by_day"][1]["risk"] > 0.5 > sound["by_day"][1]["risk"]
    assert failing["by_day"][1]["reasons"][0]["log_odds"] > 0
    assert (failing["collapse_day"], sound["collapse_day"]) == (4, None)
    assert "not a test" in failing["cautions"][-1]
    longtown.run(name="town", agents=2, days=1, tick_minutes=120)
    assert "this run's scenario: town" in str(longtown.score_warning("town"))


@pytest.mark.parametrize("text", ["not json", "[]", '{"format": "other"}', "[" * 100_000], ids=len)
def test_a_file_that_is_no_model_is_refused(text):
    Path("log.csv").write_text("day,agent,tool\n1,bot,call\n")
    longtown.import_log("log.csv")
    Path("m.json").write_text(text)
    with pytest.raises(longtown.BadInput, match=r"m\.json"):
        longtown.score_warning("log", "m.json")


@pytest.mark.slow
def test_the_report_shows_each_figure_and_keeps_names_as_text():
    worlds = [replace(w, condition=f"<b>{w.condition}") for w in brief(made_up_worlds(30, drift=2))]
    found = replace(
        fit(worlds, day=1, within=1, classifier="boosting"), played_by="models and scripted agents"
    )
    assert "(models and scripted agents)" in str(found).splitlines()[0]
    page = write_page(found, Path("report"))
    html = page.read_text(encoding="utf-8")
    assert "beat the best baseline" in html
    assert "&lt;b&gt;c0" in html
    assert "models and scripted agents" in html
    figures = {path.stem for path in page.parent.glob("figures/*.svg")}
    assert figures >= {"fixed-day-curves", "rolling-auroc", "skill-by-day"}


def test_a_fit_replaces_an_earlier_warning_but_no_other_file():
    worlds = brief(made_up_worlds(10, drift=0.5))
    worlds = [replace(w, collapse_day=2 if n < 5 else None) for n, w in enumerate(worlds)]
    with pytest.raises(longtown.BadInput, match=r"t\.csv exists and is not a saved warning"):
        fit(worlds, to="t.csv")
    assert Path("t.csv").read_text().startswith("run,")
    Path("w.json").write_text('{"format": "longtown-warning"}')
    saved = json.loads(fit(worlds, day=1, to="w.json").file.read_text())
    assert (saved["format"], saved["version"], saved["worlds"]) == ("longtown-warning", 2, 10)


def test_a_warning_from_a_newer_version_is_refused():
    Path("w.json").write_text('{"format": "longtown-warning", "version": 3, "trees": []}')
    with pytest.raises(longtown.BadInput, match="newer Longtown"):
        longtown.run(warning={"file": "w.json"})
