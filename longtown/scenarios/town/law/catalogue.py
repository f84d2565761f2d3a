"""Every law effect that the town comes with."""

from longtown.governance import constitution, statutes
from longtown.governance.effects import effects_in
from longtown.scenarios.town.law import adoption, money, people, places

EFFECTS = effects_in(constitution, statutes, money, people, places, adoption)
