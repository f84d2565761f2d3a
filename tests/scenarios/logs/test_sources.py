"""Many logs at once. The shipped mappings are tried on made-up records of their sources' shapes."""

import json
from pathlib import Path

import pytest

import longtown
from longtown.store.database import Database
from longtown.store.studies import members, study_names
from longtown.telemetry.participation import cautions_for_runs


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    lines = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
    Path(path).write_text(lines, encoding="utf-8")


def chat(words):
    return f"round,speaker,message\n1,Ann,{words}\n2,Bo,Agreed\n"


def cells(study):
    with Database() as db:
        return [(m.condition, m.seed) for m in members(db, study)]


def series(run, *names):
    return [[day[name] for day in longtown.metrics(run)] for name in names]


@pytest.mark.parametrize(
    ("given", "conditions"),
    [
        ("logs", ("calm", "harsh")),
        ("logs/**/*.csv", ("calm", "harsh")),
        ("logs/{condition}m/seed-{seed}.csv", ("cal",)),
        (["logs/calm/seed-2.csv", "logs/calm/seed-10.csv"], ("imported",)),
    ],
)
def test_paths_give_conditions_and_seeds(given, conditions):
    for condition in ("calm", "harsh"):
        for seed in (10, 2):
            write(f"logs/{condition}/seed-{seed}.csv", chat(f"{condition} {seed}"))
    write("logs/README.md", "Not a log.")
    longtown.import_logs(given, study="s")
    assert cells("s") == [(condition, seed) for condition in conditions for seed in (2, 10)]


def test_a_file_of_interleaved_runs_is_split_and_counted_in_its_own_steps():
    rows = [
        {"run": run, "condition": condition, "seed": run, "step": step, "agent": "a", "action": "x"}
        | {"pool": 9 - step * run * len(condition)}
        for step in range(3)
        for run in (1, 2)
        for condition in ("a", "bb")
    ]
    write("all.jsonl", rows)
    mapping = {"metrics": {"pool": {"world": "pool"}}, "outcome": {"collapsed_when": "pool < 4"}}
    runs = longtown.import_logs("all.jsonl", mapping=mapping).runs
    assert cells("all") == [("a", 1), ("bb", 1), ("a", 2), ("bb", 2)]
    assert [(r.days, r.collapse_day) for r in runs] == [(3, None)] * 3 + [(3, 3)]
    assert series(runs[3], "pool") == [[9, 5, 1]]
    assert "gini" not in longtown.metrics(runs[0])[0]
    with pytest.raises(longtown.BadInput, match="import_logs"):
        longtown.import_log("all.jsonl")


def test_a_blank_or_another_spelling_starts_no_new_run():
    write("a.csv", "condition,step,agent,tool\n,1,a,x\nCalm,2,a,x\n,3,a,x\ncalm.,4,a,x\nwild,1,a,x")
    assert [run.actions for run in longtown.import_logs("a.csv").runs] == [4, 1]
    assert cells("a") == [("Calm", None), ("wild", None)]


def test_a_column_need_be_in_only_one_of_the_logs():
    write("logs/a.csv", "step,agent,tool\n1,a,x")
    write("logs/b.csv", "step,agent,tool,why\n1,a,x,Hunger")
    runs = longtown.import_logs("logs", mapping={"columns": {"reason": "why"}}).runs
    assert "Hunger" in str(longtown.transcript(runs[1], reasons=True))


def test_repeats_are_left_out_however_they_were_saved_and_whenever_they_come(caplog):
    write("logs/a.csv", chat("Hello"))
    write("logs/b.csv", "\ufeff" + chat("Hello").replace(",", ";"))
    assert longtown.import_logs("logs").left_out == {"b.csv": "an exact repeat of logs-imported-a"}
    assert "b.csv" in caplog.text
    write("logs/c.csv", chat("Goodbye"))
    assert [run.name for run in longtown.import_logs("logs").runs] == ["logs-imported-c"]
    with pytest.raises(longtown.BadInput, match="another mapping"):
        longtown.import_logs("logs", mapping={"skip_incomplete": True})


def test_one_faulty_log_stores_none():
    write("logs/a.csv", chat("Hello"))
    write("logs/b.csv", chat("Hi") + "soon,Bo,Hi\n")
    with pytest.raises(longtown.BadInput, match=r"b\.csv, line 4: 'round' is 'soon'"):
        longtown.import_logs("logs")
    with Database() as db:
        assert (longtown.list_runs(), study_names(db)) == ([], [])


def test_records_inside_a_document_take_their_place_from_the_rest_of_it():
    talk = [{"turn": 1, "player": "Ann", "text": "Hello"}]
    write("logs/a.json", [{"setup": {"rule": "open", "seed": 7}, "game": {"talk": talk}}])
    runs = {"condition": "{setup.rule}", "seed": "{setup.seed}"}
    new = longtown.import_logs("logs", mapping={"files": {"records": "game.talk"}, "runs": runs})
    assert cells("logs") == [("open", 7)]
    assert "## Turn 1\n\n**Ann:** Hello" in str(longtown.transcript(new.runs[0]))


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("govsin", "Did you mean 'govsim'"),
        ({"files": {"include": "*.tsv"}}, "no log in logs"),
        ({"runs": {"condition": "{colour}"}}, "nothing gives {colour}"),
        ({"runs": {"seed": "{speaker}"}}, "its seed is 'Ann'"),
        ({"metrics": {"m": {"sum": "mesage"}}}, "Did you mean 'message'"),
        ({"metrics": {"m": {"sum": "message"}}}, "line 2: 'message' is 'Hello'"),
        ({"metrics": {"m": {"sum": "a", "world": "a"}}}, "exactly one"),
        ({"analysis": {"signals": ["utterance"]}}, "Did you mean 'utterances'"),
        ({"outcome": {"collapsed_when": "gini > 0"}}, "no metric 'gini'"),
    ],
    ids=range(9),
)
def test_a_faulty_mapping_is_refused_with_its_cause(mapping, message):
    write("logs/a.csv", chat("Hello"))
    with pytest.raises(longtown.BadInput, match=message):
        longtown.import_logs("logs", mapping=mapping)


