"""An agent with a memory of its own: a page of notes, which it rewrites as they pile up.

longtown run examples/agents/world.toml --model agent/diarist/MODEL=2 --model MODEL=2
"""

from longtown.extend import AgentObservation, Decision, agent, ask_builtin, ask_model

MOST_ENTRIES = 12


@agent
class Diarist:
    def __init__(self) -> None:
        # Attributes that hold JSON are saved with each tick, and restored on resume or in a fork.
        self.page = ""
        self.entries: list[str] = []

    async def decide(self, observation: AgentObservation) -> Decision:
        # The built-in prompt, with the diary in place of the episodes that it would recall.
        decision = await ask_builtin(recalled=self.diary())
        noted = [memory.text for memory in observation.news if memory.importance > 1]
        self.entries += [f"- {observation.time}: {text}" for text in noted]
        if len(self.entries) > MOST_ENTRIES:
            await self.rewrite(observation.identity.name)
        return decision

    def diary(self) -> str:
        return "\n".join([self.page, *self.entries]).strip()

    async def rewrite(self, name: str) -> None:
        reply = await ask_model(
            f"You are {name}. Rewrite your diary in at most 120 words. Keep promises, debts, "
            f"plans and what you think of people.\n\n{self.diary()}"
        )
        if reply.text:
            self.page, self.entries = reply.text, []
        else:
            self.entries = self.entries[-MOST_ENTRIES:]
