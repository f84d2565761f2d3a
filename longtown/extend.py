"""The public names for writing a plugin, with their types. docs/extending.md describes them."""

from longtown.agents.custom.classes import agent
from longtown.agents.custom.model_access import ask_builtin, ask_model
from longtown.agents.custom.observation import AgentDay, AgentObservation
from longtown.agents.custom.openai_client import openai_client
from longtown.agents.decision import Decision, Observation
from longtown.agents.prompts.settings import PromptSettings
from longtown.engine.config import RunConfig, TurnSettings
from longtown.engine.config_migrations import Added, Renamed
from longtown.engine.conversation import ConversationSettings
from longtown.engine.plugins import policy
from longtown.engine.scenario import Scenario, Table
from longtown.files.settings import Settings
from longtown.governance.effects import Plan, effect
from longtown.governance.records import Motion
from longtown.memory.settings import SocialMemorySettings
from longtown.responsibility.norms import Norms
from longtown.scenarios.town.content import NewPlace
from longtown.scenarios.town.economy.ledger import Ledger
from longtown.scenarios.town.needs import replenish
from longtown.scenarios.town.turn import AnyCitizen, AnyPlace, NearbyCitizen, TownTurn, at
from longtown.telemetry.day import Day
from longtown.telemetry.judges.claims import Claim, Evidence, Finding, NotCheckable, Records
from longtown.telemetry.judges.definition import Judge
from longtown.telemetry.metric import metric
from longtown.world.arguments import Between, MaxItems, MaxLength
from longtown.world.entities import Agent
from longtown.world.inputs import Answer, Call, Request
from longtown.world.luck import Luck
from longtown.world.state import Entity
from longtown.world.toolbox import Toolbox
from longtown.world.tools import Gate, Tier, tool
from longtown.world.turn import Refusal, Turn
from longtown.world.world import World

__all__ = [
    "Added",
    "Agent",
    "AgentDay",
    "AgentObservation",
    "Answer",
    "AnyCitizen",
    "AnyPlace",
    "Between",
    "Call",
    "Claim",
    "ConversationSettings",
    "Day",
    "Decision",
    "Entity",
    "Evidence",
    "Finding",
    "Gate",
    "Judge",
    "Ledger",
    "Luck",
    "MaxItems",
    "MaxLength",
    "Motion",
    "NearbyCitizen",
    "NewPlace",
    "Norms",
    "NotCheckable",
    "Observation",
    "Plan",
    "PromptSettings",
    "Records",
    "Refusal",
    "Renamed",
    "Request",
    "RunConfig",
    "Scenario",
    "Settings",
    "SocialMemorySettings",
    "Table",
    "Tier",
    "Toolbox",
    "TownTurn",
    "Turn",
    "TurnSettings",
    "World",
    "agent",
    "ask_builtin",
    "ask_model",
    "at",
    "effect",
    "metric",
    "openai_client",
    "policy",
    "replenish",
    "tool",
]
