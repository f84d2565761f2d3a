"""Every tool that the town comes with."""

from longtown.scenarios.town.tools import (
    code,
    discovery,
    files,
    gatherings,
    land,
    library,
    living,
    moving,
    people,
    planning,
    publishing,
    records,
    remembering,
    routines,
    speech,
)
from longtown.world.tools import tools_in

TOOLS = tools_in(
    living,
    moving,
    speech,
    discovery,
    remembering,
    people,
    planning,
    routines,
    gatherings,
    publishing,
    library,
    files,
    records,
    land,
    code,
)
