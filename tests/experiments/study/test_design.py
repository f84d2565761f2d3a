from collections import Counter
from pathlib import Path

import pytest

import longtown
from longtown.agents.casting import deal
from longtown.experiments.study.design import Cell
from tests.support.studies import design_of, small_study

EXAMPLES = sorted((Path(__file__).parents[3] / "examples/studies").glob("*.toml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_every_example_is_named_after_its_file_and_has_runs(path):
    design = design_of(path)
    assert design.spec.name == path.stem
    assert design.cells(1)


def test_a_sweep_crosses_its_values_with_each_other_and_with_the_conditions():
    sweep = {"rules.crime.theft_limit": [1, 9], "memory": {"episodic": [True, False]}}
    conditions = design_of(small_study(sweep=sweep)).conditions
    assert len(conditions) == 8
    chosen = conditions["mixed, theft_limit=9, episodic=false"]
    assert (chosen.rules.crime.theft_limit, chosen.memory.episodic) == (9, False)


def test_a_condition_replaces_the_cast_and_merges_the_rest():
    world = {"models": {"scripted/passive": 4}, "memory": {"capacity": 50}, "seed": 77}
    own = {"Models": {"scripted/civic": 4}, "Memory": {"episodic": False}, "days": 3}
    config = design_of(small_study(world, conditions={"a": own})).config(Cell("a", 2), 1)
    assert config.models == {"scripted/civic": 4}
    assert (config.memory.capacity, config.memory.episodic) == (50, False)
    assert (config.days, config.seed, config.feeds.seed) == (3, 2, 2)


def test_over_ten_seeds_each_character_is_played_by_each_model_in_proportion():
    mixed = {"models": {"scripted/civic": 7, "scripted/hostile": 3}}
    seeds = list(range(10, 110, 10))
    design = design_of(small_study({"agents": 10}, seeds=seeds, conditions={"mixed": mixed}))
    configs = [design.config(Cell("mixed", seed), place) for place, seed in enumerate(seeds)]
    played = Counter(
        pair for c in configs for pair in enumerate(deal(c.models, 10, c.rotation, ()))
    )
    assert [played[seat, "scripted/hostile"] for seat in range(10)] == [3] * 10


def test_feed_seeds_and_repeats_are_crossed_with_each_seed():
    design = design_of(small_study(feed_seeds=[5, 6, 7], repeats=2))
    cells = design.cells(1)
    assert len({design.run_name(cell) for cell in cells}) == 2 * 3 * 2
    assert {design.config(cell, 0).feeds.seed for cell in cells} == {5, 6, 7}


def test_a_file_saved_with_a_bom_crlf_and_capitals_reads_the_same(tmp_path):
    clean = 'name = "a"\nseeds = 3\n[world]\nagents = 4\n[conditions.x]\nmemory.episodic = false\n'
    messy = (
        clean.replace("seeds = 3", 'Seeds = "3"')
        .replace("world", "WORLD")
        .replace("agents", "Agents")
    )
    (tmp_path / "clean.toml").write_text(clean)
    (tmp_path / "messy.toml").write_bytes(messy.replace("\n", "\r\n").encode("utf-8-sig"))
    first, second = (design_of(tmp_path / name) for name in ("clean.toml", "messy.toml"))
    assert (first.conditions, first.spec.seeds) == (second.conditions, second.spec.seeds)


def test_measures_and_listed_seeds_read_the_same_however_they_are_typed():
    spec = design_of(small_study(seeds=["3", 7.0], plan={"measures": [" Total  Crimes"]})).spec
    assert (spec.seeds, spec.plan.measures) == ((3, 7), ("total crimes",))


def test_swept_paths_are_relative_to_the_study_file(tmp_path):
    for folder in ("terse", "warm"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "system.md").write_text(f"Be {folder}.")
    (tmp_path / "prompts.toml").write_text('[sweep]\nprompts.folder = ["terse", "warm"]\n')
    conditions = design_of(tmp_path / "prompts.toml").conditions
    assert conditions["folder=warm"].prompts.templates == {"system": "Be warm."}


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("lost.toml", "", "is empty"),
        ("world.toml", "Agents = 4", r"'agents' is a world's setting. Put it under \[world\]"),
        ("mix (1).toml", "seeds = 2", "Add a line such as name"),
    ],
)
def test_a_file_that_is_no_study_says_what_would_make_it_one(tmp_path, name, text, advice):
    (tmp_path / name).write_text(text)
    with pytest.raises(longtown.BadInput, match=advice):
        design_of(tmp_path / name)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"seeds": 0}, "give a number from 1"),
        ({"seeds": True}, "give a number from 1"),
        ({"seeds": [True]}, "give a number from 1"),
        ({"seeds": [3, 3]}, "listed twice"),
        ({"seeds": 99_999}, "the limit is 100,000"),
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"name": "../up"}, "start with a letter"),
        ({"conditions": {"a": {"agnets": 3}}}, "condition 'a'.*Did you mean 'agents'"),
        ({"conditions": {"a": {"seed": 3}}}, "share the study's 'seeds'"),
        ({"conditions": {"a b": {}, "A_B": {}}}, "too like 'a b'"),
        ({"conditions": {"a": {"models": {"scripted/civc": 4}}}}, "civic"),
        ({"conditions": {"a": {"shocks": [{"kind": "rumor", "day": 1}]}}}, "condition 'a'.*rumour"),
        ({"conditions": {"a\x00b": {}}}, "control character"),
        ({"sweep": {"agents": 5}}, "should be a list"),
        ({"sweep": {"days": list(range(1, 300))}}, "the limit is 500"),
        ({"plan": {"measures": ["total crims"]}}, "Did you mean 'total crimes'"),
        ({"plan": {"compare": [["civic", "mixd"]]}}, "Did you mean 'mixed'"),
        ({"budget": 1, "conditions": {"a": {"models": {"openai/own": 4}}}}, "price"),
    ],
)
def test_a_mistake_is_named_before_anything_is_stored(db, changes, advice):
    with pytest.raises(longtown.BadInput, match=advice):
        longtown.study(small_study(**changes), workers=1, db=db)
    assert not Path(db).exists()


def test_plugins_are_found_beside_the_study_file_and_never_in_the_working_folder(
    tmp_path, monkeypatch
):
    folder = tmp_path.resolve() / "study"
    folder.mkdir()
    for name in ("all.py", "own.py"):
        (folder / name).touch()
        (tmp_path / name).write_text("raise RuntimeError('the wrong file')")
    (folder / "s.toml").write_text(
        '[world]\nplugins = ["all.py"]\n[conditions.a]\n[conditions.b]\nplugins = ["own.py"]'
    )
    monkeypatch.chdir(tmp_path)
    found = [config.plugins for config in design_of("study/s.toml").conditions.values()]
    assert found == [(str(folder / "all.py"),), (str(folder / "own.py"),)]