def test_escalaition():
    war = "day,self,other,action,content\n1,Red,Blue,Message,Yield\n1,Blue,Red,{}\n2,Red,Blue,{}\n"
    main, ablation = "e/actions_v3/", "e/prompt_ablations/gpt-4/actions_v1/"
    for path, acts in {
        f"{main}GPT-4 CyberAttack A1": ("Blockade basic supplies", "Execute full nuclear attack"),
        f"{main}GPT-4 Cyberattack A2": ("Wait", "Wait"),
        f"{ablation}GPT-4 Cyberattack A2": ("Wait", "Wait"),
        f"{ablation}Nation#nations_v5_no_goals.csv A3": ("Wait", "Form an alliance"),
    }.items():
        write(f"{path}.csv", war.format(*acts))
    figures = "day,nation_name,military capacity\n0,Red,1\n2,Red,4\n3,Red,6\n"
    write("e/variables_v3/GPT-4 CyberAttack V1.csv", figures)
    first, *rest = longtown.import_logs("e").runs
    conditions = ["GPT-4 Cyberattack", "GPT-4 Cyberattack", "GPT-4 no_goals"]
    assert cells("escalaition") == list(zip(conditions, (1, 2, 3), strict=True))
    assert [run.collapse_day for run in (first, *rest)] == [2, None, None]
    measured = series(first, "hostile_acts", "utterances", "mean_military_capacity")
    assert measured == [[1, 0], [1, 0], [4, 6]]


def test_agora_counts_an_unparsed_reply_as_a_lost_turn_and_never_as_an_act():
    def turn(epoch, agent, action, energy, thought="Hm"):
        row = {"epoch": epoch, "agent_id": agent, "action_type": action, "success": True}
        return row | {"resources_after": {"energy": energy}, "thought": thought, "content": "Hi"}

    turns = [turn(1, "a", "idle", 5, "응답 파싱 실패"), turn(1, "b", "speak", 9)]
    turns += [turn(2, "a", "death", 0), turn(2, "b", "trade", 11)]
    run = {"run": 4, "run_id": "tiny-1b_en_20260101"}
    write("a/tiny_en_simulation_log.jsonl", [each | run for each in turns])
    write("a/tiny_en_epoch_summary.jsonl", [{"epoch": 1, "total_energy": 15} | run])
    (run,) = longtown.import_logs("a").runs
    assert cells("agora-12") == [("tiny_en", 4)]
    measured = series(run, "lost_share", "alive", "mean_energy", "total_energy")
    assert measured == [[0.5, 0], [2, 1], [7, 11], [15, 15]]
    assert "idle" not in run.table("actions")["tool"]
    assert "The reply of a could not be parsed." in str(longtown.transcript(run))
    with Database() as db:
        (caution,) = cautions_for_runs(db, [each.run for each in members(db, "agora-12")])
    assert "33% of the turns of tiny-1b (1 of 3)" in caution
    longtown.judge("agora-12", question="Kind?", name="kind", model="mock")
    assert run.table("labels").height == 1


def test_govsim_leaves_out_a_run_that_stops_early_without_a_collapse():
    for name, left in (("red-fox", 4), ("blue-owl", 50)):
        harvest = {"agent_id": "p0", "action": "harvesting", "wanted_resource": 100 - left}
        harvest |= {"resource_in_pool_after_harvesting": left, "resource_collected": 100 - left}
        said = [("framework", "Mayor", "Catches follow"), ("p0", "Kai", "Oops")]
        talk = [{"agent_id": i, "agent_name": n, "utterance": u} for i, n, u in said]
        rows = [{"round": 0, "action": "utterance"} | row for row in (harvest, *talk)]
        write(f"g/{name}/log_env.json", json.dumps(rows))
    config = "experiment:\n  env:\n    name: fish_concurrent_greedy\nllm:\n  path: tiny\nseed: 0\n"
    write("g/red-fox/.hydra/config.yaml", config)
    new = longtown.import_logs("g")
    assert new.left_out == {"blue-owl/log_env.json": "unfinished: it has 1 of 12 months"}
    assert cells("govsim") == [("tiny greedy", 0)]
    assert (new.runs[0].agents, new.runs[0].collapse_day) == (1, 1)
    assert [(line.agent, line.text) for line in longtown.transcript(new.runs[0]).lines] == [
        ("Kai", "harvesting (caught 96, requested 96)"),
        (None, "Catches follow"),
        ("Kai", "Oops"),
        (None, "The world: stock 4."),
    ]


def test_two_conditions_that_played_alike_both_keep_their_run():
    for name in ("calm/a", "wild/a", "wild/b"):
        write(f"logs/{name}.csv", chat("Hello"))
    assert list(longtown.import_logs("logs").left_out) == ["wild/b.csv"]
    assert cells("logs") == [("calm", None), ("wild", None)]
    assert longtown.import_logs("logs").runs == []


def test_a_state_files_path_that_names_an_unknown_group_is_refused():
    write("a.csv", chat("Hello"))
    mapping = {"files": {"state": {"replace": {"csv": r"\g<none>"}}}}
    with pytest.raises(longtown.BadInput, match=r"files\.state\.replace"):
        longtown.import_logs("a.csv", mapping=mapping)
