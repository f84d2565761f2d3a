"""The part of a config that says what decides for the agents."""

from typing import Annotated, Literal

from pydantic import Field

from longtown.files.settings import Settings

ToolMode = Literal["auto", "native", "json", "text"]


class Endpoint(Settings):
    """An `[endpoints."NAME"]` table: where the model called NAME in `models` is, and how to ask."""

    api_base: str | None = None
    tool_mode: ToolMode | None = None


class AgentSettings(Settings):
    """The base of every run's config."""

    models: dict[str, Annotated[int, Field(ge=0, le=100_000)]] = Field(
        default_factory=lambda: {"scripted": 1},
        description="How many agents each model plays. A single model plays them all.",
    )
    rotation: int = Field(0, ge=0, description="Shifts the models along the cast by this many.")
    api_base: str | None = Field(None, description="The address of models that name no other.")
    tool_mode: ToolMode = Field("auto", description="How models call tools.")
    concurrency: int = Field(8, ge=1, le=4096, description="Requests in flight per endpoint.")
    endpoints: dict[str, Endpoint] = Field(
        default_factory=dict, description="Settings for single models, by name."
    )
