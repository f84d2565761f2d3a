"""Every tool that the town comes with."""

from longtown.scenarios.town.tools import (
    discovery,
    gatherings,
    living,
    money,
    moving,
    planning,
    speech,
)
from longtown.world.tools import tools_in

TOOLS = tools_in(
    living,
    moving,
    speech,
    discovery,
    planning,
    gatherings,
    money,
)
