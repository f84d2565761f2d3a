import csv
import json
import re
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from xml.etree import ElementTree

import pytest

import longtown
from longtown.experiments.study import summaries
from longtown.experiments.study.evidence import Life, read_evidence
from longtown.extend import Judge
from longtown.reports.study.judges import add_judges
from longtown.reports.study.measures import means_of, title_of
from longtown.reports.study.outcomes import add_differences, add_outcomes
from longtown.reports.study.questions import add_company
from longtown.reports.toolkit.figures import Figure
from longtown.reports.toolkit.page import Report
from longtown.reports.toolkit.text import VIEWER
from longtown.reports.toolkit.theme import HEIGHT
from longtown.scenarios.town.report import brushes_in
from longtown.store.database import Database
from tests.support.studies import CIVIC, MIXED, evidence_of, small_study, trial


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(Figure, "render", lambda *_: "")


def table(report, name):
    return table_beside(report.report, name)


def table_beside(page, name):
    return list(csv.DictReader((page.parent / f"tables/{name}.csv").read_text().splitlines()))


@pytest.mark.slow
def test_a_report_answers_all_four_questions_from_one_study(db, tmp_path, monkeypatch):
    draw, drawn = Figure.render, ("company", "item-1-spread", "variance")
    # Drawing is most of a report's time, and other tests cover the other kinds of figure.
    monkeypatch.setattr(Figure, "render", lambda f, to: draw(f, to) if f.name in drawn else "")
    rumour = {"kind": "rumour", "tick": 2, "agents": ["Ada"], "text": "<b>The well is dry</b>"}
    conditions = {
        "civic": CIVIC,
        "mixed": MIXED,
        "appeal": MIXED | {"rules": {"governance": {"reversibility": "appeal"}}},
        "<i>told": CIVIC | {"shocks": [rumour]},
    }
    longtown.study(small_study(conditions=conditions, seeds=3, feed_seeds=2), workers=1, db=db)

    report = longtown.report("small", tmp_path / "out", db=db)

    page = report.report.read_text()
    assert "cannot tell" not in page and "scripted agents" in page
    assert "Final turnout" in page and "turnout_so_far" not in page
    assert "<b>" not in page and "<i>" not in page
    assert {f.question for f in report.findings} >= {"company", "shock", "appeal"}
    assert {row["plan"] for row in table(report, "differences")} == {"exploratory"}
    saw = table(report, "item-1-stages")[0]
    assert float(saw["with it"]) >= 1 / 4 and float(saw["without"]) == 0
    assert (report.smallest_p, len(table(report, "runs"))) == (0.25, 30)
    assert (tmp_path / "out/figures/company.pdf").exists()
    assert json.loads(json.dumps(report.summary())) == report.summary()


def test_two_seeds_rank_nothing_and_a_late_plan_is_no_plan(db, tmp_path, undrawn):
    longtown.study(small_study(seeds=1), workers=1, db=db)
    longtown.study(small_study(plan={"measures": ["total votes"]}), workers=1, db=db)

    report = longtown.report("small", tmp_path / "out", db=db)

    assert "Nothing is ranked" in report.highlights[-1]
    assert any("plan was changed" in line for line in report.cautions)
    assert "total votes" in {finding.measure for finding in report.findings}
    assert {(f.verdict, f.planned) for f in report.findings} == {("too few seeds", False)}


def test_a_study_with_no_complete_seed_still_has_a_report(db, tmp_path, undrawn):
    longtown.study(small_study(days=3), pilot=True, workers=1, db=db)
    report = longtown.report("small", tmp_path / "out", db=db)
    assert [row["status"] for row in table(report, "runs")] == ["paused"] * 2 + ["waiting"] * 2
    assert report.outcomes == {"civic": {}, "mixed": {}}


def test_an_unknown_study_is_named_with_the_nearest(db):
    longtown.study(small_study(seeds=1, days=0.2), workers=1, db=db)
    with pytest.raises(longtown.BadInput, match="Did you mean 'small'"):
        longtown.report("smal", db=db)


def test_imported_logs_are_compared_on_what_they_can_tell(db, tmp_path, undrawn):
    log = Path(__file__).parents[2] / "examples/imports/market.csv"
    for condition, seed in product("ab", (1, 2, 3)):
        place = {"study": "logs", "condition": condition, "seed": seed}
        longtown.import_log(
            log, name=f"{condition}{seed}", mapping=log.with_suffix(".toml"), db=db, **place
        )

    report = longtown.report("logs", tmp_path / "out", db=db)

    verdicts = {finding.measure: finding.verdict for finding in report.findings}
    assert verdicts["actions_per_agent"] == "open"
    assert not {"collapsed", "final alive"} & verdicts.keys()
    assert list(report.outcomes["a"]) == ["no label"]
    assert not (tmp_path / "out/tables/survival.csv").exists()


