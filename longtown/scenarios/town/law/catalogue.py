"""Every law effect that the town comes with."""

from longtown.engine.plugins import found_in
from longtown.governance import constitution, statutes
from longtown.governance.effects import Effect
from longtown.scenarios.town.law import adoption, money, people, places

EFFECTS = found_in([constitution, statutes, money, people, places, adoption], Effect)
