"""Every tool that the town comes with, in the order in which they are offered."""

from longtown.engine.plugins import found_in
from longtown.scenarios.town.crime import offences, police
from longtown.scenarios.town.economy import (
    bank,
    contest,
    labour,
    market,
    privileges,
    trade,
    treasury,
)
from longtown.scenarios.town.law import hall, offices
from longtown.scenarios.town.tools import (
    blogs,
    code,
    discovery,
    files,
    gatherings,
    land,
    library,
    movement,
    newspaper,
    notes,
    pastimes,
    people,
    plans,
    records,
    routines,
    speech,
)
from longtown.world.tools import Tool

_MODULES = (
    pastimes,
    movement,
    speech,
    discovery,
    notes,
    people,
    plans,
    routines,
    gatherings,
    blogs,
    library,
    files,
    records,
    land,
    code,
    labour,
    market,
    trade,
    hall,
    newspaper,
    treasury,
    bank,
    privileges,
    contest,
    offences,
    police,
    offices,
)
TOOLS = found_in(_MODULES, Tool)
