"""An agent built on Pydantic AI, which keeps a plan. It needs `pydantic-ai-slim[openai]`.

longtown run --model agent/planner/MODEL --set 'plugins=["examples/agents/planner.py"]'
"""

from pydantic_ai import Agent, DeferredToolRequests, ExternalToolset, ToolDefinition
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from longtown.extend import AgentObservation, Call, Decision, agent, openai_client

# Its requests go to the seat's model through Longtown, whatever name is given here.
MODEL = OpenAIChatModel("seat", provider=OpenAIProvider(openai_client=openai_client()))


@agent
class Planner:
    def __init__(self) -> None:
        self.plan = "None yet."

    def revise_plan(self, plan: str) -> str:
        """Replace your private plan, which you see in every turn. It takes no time."""
        self.plan = plan
        return "Noted."

    async def decide(self, observation: AgentObservation) -> Decision:
        system, situation = (message["content"] for message in observation.messages)
        # The framework runs `revise_plan` itself, and hands back the calls of the world's tools.
        world = ExternalToolset(
            [
                ToolDefinition(
                    name=tool.name, description=tool.description, parameters_json_schema=tool.schema
                )
                for tool in observation.tools
            ]
        )
        brain = Agent(
            MODEL,
            instructions=f"{system}\n\nYour plan: {self.plan}",
            tools=[self.revise_plan],
            toolsets=[world],
            output_type=[str, DeferredToolRequests],
        )
        try:
            output = (await brain.run(situation)).output
        except UnexpectedModelBehavior:
            # Such as a filtered reply, which Longtown records. Raising would pause the run.
            return Decision()
        if isinstance(output, str):
            return Decision(reason=output)
        return Decision([Call(call.tool_name, call.args_as_dict()) for call in output.calls])
