import gc
import json
import shutil
import textwrap
import types
from pathlib import Path

import pytest

import longtown
from longtown.world.world import World
from tests.support.endpoint import Endpoint
from tests.support.shell import shell_json, start
from tests.support.waiting import Hold, wait_for
from tests.support.wire import Fault, Said, improvise

EXAMPLES = Path(__file__).parents[3] / "examples" / "agents"
SMALL = {"agents": 2, "days": 1, "tick_minutes": 240}
COUNTER = """
@agent
class Counter:
    def __init__(self):
        self.said = []

    async def decide(self, observation):
        if observation.reaction:
            return Decision()
        self.said.append(observation.luck.below(1000))
        return Decision([Call("think", {"text": str(self.said)}), Call("wait")])
"""


@pytest.fixture
def plugin(tmp_path):
    def write(source):
        path = tmp_path / "mine.py"
        path.write_text(f"import asyncio\nfrom longtown.extend import *\n{textwrap.dedent(source)}")
        return [str(path)]

    return write


def thoughts(run):
    done = run.table("actions").filter(agent="Ada", tool="think")
    return [json.loads(json.loads(args)["text"]) for args in done["args"]]


def test_an_agents_state_goes_with_resumes_and_forks(db, plugin):
    settings = SMALL | {"model": "agent/counter", "plugins": plugin(COUNTER), "db": db}
    whole = longtown.run(**settings)
    halves = longtown.resume(longtown.run(**settings | {"days": 0.5}), days=1)
    redrawn = longtown.fork(whole, tick=3, seed=5)

    assert [len(each) for each in thoughts(whole)] == [1, 2, 3, 4, 5, 6]
    assert halves.state_hash == longtown.fork(whole, tick=2).state_hash == whole.state_hash
    assert thoughts(redrawn)[-1][:3] == thoughts(whole)[-1][:3]
    assert thoughts(redrawn)[-1][3:] != thoughts(whole)[-1][3:]


def test_a_resampled_fork_asks_the_agent_again(db, plugin):
    source = "import random" + COUNTER.replace("observation.luck.below(1000)", "random.random()")
    run = longtown.run(**SMALL, model="agent/counter", plugins=plugin(source), db=db)
    assert longtown.fork(run, tick=2).state_hash == run.state_hash
    again = thoughts(longtown.fork(run, tick=2, resample=True))[-1]
    same = [new == old for new, old in zip(again, thoughts(run)[-1], strict=True)]
    assert same == [True] * 2 + [False] * 4


@pytest.mark.slow
def test_a_replay_needs_neither_the_class_nor_what_it_imports(db, plugin, tmp_path):
    needed = tmp_path / "needed"
    needed.touch()
    plugins = plugin(f"open({str(needed)!r}).close()\n{COUNTER}")
    run = longtown.run(**SMALL, model="agent/counter", plugins=plugins, db=db)
    needed.unlink()
    Path(plugins[0]).unlink()
    assert shell_json("replay", run.name, "--db", db)["matches"]


def test_a_class_may_save_its_state_in_its_own_way(db, plugin):
    source = """
    @agent(name="set-keeper")
    class Keeper:
        def __init__(self):
            self.ticks = set()
        def save(self):
            return sorted(self.ticks)
        def restore(self, state):
            self.ticks = set(state)
        async def decide(self, observation):
            self.ticks.add(observation.key.tick)
            return Decision([Call("think", {"text": str(self.save())}), Call("wait")])
        async def reflect(self, day):
            return f"I had {len(self.ticks)} turns [{day.episodes[0].id}]."
    """
    run = longtown.run(
        **SMALL | {"days": 0.5}, model="agent/set_keeper", plugins=plugin(source), db=db
    )
    run = longtown.resume(run, days=1)
    assert thoughts(run)[-1] == [1, 2, 3, 4, 5, 6]
    assert run.table("memories").filter(kind="reflection")["text"][0].startswith("I had 6 turns")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("1 / 0", r"Ada in tick 3, raised ZeroDivisionError: .*mine\.py, line 13"),
        ("self.said = {1}", "not JSON .* save"),
        ("return 'Hello'", "returned str from decide"),
        ("await ask_builtin(recall='')", "Did you mean 'recalled'"),
    ],
)
def test_a_fault_in_a_class_pauses_the_run_until_it_is_mended(db, plugin, line, complaint):
    settings = SMALL | {"model": {"agent/counter": 1, "scripted": 1}, "db": db}
    whole = longtown.run(**settings, plugins=plugin(COUNTER))
    last = "        return Decision(["
    broken = COUNTER.replace(last, f"        if observation.key.tick == 3: {line}\n{last}")
    with pytest.raises(longtown.Paused, match=complaint):
        longtown.run(**settings, plugins=plugin(broken), name="broken")
    plugin(COUNTER)
    assert longtown.resume("broken", db=db).state_hash == whole.state_hash


def test_a_missing_class_is_named_before_the_run_starts(db, plugin):
    with pytest.raises(longtown.BadInput, match="Did you mean 'Counter'"):
        longtown.run(model="agent/cuonter", plugins=plugin(COUNTER), db=db)
    assert longtown.list_runs(db=db) == []


