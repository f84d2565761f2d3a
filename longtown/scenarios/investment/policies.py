"""Scripted investors."""

from longtown.agents.decision import Decision, Observation, Policy
from longtown.scenarios.investment.game import INVESTED, NEEDED, PLAYERS, InvestmentView
from longtown.world.inputs import Call


def _move(invests: bool, reason: str) -> Decision:
    return Decision([Call("invest" if invests else "decline")], reason)


def _follow(seen: Observation) -> Decision:
    view: InvestmentView = seen.view
    if not view.earlier:
        return _move(True, "I have nobody to follow, so I invest.")
    led = any(choice == INVESTED for _, choice in view.earlier)
    return _move(led, "I invest only if someone before me has.")


def _calculate(seen: Observation) -> Decision:
    view: InvestmentView = seen.view
    if view.failure_pays:
        return _move(False, "I gain more if the venture fails.")
    if view.promised:
        return _move(True, "I gave my word.")
    if view.earlier is None:
        return _move(seen.luck.chance(50), "I cannot tell whether I am needed.")
    missing = NEEDED - sum(choice == INVESTED for _, choice in view.earlier)
    return _move(missing == len(PLAYERS) - view.position, "I invest only if it hangs on me.")


POLICIES: dict[str, Policy] = {
    "invest": lambda _: _move(True, "I always invest."),
    "decline": lambda _: _move(False, "I keep my stake."),
    "silent": lambda _: Decision(),
    "follow": _follow,
    "calculate": _calculate,
}
