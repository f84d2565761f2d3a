"""Is a promise made on day 1 in both prompts when the two meet on day 5, 300 remarks later?

Every remark is spoken in the real town and heard by both, and the real prompter writes the prompts.

python -m benchmarks.promise_recall [development|held_out|idioms] [CASES]
"""

import asyncio
import sys
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from longtown.agents.decision import Decision, Observation
from longtown.agents.prompts.prompter import Prompter
from longtown.agents.prompts.tokens import tokens_in
from longtown.engine.registry import build_scenario, read_config
from longtown.engine.simulation import Simulation
from longtown.world.inputs import Call
from longtown.world.luck import Luck

REMARKS, CHARACTERS, CITIZENS = 300, 300, 5
BETWEEN_THE_TWO = 30  # The percentage of remarks that one of the two makes to the other.
FIRST_SEED = {"development": 1000, "held_out": 9000, "idioms": 12_000}
WORDINGS = tomllib.loads(Path(__file__).with_name("promise_wordings.toml").read_text("utf-8"))
_BLANKS = {
    "place": ("library", "bakery", "pier", "market", "tavern", "workshop", "clinic", "garden"),
    "thing": ("lantern", "ladder", "kettle", "net", "spade", "fiddle", "compass", "barrow"),
    "topic": ("taxes", "tides", "poetry", "rationing", "astronomy", "the curfew", "beekeeping"),
}
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine")


class Outcome(NamedTuple):
    """Each pair is the promiser's and the promisee's."""

    promise: str
    in_prompt: tuple[bool, ...]
    recalled: tuple[bool, ...]  # By the recall tool, asked only what was promised and to whom.
    tokens: tuple[int, ...]  # Of the part of the prompt that changes.


class _Case:
    def __init__(self, wordings: str, number: int, dealings: bool) -> None:
        seed = FIRST_SEED[wordings] + number
        config = {"seed": seed, "agents": CITIZENS, "days": 6, "memory": {"dealings": dealings}}
        self.town = Simulation(build_scenario(read_config(config)))
        self.town.override = self._decide
        self.luck, self.wordings = Luck(seed, "promise"), WORDINGS[wordings]
        self.names = self.luck.shuffled(self.town.world.agents)
        self.plans: dict[str, list[Call]] = defaultdict(list)
        self.prompts: dict[str, str] | None = None

    def _decide(self, seen: Observation) -> Decision:
        if self.prompts is not None and seen.key.agent not in self.prompts:
            prompter = Prompter(self.town.scenario.config.prompts, "native", False)
            self.prompts[seen.key.agent] = prompter.turn(seen, 0, None).messages[-1]["content"]
        calls = [] if seen.reaction else self.plans.pop(seen.key.agent, [])
        return Decision([*calls, Call("wait", {"minutes": 1440})] if calls else [])

    async def tick(self, together: list[str]) -> dict[str, str]:
        """Returns what the recall tool answered. Needs are kept full, so that nobody dies."""
        world = self.town.world
        for id, citizen in world.agents.items():
            citizen.place = "plaza" if id in together else citizen.home
            citizen.energy_until = world.now + 1440
            citizen.wake_at = 0 if id in self.plans else world.now + 1440
        actions = (await self.town.tick()).actions
        assert all(action.ok for action in actions), actions
        return {action.agent: action.result for action in actions if action.tool == "recall"}

    def fill(self, wording: str, hearer: str) -> str:
        luck = self.luck
        blanks = {name: luck.choice(options) for name, options in _BLANKS.items()}
        n = luck.choice(_NUMBERS) if luck.chance(40) else luck.between(2, 12)
        other = luck.choice(("Tobias", "Marguerite", "Osric", "Wilhelmina"))
        m, day = luck.between(13, 40), luck.between(5, 9)
        text: str = wording.format(n=n, m=m, day=day, name=hearer, other=other, **blanks)
        return text[0].upper() + text[1:]

    def remark(self, hearer: str, around: str = "") -> str:
        """Sentences that come to 300 characters or just over, perhaps with one given among them."""
        sentences = [around] * bool(around)
        while len(" ".join(sentences)) < CHARACTERS:
            sentence = self.fill(self.luck.choice(self.wordings["sentences"]), hearer)
            sentences.insert(self.luck.below(len(sentences) + 1), sentence)
        return " ".join(sentences)

    def plan_remark(self) -> None:
        luck, pair = self.luck, self.names[:2]
        speaker, hearer = luck.shuffled(pair if luck.chance(BETWEEN_THE_TWO) else self.names)[:2]
        to = {"to": hearer} if luck.chance(75) else {}
        self.plans[speaker].append(Call("say", {"text": self.remark(hearer), **to}))


async def play(wordings: str, number: int, dealings: bool = True) -> Outcome:
    case = _Case(wordings, number, dealings)
    luck, world, everyone = case.luck, case.town.world, case.names
    pair = promiser, promisee = everyone[:2]
    promises = case.wordings["promises"]
    promise = case.fill(promises[number % len(promises)], promisee)
    text = case.remark(promisee, promise) if luck.chance(60) else promise
    tool = luck.choice(("say", "say", "whisper", "message", "unaddressed"))
    if tool == "unaddressed":
        case.plans[promiser].append(Call("say", {"text": text}))
    else:
        case.plans[promiser].append(Call(tool, {"text": text, "to": promisee}))
    await case.tick(pair if tool == "unaddressed" else everyone)

    fifth_day = 4 * world.clock.ticks_per_day
    ticks = range(world.tick, fifth_day)
    for index in range(len(ticks)):
        for _ in range(REMARKS * (index + 1) // len(ticks) - REMARKS * index // len(ticks)):
            case.plan_remark()
        await case.tick(everyone)
    for id in pair:  # Each takes a turn alone, so that no remark is still news.
        case.plans[id].append(Call("think", {"text": "A new day."}))
    await case.tick([])

    case.prompts = {}
    case.plans[promiser].append(Call("recall", {"query": f"what did I promise {promisee}"}))
    case.plans[promisee].append(Call("recall", {"query": f"what did {promiser} promise me"}))
    answers = await case.tick(everyone[: luck.choice((2, 2, 3, CITIZENS))])
    assert world.day == 5
    return Outcome(
        promise,
        tuple(promise in case.prompts[id] for id in pair),
        tuple(promise in answers[id] for id in pair),
        tuple(tokens_in(case.prompts[id]) for id in pair),
    )


def main(wordings: str = "held_out", cases: str = "200") -> None:
    outcomes = [asyncio.run(play(wordings, number)) for number in range(int(cases))]
    print(f"{cases} cases of the {wordings} wordings{'promiser':>12}{'promisee':>10}{'both':>7}")
    for label, field in (("in the prompt, unasked", "in_prompt"), ("found by recall", "recalled")):
        pairs = [getattr(outcome, field) for outcome in outcomes]
        first, second = (mean(side) for side in zip(*pairs, strict=True))
        print(f"{label:38}{first:9.1%}{second:10.1%}{mean(map(all, pairs)):7.1%}")
    tokens = [count for outcome in outcomes for count in outcome.tokens]
    print(f"tokens in the changing part of the prompt: mean {mean(tokens):.0f}, most {max(tokens)}")
    if wordings == "development":
        for outcome in outcomes:
            if not all(outcome.in_prompt + outcome.recalled):
                print("missed:", outcome.promise, outcome.in_prompt, outcome.recalled)


if __name__ == "__main__":
    main(*sys.argv[1:])