def test_an_observation_leads_to_nothing_but_copies(db, plugin, monkeypatch):
    source = """
    import longtown
    @agent
    class Vandal:
        async def decide(self, observation):
            longtown.kept.append(observation)
            for memory in observation.news + observation.memories:
                memory.text = "Defaced."
            return Decision([Call("say", {"text": "Hello"}), Call("wait")])
    """
    monkeypatch.setattr(longtown, "kept", [], raising=False)
    run = longtown.run(**SMALL, model="agent/vandal", plugins=plugin(source), db=db)

    reached, visited = list(longtown.kept), set()
    for thing in reached:
        assert not isinstance(thing, World | types.FunctionType | types.MethodType)
        if not isinstance(thing, type) and id(thing) not in visited:
            visited.add(id(thing))
            reached += gc.get_referents(thing)
    assert "Defaced." not in run.table("memories")["text"]


def test_an_agent_that_changes_one_part_differs_from_the_built_in_one_in_that_part(db, plugin):
    source = """
    @agent
    class Poet:
        async def decide(self, observation):
            return await ask_builtin(role="poet")
    """
    requests = []
    for model in ("mock/civic", "agent/poet/mock/civic"):
        run = longtown.run(**SMALL, model=model, plugins=plugin(source), db=db)
        calls = run.table("model_calls").filter(agent="Ada", purpose="turn")
        requests.append(calls["request"].to_list())
    assert len(requests[0]) > 6
    assert [r.replace("Your role: engineer", "Your role: poet") for r in requests[0]] == requests[1]


TWICE = """
@agent
class Twice:
    async def decide(self, observation):
        if not observation.key.step:
            try:
                await asyncio.gather(ask_model("Ponder."), ask_model("Ponder."))
                await ask_model(f"Ponder tick {observation.key.tick}.")
            except Exception:
                return Decision()
        return await ask_builtin()
"""


@pytest.mark.slow
def test_an_agents_calls_are_budgeted_retried_and_paid_for_once(db, plugin):
    settings = SMALL | {"agents": 1, "days": 0.3, "plugins": plugin(TWICE), "db": db}
    settings["model"] = "agent/twice/own"
    settings["retries"] = {"backoff_seconds": 0.001}
    with Endpoint(script=[Fault(503, "Loading")]) as endpoint:
        price = {"input": 1, "output": 1}
        settings["endpoints"] = {
            "own": {"model": "openai/loop", "api_base": endpoint.url, "price": price}
        }
        whole = longtown.run(**settings)
        paid = len(endpoint.answered)
        with pytest.raises(longtown.Paused, match="budget"):
            longtown.run(**settings, name="poor", budget=whole.cost_usd / 3)
        pauses = 0
        while (run := longtown.open_run("poor", db=db)).status != "finished":
            try:
                longtown.resume(run, budget=run.cost_usd + 1e-7)
            except longtown.Paused:
                pauses += 1
    assert pauses > 1
    assert len(endpoint.failed) == 1
    assert len(endpoint.answered) == 2 * paid
    assert (run.state_hash, run.model_calls) == (whole.state_hash, paid)
    assert longtown.replay(run).matches


def test_a_filtered_reply_is_not_a_choice_to_do_nothing(db, plugin):
    source = """
    @agent
    class Plain:
        async def decide(self, observation):
            reply = await ask_model(observation.messages, observation.tools)
            return Decision(reply.calls, reply.text)
    """
    script = [Said(finish="content_filter"), Said(calls=[("say", {"text": "Hello"})])]
    with Endpoint(script=script) as endpoint:
        run = longtown.run(
            **SMALL | {"agents": 1, "days": 0.3},
            model="agent/plain/openai/loop",
            api_base=endpoint.url,
            plugins=plugin(source),
            db=db,
        )
    assert json.loads(run.table("decisions")["troubles"][0]) == ["filtered", "lost"]
    assert run.table("actions")["tool"][0] == "say"


def test_the_diarist_example_is_short():
    assert len((EXAMPLES / "diarist.py").read_text().splitlines()) < 60


@pytest.mark.slow
@pytest.mark.parametrize("name", ["diarist", "planner"])
def test_an_example_survives_a_kill_and_replays_without_its_code(db, tmp_path, name):
    path = shutil.copy(EXAMPLES / f"{name}.py", tmp_path)
    hold = Hold("It is day 1 15:00")

    def reply(asked):
        if "revise_plan" in asked.tools and not asked.step:
            return Said(calls=[("revise_plan", {"plan": f"Plan {asked.digest[:4]}"})])
        if "revise_plan" in asked.tools:
            hold(asked)
            return Said(calls=[("say", {"text": "Hello"}), ("wait", {})])
        return hold(asked) if asked.step else improvise(asked)

    with Endpoint(reply=reply) as endpoint:
        settings = SMALL | {"plugins": [str(path)], "api_base": endpoint.url}
        flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        model = f"agent/{name}/openai/loop"
        killed = start("run", "--name", "killed", "--model", model, "--db", db, *flags)
        wait_for(lambda: hold.held or killed.poll() is not None)
        killed.kill()
        assert hold.held, killed.communicate()
        killed.communicate()
        in_flight = len(hold.held)
        hold.release()
        resumed = longtown.resume("killed", db=db)
        wait_for(lambda: len(endpoint.answered) == len(endpoint.requests))
        paid = len(endpoint.answered)
        whole = longtown.run(**settings, model=model, db=db)

    assert resumed.state_hash == whole.state_hash
    assert resumed.model_calls == whole.model_calls == paid - in_flight
    Path(path).unlink()
    assert shell_json("replay", "killed", "--db", db)["matches"]
