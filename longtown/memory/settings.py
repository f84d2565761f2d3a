"""The config's `[memory]` table."""

from pydantic import Field

from longtown.files.settings import Settings
from longtown.memory.sentences import excerpt
from longtown.world.text import one_line

_CAPACITY = "Memories that an agent searches; the rest are archived."


class MemorySettings(Settings):
    episodic: bool = Field(True, description="Recall past episodes. News is shown either way.")
    reflective: bool = Field(True, description="Reflect each night, and recall reflections.")
    relational: bool = Field(True, description="Keep a bond with each agent met.")
    beliefs: bool = Field(True, description="Keep core beliefs, which are in every prompt.")
    summaries: bool = Field(True, description="Leave a summary of what is archived.")
    embedding_model: str | None = Field(
        None, description="A litellm embedding model. Unset: retrieval is by words alone."
    )
    capacity: int = Field(300, ge=20, le=100_000, description=_CAPACITY)

    def shorten(self, text: str, limit: int) -> str:
        return one_line(text, limit)


class SocialMemorySettings(MemorySettings):
    """For scenarios whose agents converse. They remember speech whole, and cut no sentence."""

    # The default is higher, so that dealings take no room from other memories.
    capacity: int = Field(500, ge=20, le=100_000, description=_CAPACITY)
    dealings: bool = Field(
        True, description="Keep promises, debts and wrongs, and recall them when the two meet."
    )

    def shorten(self, text: str, limit: int) -> str:
        return excerpt(text, limit)