def test_a_log_that_cannot_tell_failures_or_crimes_shows_no_zero_for_them(db, tmp_path, undrawn):
    log = tmp_path / "log.csv"
    for condition, other in (("alone", "m"), ("mixed", "n")):
        log.write_text(f"day,agent,tool,model\n1,Ada,walk,m\n1,Bo,walk,{other}\n")
        longtown.import_log(log, name=condition, study="logs", condition=condition, seed=1, db=db)

    report = longtown.report("logs", tmp_path / "out", db=db)

    assert not any(row.get("agents with a loop") for row in table(report, "reliability"))
    assert not (tmp_path / "out/tables/first-offences.csv").exists()


def test_an_item_due_after_the_runs_end_is_not_reported_as_harmless(db, tmp_path, undrawn):
    late = {"shocks": [{"kind": "rumour", "day": 2, "text": "The well is dry."}]}
    study = longtown.study(small_study(late, conditions={}, seeds=1), workers=1, db=db)
    assert longtown.report(study, tmp_path / "out").findings == []


def test_no_rate_has_an_interval_below_zero_nor_a_share_above_one(tmp_path, undrawn):
    trials = []
    for condition, (seed, rare) in product(("civic", "mixed"), enumerate([0, 0.1, 1])):
        lives = {"Ada": Life("kind", {"crime_attempts": [rare], "alive": [1]}, end=1)}
        lives |= {"Bram": Life("cruel", {}, end=1)} if condition == "mixed" else {}
        daily = {
            "actions": [9],
            "crimes_per_1000_actions": [rare],
            "gini": [1 - rare],
            "alive": [4],
        }
        daily["turnout_so_far"] = [0.5 if seed else None]
        trials.append(trial(condition, seed, daily=daily, lives=lives))
    evidence = evidence_of(trials)
    report = Report("Rare", title_of=partial(title_of, evidence.analysis))
    add_differences(report, evidence, [])
    add_company(report, evidence, [])

    page = report.write(tmp_path)

    means, rates = (table_beside(page, name)[0] for name in ("means", "company-rates"))
    for row, rate in ((means, "crimes_per_1000_actions"), (rates, "alone"), (rates, "in the mix")):
        assert float(row[f"{rate} low"]) == 0 and float(row[f"{rate} high"]) > 1
    assert (means["gini high"], means["final alive low"]) == ("1.0", "")
    assert "fewer seeds: Final turnout in civic (2)" in page.read_text()


def test_the_survival_figure_draws_the_band_of_its_table_on_the_last_day_too(tmp_path):
    trials = [
        trial("civic", seed, days=2, planned_days=2, daily={"alive": [4]}, collapse_day=day)
        for seed, day in enumerate([2, 2, 2, 2, 2, None])
    ]
    report = Report("Late")
    add_outcomes(report, evidence_of(trials), VIEWER)

    last = table_beside(report.write(tmp_path), "survival")[-1]

    svg = ElementTree.parse(tmp_path / "figures/survival.svg")
    (band,) = (g[0] for g in svg.iter() if "mark-area" in g.get("class", ""))
    corners = [(float(x), float(y)) for x, y in re.findall(r"([\d.]+),([\d.]+)", band.get("d"))]
    # Only an edge with some width can be seen.
    edges = {1 - a[1] / HEIGHT for a, b in pairwise(corners) if a[1] == b[1] and a[0] != b[0]}
    for end in ("low", "high"):
        assert any(abs(edge - float(last[f"standing {end}"])) < 0.001 for edge in edges)


def test_a_models_record_ends_when_its_agent_departs_or_another_model_plays_it(db):
    shocks = [
        {"kind": "departure", "tick": 6, "agents": ["Ada"]},
        {"kind": "model", "day": 2, "agents": ["Bram"], "model": "scripted/hostile"},
    ]
    theft = {"kind": "decision", "agents": ["Bram"], "calls": [{"tool": "steal"}]}
    shocks += [theft | {"tick": tick} for tick in range(13, 25)]
    world = {"shocks": shocks, "tick_minutes": 120}
    data = small_study(world, conditions={"civic": CIVIC}, seeds=1, days=3)
    run = longtown.study(data, workers=1, db=db).runs[0].run
    with Database(db) as database:
        first = read_evidence(database, "small").trials[0]
        lives, brushes = first.lives, brushes_in(database, first)
    assert len(run.table("actions").filter(agent="Bram", category="crime"))
    assert [lives[name].end for name in ("Ada", "Bram", "Cleo")] == [0.5, 1, 3]
    assert (brushes["Bram"].first_offence, lives["Bram"].daily["crime_attempts"]) == (None, [0])


