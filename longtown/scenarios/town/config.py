"""A town's config."""

from collections import Counter
from typing import Annotated

from pydantic import Field, field_validator

from longtown.engine.config import RunConfig
from longtown.engine.config_migrations import Added
from longtown.engine.conversation import ConversationSettings
from longtown.memory.settings import SocialMemorySettings
from longtown.scenarios.town.briefing import check_template
from longtown.scenarios.town.content import Character, NewPlace, Text
from longtown.scenarios.town.outcomes import TownOutcome
from longtown.scenarios.town.rules import TownRules
from longtown.scenarios.town.tools.switches import ToolSwitches
from longtown.world.feeds.settings import FeedSettings
from longtown.world.names import fold

Article = Annotated[str, Field(min_length=1, max_length=2000)]


class TownConfig(RunConfig):
    migrations = (Added("turn.conversation_steps", 0), Added("memory.dealings", False))

    briefing: Text = Field(
        "", max_length=20_000, description="Replaces the text that tells citizens how things work."
    )
    turn: ConversationSettings = ConversationSettings()
    memory: SocialMemorySettings = SocialMemorySettings()
    rules: TownRules = TownRules()
    outcome: TownOutcome = TownOutcome()
    tools: ToolSwitches = ToolSwitches()
    feeds: FeedSettings = FeedSettings()
    cast: tuple[Character, ...] = Field((), description="Citizens who take the first seats.")
    constitution: tuple[Article, ...] | None = Field(
        None, max_length=100, description="Articles that replace the town's first constitution."
    )
    places: tuple[NewPlace, ...] = Field(
        (), max_length=500, description="Places added to the map, or replacing one by its id."
    )

    _check_briefing = field_validator("briefing")(check_template)

    @field_validator("cast")
    @classmethod
    def _names_differ(cls, cast: tuple[Character, ...]) -> tuple[Character, ...]:
        if len({fold(part.name) for part in cast}) < len(cast):
            raise ValueError("two characters have the same name; rename one")
        return cast

    @field_validator("places")
    @classmethod
    def _ids_differ(cls, places: tuple[NewPlace, ...]) -> tuple[NewPlace, ...]:
        for id, count in Counter(place.id for place in places).items():
            if count > 1:
                raise ValueError(f"two places have the id '{id}'; change one")
        return places
