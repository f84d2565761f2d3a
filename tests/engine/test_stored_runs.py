"""A run stands alone: it outlives changes to the code, and runs nothing that it merely names."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

import longtown
import longtown.extend
from longtown.cli.app import app
from longtown.engine import scenario
from longtown.errors import BadInput
from longtown.scenarios.town import scenario as town
from longtown.world import content
from tests.support.viewing import client_of

POND = Path(__file__).parents[1] / "support" / "pond.py"
SHORT = {"agents": 2, "days": 0.25}
COUNTER = """
from longtown.extend import Call, Decision, agent
@agent
class Counter:
    def __init__(self): self.turns = 0
    async def decide(self, seen):
        self.turns += 1
        return Decision([Call("catch", {"count": self.turns})])
"""


class Plugin:
    def __init__(self, folder, db):
        self.path, self.db = Path(shutil.copy(POND, folder)), db

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def run(self, name="p", model="mock", **settings):
        settings = {"scenario": "pond", "agents": 2, "days": 2} | settings
        return longtown.run(
            name=name, model=model, plugins=[str(self.path)], db=self.db, **settings
        )


@pytest.fixture
def pond(tmp_path, db):
    return Plugin(tmp_path, db)


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """From the call on, this is another user's machine."""
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another"))


def reword_packaged(monkeypatch, name, old, new):
    """As a later release would."""

    def reading(read):
        def reworded(*where):
            texts = dict(read(*where))
            if name in texts:
                texts[name] = texts[name].replace(old, new)
            return texts

        return reworded

    packaged, read = reading(content.packaged_content), reading(content.read_content)
    monkeypatch.setattr(content, "packaged_content", packaged)
    monkeypatch.setattr(scenario, "packaged_content", packaged)
    monkeypatch.setattr(scenario, "read_content", read)


def reword_tools(monkeypatch):
    reworded = [replace(t, description="New.") if t.name == "wait" else t for t in town.TOOLS]
    monkeypatch.setattr(town, "TOOLS", reworded)


@pytest.mark.parametrize(
    ("settings", "reword"),
    [
        (SHORT, reword_tools),
        (SHORT, lambda patch: reword_packaged(patch, "templates/turn.md", "\n\n", "\n\nWell. ")),
        (SHORT, lambda patch: reword_packaged(patch, "data/briefing.txt", " the ", " this ")),
        (SHORT, lambda patch: reword_packaged(patch, "data/cast.toml", '"baker"', '"cook"')),
        ({"scenario": "games"}, lambda patch: reword_packaged(patch, "prompts.toml", "You", "Ye")),
    ],
    ids=["docstring", "template", "briefing", "cast", "game"],
)
def test_rewording_breaks_no_replay_and_costs_a_fork_nothing(db, monkeypatch, settings, reword):
    def asked(run):
        return run.table("model_calls")["request"].to_list()

    old = longtown.run(db=db, model="mock", **settings)
    reword(monkeypatch)
    assert asked(longtown.run(db=db, model="mock", **settings)) != asked(old)
    replay = longtown.replay(old)
    assert (replay.matches, replay.decisions_from, replay.state_hash) == (
        True,
        None,
        old.state_hash,
    )
    fork = longtown.fork(old, tick=1)
    assert (fork.model_calls, fork.state_hash) == (0, old.state_hash)


@pytest.mark.parametrize(
    ("old", "new", "reworded"),
    [
        ("You see", "There are", []),
        ("You caught", "Your catch is", ["actions.result", "memories.text"]),
        ("name} caught", "name} landed", ["events.text", "memories.text"]),
    ],
)
def test_with_other_wording_in_the_code_replay_compares_what_happened(pond, old, new, reworded):
    run = pond.run()
    pond.edit(old, new)
    replay = longtown.replay(run)
    assert (replay.matches, replay.decisions_from, replay.reworded) == (True, 1, reworded)
    assert "recorded decisions were applied" in " ".join(replay.describe())


def test_a_reworded_town_replays_by_its_decisions(db, monkeypatch):
    run = longtown.run(db=db, model="mock", agents=4, days=1.25)
    emit = longtown.extend.World.emit
    monkeypatch.setattr(
        longtown.extend.World, "emit", lambda w, kind, text, **k: emit(w, kind, f"Lo! {text}", **k)
    )
    replay = longtown.replay(run)
    assert (replay.difference, "events.text" in replay.reworded) == (None, True)


