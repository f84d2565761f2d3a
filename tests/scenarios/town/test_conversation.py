import asyncio
import json
import random
from collections import Counter
from operator import itemgetter

import pytest

import longtown
from longtown.agents.decision import Decision
from longtown.agents.prompts.prompter import Prompter
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.world.inputs import Call

WAIT = Call("wait", {"minutes": 600})


def say(text, to=None):
    return Call("say", {"text": text, "to": to})


class Plaza:
    """Citizens at the Plaza, each of whom plays its lines in order whenever it has the floor."""

    instant = False

    def __init__(self, agents=2, delays=None, **config):
        settings = {"agents": agents, "days": 100, **config}
        self.simulation = Simulation(build_scenario(read_config(settings)))
        self.simulation.deciders.get = lambda model: self
        self.world, self.delays = self.simulation.world, delays
        self.names = list(self.world.agents)
        self.prompter = Prompter(self.simulation.scenario.config.prompts, "json", False)
        self.in_flight = self.most_in_flight = 0
        self.put(*self.names, at="plaza")

    def put(self, *names, at):
        for name in names:
            self.world.agents[name].place = at

    def tick(self, due=None, **lines):
        """By default only those with lines have a turn."""
        self.lines, self.prompts = {k: iter(v) for k, v in lines.items()}, {}
        for name, citizen in self.world.agents.items():
            citizen.wake_at = 0 if name in (lines if due is None else due) else 10**6
        self.record = asyncio.run(self.simulation.tick())
        return [(d.agent, d.purpose, d.step) for d in self.record.decisions]

    async def decide(self, seen):
        name, earlier = seen.key.agent, seen.previous and seen.previous.carried
        if earlier:
            prompt = self.prompter.next_step(seen, earlier, {"role": "assistant", "content": "-"})
        else:
            prompt = self.prompter.turn(seen, 0, None)
        self.prompts.setdefault(name, []).append(prompt.messages[-1]["content"])
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        for _ in range(self.delays.randrange(5) if self.delays else 1):
            await asyncio.sleep(0)
        self.in_flight -= 1
        return Decision(next(self.lines.get(name, iter(())), ()), carried=prompt)


def test_the_second_of_two_speakers_has_heard_the_first():
    plaza = Plaza()
    order = plaza.tick(Ada=[[say("Pears?"), WAIT]], Bram=[[say("Pears?"), WAIT]])
    (first, _, _), (second, _, _) = order[:2]
    assert f'{first} said: "Pears?"' in plaza.prompts[second][0]
    assert f'{second} said: "Pears?"' in plaza.prompts[first][1]


@pytest.mark.parametrize("turn_order", ["concurrent", "round_robin"])
def test_a_deal_takes_one_tick(turn_order):
    plaza = Plaza(agents=3, turn_order=turn_order)
    ada, bram = plaza.world.agents["Ada"], plaza.world.agents["Bram"]
    before = ada.credits, bram.credits
    order = plaza.tick(
        ["Ada"],
        Ada=[
            [say("One credit for your secret?", "Bram"), WAIT],
            [say("Two, then.", "Bram")],
            [Call("give", {"to": "Bram", "amount": 2})],
        ],
        Bram=[
            [say("Three.", "Ada")],
            [say("Done. Pay first.", "Ada")],
            [Call("whisper", {"to": "Ada", "text": "Under the pier."})],
        ],
    )
    assert [name for name, _, _ in order] == ["Ada", "Bram"] * 3 + ["Ada"]
    assert len(set(order)) == len(order)
    assert (ada.credits, bram.credits) == (before[0] - 2, before[1] + 2)
    assert "Under the pier." in plaza.prompts["Ada"][-1]


def test_endless_talk_stops_at_the_bound_and_goes_on_in_the_next_tick():
    plaza = Plaza(turn={"conversation_steps": 5})
    order = plaza.tick(
        ["Ada"], Ada=[[say("Yes.", "Bram"), WAIT]] * 50, Bram=[[say("No.", "Ada"), WAIT]] * 50
    )
    assert Counter(purpose for _, purpose, _ in order) == {"turn": 1, "reaction": 5}
    assert plaza.world.agents["Ada"].wake_at <= plaza.world.now


