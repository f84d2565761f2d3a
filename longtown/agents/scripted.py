"""Deciding by a rule-based policy, with no prompt."""

from dataclasses import dataclass

from longtown.agents.decision import Decision, Observation, Policy, Reflection, ReflectionInput

_CITED = 3


def reflect_by_rule(day: ReflectionInput) -> Reflection:
    """Restate the day's most important episodes."""
    ranked = sorted(day.episodes, key=lambda memory: (-memory.importance, -memory.id))
    cited = sorted(ranked[:_CITED], key=lambda memory: memory.id)
    text = " ".join(day.mind.settings.shorten(memory.text, 90) for memory in cited)
    return Reflection(f"What mattered today: {text}", tuple(memory.id for memory in cited))


@dataclass
class ScriptedDecider:
    policy: Policy
    instant: bool = True

    async def decide(self, observation: Observation) -> Decision:
        return self.policy(observation)

    async def reflect(self, day: ReflectionInput) -> Reflection:
        return reflect_by_rule(day)
