"""mesa-llm's CPU per action with an instant model. Run it with a Python that has mesa-llm 0.3.2.

Ten ReAct agents on a grid, with the stock memory and tools, each take one action a step. The model
is replaced below litellm by ready-made replies, and nothing is displayed or recorded.
"""

import json
import os
import time
from types import SimpleNamespace
from typing import Any

os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_API_KEY": "unused"}

from mesa import Model
from mesa.space import MultiGrid
from mesa_llm import module_llm
from mesa_llm.llm_agent import LLMAgent
from mesa_llm.reasoning.react import ReActReasoning

AGENTS, STEPS = 10, 200
counts = {"calls": 0, "actions": 0}


def instant_model(**request: Any) -> SimpleNamespace:
    counts["calls"] += 1
    message = SimpleNamespace(content="I have been walking around the town.", tool_calls=None)
    if request.get("response_format"):
        message.content = '{"reasoning": "I want to see more.", "action": "Walk north."}'
    elif request.get("tools"):
        function = SimpleNamespace(name="move_one_step", arguments='{"direction": "North"}')
        message.tool_calls = [SimpleNamespace(id="call", function=function)]
    return SimpleNamespace(choices=[SimpleNamespace(message=message)])


class Walker(LLMAgent):  # type: ignore[misc]
    def step(self) -> None:
        plan = self.reasoning.plan(prompt="Live your day.", obs=self.generate_obs())
        (result,) = self.apply_plan(plan)
        if "error" in str(result["response"]).lower():
            raise RuntimeError(result)
        counts["actions"] += 1


def main() -> None:
    module_llm.completion = instant_model
    model = Model()
    model.grid = MultiGrid(4, 4, torus=True)
    for seat in range(AGENTS):
        walker = Walker(model, ReActReasoning, "openai/gpt-4o", "You live in a town.", vision=1)
        walker.memory.display = False
        model.grid.place_agent(walker, (seat % 4, seat // 4))
    began = time.process_time()
    for _ in range(STEPS):
        model.step()
        model.agents.do("step")
    per_action = 1000 * (time.process_time() - began) / counts["actions"]
    calls = counts["calls"] / counts["actions"]
    print(json.dumps({"cpu_ms_per_action": per_action, "calls_per_action": calls}))


if __name__ == "__main__":
    main()