def test_a_remark_that_a_crowd_ignores_costs_two_calls():
    assert len(Plaza(agents=10).tick(Ada=[[say("Anyone?"), WAIT]])) == 3


def test_workers_and_sleepers_answer_only_when_addressed():
    plaza = Plaza(agents=3)
    plaza.world.agents["Bram"].busy_until = plaza.world.agents["Cleo"].asleep_until = 10**6
    assert len(plaza.tick(Ada=[[say("Anyone?"), WAIT]])) == 1
    assert plaza.tick(Ada=[[say("Bram, a word?"), WAIT]])[1:] == [("Bram", "reaction", 0)]
    assert plaza.tick(Ada=[[say("Wake up!", "Cleo"), WAIT]])[1:] == [("Cleo", "reaction", 0)]


def test_an_answer_may_look_something_up_first():
    plaza = Plaza()
    lines = [[Call("recall", {"query": "debts"})], [say("I owe nothing.", "Ada")]]
    order = plaza.tick(["Ada"], Ada=[[say("Pay up.", "Bram"), WAIT]], Bram=lines)
    assert order[1:] == [("Bram", "reaction", 0), ("Bram", "reaction", 1), ("Ada", "reaction", 0)]


def test_places_converse_at_once_and_the_order_of_replies_changes_nothing():
    hashes = set()
    for seed in range(4):
        plaza = Plaza(agents=6, delays=random.Random(seed))
        plaza.put(*plaza.names[3:], at="tavern")
        plaza.tick(**{name: [[say(f"Line {n}.")] for n in range(6)] for name in plaza.names})
        hashes.add(plaza.record.state_hash)
        assert plaza.most_in_flight <= 2 and (seed or plaza.most_in_flight == 2)
    assert len(hashes) == 1


def test_a_shock_replaces_one_answer_of_a_conversation():
    calls = [{"tool": "say", "args": {"text": "Never.", "to": "Ada"}}]
    shock = {"kind": "decision", "tick": 1, "agents": ["Bram"], "purpose": "reaction", "step": 1}
    plaza = Plaza(shocks=[shock | {"calls": calls}])
    plaza.tick(["Ada"], Ada=[[say("Well?", "Bram"), WAIT]] * 2, Bram=[[say("Hm.", "Ada")]] * 2)
    said = [event.data["words"] for event in plaza.record.events if event.kind == "speech"]
    assert said == ["Well?", "Hm.", "Well?", "Never."]


def test_one_is_told_when_the_other_leaves():
    plaza = Plaza()
    plaza.tick(Ada=[[say("Stay a while.", "Bram"), WAIT]])
    plaza.tick(Bram=[[Call("go_to", {"place": "home"}), WAIT]])
    plaza.tick(Ada=[])
    assert "Bram left." in plaza.prompts["Ada"][0]


