"""How a town can end: the thresholds under `[outcome]`, and the rules that use them."""

from pydantic import Field

from longtown.engine.config import OutcomeSettings


class TownOutcome(OutcomeSettings):
    disordered_above: float = Field(
        10, ge=0, description="Disordered above this many crimes per 100 agent-days."
    )
    governing_laws: int = Field(1, ge=0, description="Laws that a self-governing town has passed.")
    governing_turnout: float = Field(
        0.5, ge=0, le=1, description="The turnout that a self-governing town exceeds."
    )


# In a small town's first days, any rate is exceeded by a crime or two.
_DISORDER = "100 * crimes_per_agent > disordered_above and total_crimes >= 3"
_TURNOUT = "total_proposals > 0 and final_turnout_so_far > governing_turnout"

LABELS = {
    "disordered": _DISORDER,
    "self-governing": f"total_laws_passed >= governing_laws and {_TURNOUT}",
    "apathetic": "true",
}
ENDINGS = {
    "collapsed": "The town collapsed",
    "disordered": "The town stood, but in disorder",
    "self-governing": "The town governed itself",
    "apathetic": "The town stood, but hardly governed itself",
}
GOALS = {
    "not collapsed": 0.4,
    f"not ({_DISORDER})": 0.2,
    _TURNOUT: 0.2,
    "final_solvent_share >= 0.5": 0.2,
}
