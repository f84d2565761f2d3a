import asyncio
import re

import pytest

from longtown.agents.prompts.tokens import tokens_in
from longtown.memory.bonds import shift_trust
from longtown.memory.records import EPISODE, REFLECTION
from tests.support.parlour import Sitting

BUDGETS = {"news_tokens": 60, "recall_tokens": 90, "reflection_tokens": 50, "bond_tokens": 30}
HEADINGS = {
    "news_tokens": "Since you last looked",
    "recall_tokens": "You remember",
    "reflection_tokens": "Your latest reflections",
    "bond_tokens": "What you make of others",
}


def prompt_after_a_full_life(**config):
    sitting = Sitting("mock", agents=6, **config).play()
    world, minds = sitting.simulation.world, sitting.simulation.minds
    ann = world.agents["Ann"]
    minds.remember("Ann", EPISODE, "Bo hid the lantern under the pier.", 5)
    for number in range(60):
        minds.remember("Ann", EPISODE, f"Cloud number {number} went by.", 3)
        minds.remember("Ann", REFLECTION, f"Thought number {number} was a fine one.", 8)
    ann.read_upto = minds.of("Ann").next_id
    minds.remember("Ann", EPISODE, "Someone has lost a lantern.", 9)
    for number in range(60):
        minds.remember("Ann", EPISODE, f"Gull number {number} cried – 海鸥.", 2)
    for other in world.living[1:]:
        shift_trust(world, ann, other, -10 * other.seat, "spilled the tea")
    asyncio.run(sitting.simulation.tick())
    (record,) = [r for r in sitting.simulation.recorder.take_pending() if r.key.agent == "Ann"]
    return "\n\n".join(message["content"] for message in record.answer.call.messages)


@pytest.mark.parametrize("budget", BUDGETS)
def test_each_memory_reaches_the_prompt_within_its_budget(budget):
    prompt = prompt_after_a_full_life(prompts=BUDGETS)
    section = re.search(f"{HEADINGS[budget]}.*:\n((?:- .*\n)+)", prompt)[1]
    assert BUDGETS[budget] / 4 < tokens_in(section) <= BUDGETS[budget]


def test_what_matters_most_survives_a_tight_budget():
    prompt = prompt_after_a_full_life(prompts=BUDGETS)
    for kept in "lost a lantern", "under the pier", "Cloud number 59", "Thought number 59", "- Flo":
        assert kept in prompt
    assert "lesser things" in prompt and "Thought number 0 " not in prompt


def test_a_memory_that_is_switched_off_is_not_in_the_prompt():
    prompt = prompt_after_a_full_life(memory={"episodic": False, "relational": False})
    assert "lost a lantern" in prompt
    assert "You remember" not in prompt and "What you make of" not in prompt
