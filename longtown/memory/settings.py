"""The config's `[memory]` table."""

from pydantic import Field

from longtown.files.settings import Settings


class MemorySettings(Settings):
    episodic: bool = Field(True, description="Recall past episodes. News is shown either way.")
    reflective: bool = Field(True, description="Reflect each night, and recall reflections.")
    relational: bool = Field(True, description="Keep a bond with each agent met.")
    capacity: int = Field(
        300,
        ge=20,
        le=100_000,
        description="Memories that an agent searches; the rest are archived.",
    )