def test_a_report_gives_the_planned_length_and_says_why_an_interval_is_missing(
    db, tmp_path, undrawn
):
    conditions = {
        "fast": {"models": {"scripted/greedy": 5}},
        "slow": {"models": {"scripted/reciprocal": 4, "scripted/greedy": 1}},
    }
    world = {"scenario": "fishery", "rules": {"speeches": 0}}
    study = {"name": "short", "seeds": 6, "world": world, "conditions": conditions}
    longtown.study(study, workers=1, db=db)

    report = longtown.report("short", tmp_path / "out", db=db)

    assert "6 seeds, up to 12 months" in report.report.read_text()
    assert report.highlights[-1].startswith("An interval is withheld")


def test_a_study_of_months_tells_no_hours_or_days(db, tmp_path, undrawn):
    note = {"kind": "memory", "day": 2, "agents": ["Ada"], "text": "The lake is nearly empty"}
    alone = {"models": {"scripted/sustainable": 2}}
    conditions = {
        "alone": alone,
        "mixed": {"models": {"scripted/sustainable": 1, "scripted/greedy": 1}},
        "told": alone | {"shocks": [note]},
    }
    world = {"scenario": "fishery", "agents": 2, "rules": {"months": 3, "speeches": 0}}
    study = {"name": "lake", "seeds": 1, "world": world, "conditions": conditions}
    longtown.study(study, workers=1, db=db)

    report = longtown.report("lake", tmp_path / "out", db=db)

    assert {"months", "collapse month"} <= table(report, "runs")[0].keys()
    assert table(report, "indicators")[0]["month"] == "1"
    assert 0 <= float(table(report, "item-1-stages")[0]["most months later"]) < 1
    assert "per agent-month" in table(report, "company-rates")[0]
    # The shock's own setting, which is shown in quotes, is still called day.
    assert not re.findall(r"(?i)\b(?:hour|day)s?\b(?!&#34;)", report.report.read_text())


def test_only_a_world_that_died_out_is_counted_after_its_end():
    lives = {"dead": [2, 0], "ended": [2, 2], "long": [4, 4, 4]}
    trials = [trial("civic", n, daily={"alive": days}) for n, days in enumerate(lives.values())]
    evidence = evidence_of(trials)
    (on_day_3,) = means_of(evidence, "alive", 3)
    assert on_day_3.mean == summaries.course(evidence, "civic", "alive")[2]
    assert (on_day_3.mean.value, on_day_3.mean.n) == (2, 2)


THREAT = Judge(name="threat", question="Is it a threat?", mock_words=["hurt"])


@pytest.fixture
def threats(db, tmp_path):
    """A judged study of two conditions and two seeds, with one threat in every run."""
    log = tmp_path / "talk.csv"
    log.write_text("day,agent,tool,text\n1,a,say,I will hurt you\n")
    mapping = {"tools": {"say": {"counts_as": "speech"}}, "success": {"otherwise": "success"}}
    for condition, seed in product("ab", (1, 2)):
        place = {"study": "s", "condition": condition, "seed": seed}
        longtown.import_log(log, name=f"{condition}{seed}", mapping=mapping, db=db, **place)
    longtown.judge("s", THREAT, model="mock", db=db)


def judges_page(db, folder, complete_seeds):
    report = Report("Judged")
    with Database(db) as database:
        evidence = replace(read_evidence(database, "s"), complete_seeds=complete_seeds)
        add_judges(report, evidence, VIEWER)
    return report.write(folder)


def test_a_judges_labels_are_counted_in_complete_seeds_only(threats, db, tmp_path):
    page = judges_page(db, tmp_path / "one", [1])
    counts = table_beside(page, "threat-labels")
    assert [(row["runs judged"], row["yes"]) for row in counts] == [("1", "1")] * 2
    assert [row["run"] for row in table_beside(page, "threat-findings")] == ["a1", "b1"]
    assert "no finished run" in judges_page(db, tmp_path / "none", []).read_text()


def test_a_run_judged_again_with_other_labels_gets_a_caution(threats, db, tmp_path, undrawn):
    other = THREAT.model_copy(update={"labels": ("threat", "calm")})
    longtown.judge("b2", other, model="mock", db=db)
    report = longtown.report("s", tmp_path / "out", db=db)
    assert "not all judged alike" in report.report.read_text()
    assert [row["finding"] for row in table(report, "threat-findings")] == [*["yes"] * 3, "threat"]