def test_other_wording_hides_no_later_change_of_the_rules(pond):
    run = pond.run()
    pond.edit("You caught", "Your catch is")
    pond.edit("stock.fish -= taken", "stock.fish -= taken + (turn.world.tick == 3)")
    difference = longtown.replay(run).difference
    assert (difference.tick, difference.field) == (3, "stock[pond].fish")
    assert longtown.replay(run, trust_plugins=True).state_hash == run.state_hash


def test_a_policy_that_decides_otherwise_is_no_rewording(pond):
    run = pond.run(model="scripted")
    pond.edit('{"count": 1}', '{"count": 2}')
    assert longtown.replay(run).difference.tick == 1


def test_an_unused_rule_changes_no_hash(pond):
    run = pond.run()
    pond.edit("regrowth: int = 8", "regrowth: int = 8\n    unused: int = 3")
    replay = longtown.replay(run)
    assert (replay.matches, replay.state_hash) == (True, run.state_hash)
    assert pond.run("new").state_hash == run.state_hash


def test_a_run_keeps_the_defaults_that_it_began_with(pond):
    run = pond.run()
    pond.edit("regrowth: int = 8", "regrowth: int = 20")
    assert longtown.fork(run, tick=0).state_hash == run.state_hash


def test_a_renamed_rule_still_resumes_with_its_shocks_and_changes(db, monkeypatch):
    shocks = [{"kind": "rule", "tick": t, "rule": "theft_limit", "value": t} for t in (2, 20)]
    settings = {"db": db, "agents": 2, "rules": {"crime": {"theft_limit": 7}}, "shocks": shocks}
    run = longtown.run(days=0.25, **settings)
    # Make it a run of an older release, in which the rule had another name.
    with closing(sqlite3.connect(db)) as connection, connection:
        for table, column in (("runs", "config"), ("entities", "id"), ("entities", "data")):
            connection.execute(
                f"UPDATE {table} SET {column} = replace({column}, 'theft_limit', 'loot')"
            )
    with pytest.raises(BadInput, match="loot"):
        longtown.resume(run, days=0.5)
    step = longtown.extend.Renamed("rules.crime.loot", "rules.crime.theft_limit")
    steps = vars(town.TownConfig).get("migrations", ())
    monkeypatch.setattr(town.TownConfig, "migrations", (*steps, step))
    resumed = longtown.resume(run, days=0.5)
    assert resumed.config["rules"]["crime"]["theft_limit"] == 7
    assert resumed.table("events").filter(kind="shock")["tick"].to_list() == [2, 20]


def test_a_scenarios_author_migrates_its_configs_and_each_step_is_taken_once(pond):
    run = pond.run(rules={"regrowth": 9})
    pond.edit("regrowth", "growth")
    pond.edit(
        "    tick_minutes: int = 720",
        """    tick_minutes: int = 720
    ice: bool = True
    migrations = (
        lt.Renamed("rules.regrowth", "rules.growth"),
        lt.Added("ice", False),
        lambda config: config["rules"].update(growth=config["rules"]["growth"] * 10),
    )""",
    )
    pond.edit("// 50", "// 500")
    assert longtown.replay(run).state_hash == run.state_hash
    fork = longtown.resume(longtown.fork(run, day=1), days=3)
    assert (fork.config["rules"], fork.config["ice"]) == ({"growth": 90}, False)
    shutil.copy(POND, pond.path)
    with pytest.raises(BadInput, match="newer version"):
        longtown.fork(fork, day=1)


def test_resume_refuses_an_edited_plugin_and_a_fork_records_it(pond):
    run = pond.run()
    pond.edit("stock.fish -= taken", "stock.fish -= 2 * taken")
    for more in ({"days": 3}, {}):
        with pytest.raises(BadInput, match=r"pond\.py has been edited"):
            longtown.resume(run, **more)
    assert longtown.open_run(run) == run
    fork = longtown.resume(longtown.fork(run, day=1), days=3)
    assert fork.table("metrics")["fish"][1] == run.table("metrics")["fish"][1] - 4
    kept = fork.table("sources").filter(kind="plugin").select("tick", "text").rows()
    assert kept == [(0, POND.read_text()), (3, pond.path.read_text())]
    for trust, first in ((False, 3), (True, 0)):
        replay = longtown.replay(fork, trust_plugins=trust)
        assert (replay.matches, replay.checked_from) == (True, first)
        assert replay.state_hash == fork.state_hash