def speeches(names, length):
    return {
        name: f"This is {name}. " + "So it goes on. " * (length // 15) + "End." for name in names
    }


def test_a_listener_is_shown_nine_speeches_of_a_thousand_characters():
    plaza = Plaza(agents=10, turn={"bystanders": 0})
    said = speeches(plaza.names[1:], 980)
    plaza.tick(**{name: [[say(text), WAIT]] for name, text in said.items()})
    plaza.tick(Ada=[])
    assert all(text in plaza.prompts["Ada"][0] for text in said.values())


def test_speech_beyond_the_budget_is_said_to_be_left_out():
    plaza = Plaza(agents=6, turn={"bystanders": 0}, prompts={"speech_tokens": 200})
    plaza.tick(
        **{name: [[say(text), WAIT]] for name, text in speeches(plaza.names[1:], 340).items()}
    )
    plaza.tick(Ada=[])
    assert "(Left out for lack of room: 3 remarks.)" in plaza.prompts["Ada"][0]


@pytest.mark.parametrize(("length", "whole"), [(1300, True), (4000, False)])
def test_speech_over_the_limit_is_said_whole_or_up_to_the_end_of_a_sentence(length, whole):
    plaza, text = Plaza(), speeches(["Ada"], length)["Ada"]
    plaza.tick(Ada=[[say(text, "Bram"), WAIT]])
    heard, result = plaza.prompts["Bram"][0], plaza.record.actions[0].result
    assert (text in heard) == whole == ("The rest was not said" not in result)
    assert whole or 'So it goes on. […]"' in heard
    own = [memory.text for memory in plaza.simulation.minds.of("Ada").memories.values()]
    assert any(text[:1300] in each for each in own)


def test_recent_talk_with_one_who_is_present_is_recalled_whole_and_look_ups_are_not():
    plaza = Plaza()
    tale = "It was a long winter. " * 20 + "The answer was seventeen."
    plaza.tick(["Ada"], Ada=[[say(tale, "Bram"), WAIT]], Bram=[[say("So few?", "Ada")]])
    look_ups = [Call("find_tools", {"query": "plaza"}), Call("describe_place", {"place": "plaza"})]
    plaza.tick(Ada=[[*look_ups, Call("go_to", {"place": "plaza"}), WAIT]])
    plaza.tick(Ada=[])
    plaza.tick(Ada=[])
    remembered = plaza.prompts["Ada"][0].partition("You remember:\n")[2].partition("\n\n")[0]
    assert remembered.splitlines() == [
        f'- Day 1: You said to Bram: "{tale}"',
        '- Day 1: Bram said to Ada: "So few?"',
    ]


def test_a_promise_comes_to_mind_on_walking_in_on_its_maker():
    plaza = Plaza(memory={"reflective": False})
    promise = "The net goes back to you on day 3."
    plaza.tick(Bram=[[say(promise, "Ada"), WAIT]])
    for number in range(60):
        plaza.tick(Bram=[[say(f"Gull number {number} is a noisy one.", "Ada"), WAIT]])
    plaza.put("Bram", at="tavern")
    plaza.world.agents["Ada"].place = "plaza"
    plaza.tick(Ada=[[Call("go_to", {"place": "tavern"})]])
    alone, together = plaza.prompts["Ada"]
    assert promise not in alone and promise in together


def test_small_talk_and_gifts_do_not_erase_a_theft_from_a_bond():
    plaza = Plaza(prompts={"recall_tokens": 0, "dealing_tokens": 0})
    plaza.tick(Bram=[[Call("load_skill", {"skill": "crime"}), Call("steal", {"victim": "Ada"})]])
    for _ in range(3):
        gift = Call("give", {"to": "Ada", "amount": 1})
        plaza.tick(Bram=[[gift, say("Nice day.", "Ada"), WAIT]])
    bond = next(line for line in plaza.prompts["Ada"][0].splitlines() if line.startswith("- Bram:"))
    assert "stole" in bond and "spoke to me" not in bond


def test_the_record_says_which_memories_reached_each_prompt(tmp_path):
    config = {"agents": 8, "days": 0.5, "models": {"mock": 8}, "prompts": {"speech_tokens": 25}}
    run = longtown.run(config, db=str(tmp_path / "town.db"))
    texts = {(m["agent"], m["id"]): m["text"] for m in run.table("memories").to_dicts()}
    key = itemgetter("tick", "agent", "purpose", "step")
    requests = {
        key(call): json.loads(call["request"]) for call in run.table("model_calls").to_dicts()
    }
    counts = Counter()
    for decision in run.table("decisions").to_dicts():
        prompt = "\n".join(m.get("content") or "" for m in requests[key(decision)]["messages"])
        shown, left_out = json.loads(decision["shown"]), json.loads(decision["left_out"])
        for id in shown:
            text = texts[decision["agent"], id]
            assert text in prompt or "[…]" in prompt
        assert bool(left_out) == ("Left out for lack of room" in prompt)
        counts.update(shown=len(shown), left_out=len(left_out))
    assert counts["shown"] > 100 and counts["left_out"]
