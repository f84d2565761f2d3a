"""A town's config."""

from longtown.engine.config import RunConfig
from longtown.scenarios.town.rules import TownRules


class TownConfig(RunConfig):
    rules: TownRules = TownRules()