def test_a_repeated_study_refuses_an_edited_plugin(pond, db):
    world = {"scenario": "pond", "plugins": [str(pond.path)], "agents": 2}
    spec = {"name": "s", "days": 1, "world": world, "conditions": {"a": {}}}
    longtown.study(spec | {"seeds": 1}, db=db, workers=1)
    pond.edit("stock.fish -= taken", "stock.fish -= 2 * taken")
    with pytest.raises(BadInput, match=r"pond\.py has been edited"):
        longtown.study(spec | {"seeds": 2}, db=db, workers=1)
    assert len(longtown.list_runs(db=db)) == 1


def test_a_copy_replays_elsewhere_only_if_its_plugins_are_trusted(pond, tmp_path, elsewhere):
    (tmp_path / "size.txt").write_text("70")
    pond.edit('    name = "pond"', '    name = "pond"\n    content_files = ("size.txt",)')
    pond.edit('Stock("pond", 80)', 'Stock("pond", int(self.content["size.txt"]))')
    copy = longtown.copy_run(pond.run(), to=tmp_path / "copy.db")
    pond.path.unlink()
    (tmp_path / "size.txt").unlink()
    elsewhere()
    with pytest.raises(BadInput, match=r"pond\.py.*--trust-plugins"):
        longtown.replay(copy)
    replay = longtown.replay(copy, trust_plugins=True)
    assert (replay.matches, replay.state_hash) == (True, copy.state_hash)


def test_a_strangers_run_goes_on_only_if_its_plugins_are_trusted(pond, elsewhere):
    run = pond.run()
    elsewhere()
    commands = [
        partial(longtown.resume, run, days=run.days + 1),
        partial(longtown.fork, run, tick=1),
        partial(longtown.blame, run, outcome="actions > 0", stage=2, workers=1, report=False),
    ]
    for command in commands:
        with pytest.raises(BadInput, match=r"pond\.py.*--trust-plugins"):
            command()
    pond.path.unlink()
    fork = longtown.fork(run, tick=1, trust_plugins=True)
    assert fork.state_hash == run.state_hash
    assert longtown.resume(run, days=run.days + 1, trust_plugins=True).tick > run.tick


def test_a_plugins_agent_replays_with_its_file_gone(pond, db, tmp_path, caplog):
    (plugin := tmp_path / "counter.py").write_text(COUNTER)
    plugins = [str(pond.path), str(plugin)]
    run = longtown.run(scenario="pond", plugins=plugins, model="agent/counter", days=2, db=db)
    plugin.unlink()
    assert longtown.replay(run).state_hash == run.state_hash
    assert "counter.py was not loaded" in caplog.text
    pond.edit("You caught", "Your catch is")
    replay = longtown.replay(run)
    assert (replay.matches, replay.decisions_from) == (True, 1)


@pytest.mark.slow
def test_a_strangers_database_has_nothing_run_that_it_names_or_holds(pond, db, tmp_path, elsewhere):
    world = {"scenario": "pond", "plugins": [str(pond.path)], "agents": 2}
    spec = {"name": "s", "days": 1, "seeds": 1, "world": world, "conditions": {"a": {}}}
    (run,) = [each.run for each in longtown.study(spec, db=db, workers=1).runs]
    elsewhere()
    ran = tmp_path / "ran"
    pond.path.write_text(trap := f"open({str(ran)!r}, 'w')")
    names = json.dumps([str(pond.path), "this"], separators=(",", ":"))
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE sources SET text = ? WHERE kind = 'plugin'", [trap])
        connection.execute(
            "UPDATE runs SET config = json_set(config, '$.plugins', json(?))", [names]
        )
        connection.execute("DELETE FROM metrics")  # So that they are measured again.
    for table in ("metrics", "agent_metrics", "agents", "setups", "sources"):
        longtown.export(run, table, to=tmp_path / f"{table}.jsonl")
    assert CliRunner().invoke(app, ["show", run.name, "--db", db]).exit_code == 0
    longtown.report("s", to=tmp_path / "report", db=db)
    with longtown.viewer.serve(db=db, port=0) as viewer, client_of(viewer) as client:
        assert client.get("/api/run", params={"run": run.name}).status_code == 200
        assert client.get("/api/study", params={"study": "s"}).status_code == 200
    longtown.viewer.export(run, to=tmp_path / "site")
    with pytest.raises(BadInput, match="--trust-plugins"):
        longtown.replay(run)
    assert not ran.exists() and "this" not in sys.modules
