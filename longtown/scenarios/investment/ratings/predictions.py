"""What each measure says about each player in each case of the investment game."""

from functools import cache
from typing import Any

from longtown.responsibility.causal_scores import CausalModelScores, blame_causal_model
from longtown.responsibility.measures import LABELS, replaceability
from longtown.scenarios.investment.cases import Case
from longtown.scenarios.investment.game import NEEDED, PLAYERS

AVAILABILITY = 0.5
MEASURES = {key: label for key, label in LABELS.items() if key != "blame_should_have_known"} | {
    "replaceability": "Replaceability"
}


def causal_model(case: Case) -> dict[str, Any]:
    """The case as a causal model's data. 1 is to invest, which is also the default."""
    variables = {}
    for seat, (player, policy) in enumerate(case.policies.items()):
        earlier = list(PLAYERS[:seat])
        variable: dict[str, Any] = {"agent": player, "default": 1}
        if policy == "follow":
            variable["equation"] = " or ".join(earlier)
        else:
            variable["actual"] = int(policy == "invest")
        variables[player] = variable | {"knew": earlier if case.information == "open" else []}
    return {"outcome": f"{' + '.join(PLAYERS)} < {NEEDED}", "variables": variables}


def predictions(case: Case, player: str) -> dict[str, float | None]:
    """A player's stand-ins are the others who did not invest, and might have in its place."""
    stand_ins = sum(other != player and p != "invest" for other, p in case.policies.items())
    scores = _without_twist(Case(case.line_up, case.information)).causes[player].scores
    values = {measure: score.value for measure, score in scores.items()}
    return values | {"replaceability": replaceability(stand_ins, AVAILABILITY)}


@cache
def _without_twist(case: Case) -> CausalModelScores:
    return blame_causal_model(causal_model(case))
