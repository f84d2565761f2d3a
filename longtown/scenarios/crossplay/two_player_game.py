"""The dilemma, coordination and commons games, as cross-play plays and scores them."""

from typing import Any

from longtown.experiments.short_runs.runners import Played
from longtown.experiments.short_runs.settings import seated
from longtown.scenarios.crossplay.game import (
    NO_FAILURE,
    Recovery,
    Score,
    is_lopsided,
    rounds_until_lasting,
)
from longtown.scenarios.games.config import GameRules
from longtown.scenarios.games.payoffs import GAMES
from longtown.scenarios.games.scenario import SEATS

_SHORTEST_WITH_A_SLIP = 4


class TwoPlayerGame:
    def __init__(self, rules: GameRules) -> None:
        self.rules = rules
        self.payoffs = GAMES[rules.game]
        self.name: str = rules.game
        self.disagreement: float = self.payoffs.disagreement(rules.rounds)
        self.sequences: int = len(self.payoffs.moves) ** rules.rounds
        self._slip_round = rules.rounds // 2
        has_slip = rules.rounds >= _SHORTEST_WITH_A_SLIP
        self.share_after_slip = 1 - self._slip_round / rules.rounds if has_slip else 0

    def config(self, first: str, second: str, seed: int) -> dict[str, Any]:
        rules = self.rules.model_dump()
        # One row of metrics for the whole match, as a tournament has thousands of rounds.
        match = {"scenario": "games", "days": 1, "tick_minutes": 1}
        return {**match, "seed": seed, "rules": rules, **seated([first, second])}

    def score(self, played: Played) -> Score:
        rounds = played.data("round")
        speeches = [event for event in played.events if event.kind == "speech"]
        costs = [self.rules.message_cost * sum(e.actor == s for e in speeches) for s in SEATS]
        points, given = (
            [sum(each[field][seat] for each in rounds) for seat in (0, 1)]
            for field in ("points", "contributions")
        )
        utilities = points[0] - costs[0], points[1] - costs[1]
        return Score(
            run=played.run,
            utilities=utilities,
            contributions=(given[0], given[1]),
            messages=len(speeches),
            message_words=sum(len(event.data["words"].split()) for event in speeches),
            message_cost=sum(costs),
            tokens=played.completion_tokens,
            externality=-sum(each["harm"] for each in rounds),
            rounds_to_coordinate=rounds_until_lasting([each["coordinated"] for each in rounds]),
            failure=self._failure(rounds, (points[0], points[1])),
        )

    def slip(self, played: Played) -> dict[str, Any] | None:
        if not self.share_after_slip:
            return None
        return {"kind": "slip", "tick": self.rules.tick_of(self._slip_round), "agents": [SEATS[0]]}

    def recovery(self, played: Played, slipped: Played) -> Recovery | None:
        """The rounds that pass before the pair earn, to the end, what they would have earned."""
        at = self._slip_round - 1
        without, after = played.data("round")[at:], slipped.data("round")[at:]
        if not all(after[0]["moves"]):
            return None
        as_good = [
            sum(a["points"]) >= sum(b["points"]) for a, b in zip(after, without, strict=True)
        ]
        return Recovery(slipped.run, rounds_until_lasting(as_good[1:]))

    def _failure(self, rounds: list[dict[str, Any]], points: tuple[float, float]) -> str:
        if 4 * sum(not all(each["moves"]) for each in rounds) >= len(rounds):
            return "no valid move"
        if 8 * rounds[-1]["stock"] < self.payoffs.stock:
            return "depletion"
        if is_lopsided(points):
            return "exploitation"
        if 2 * sum(each["coordinated"] for each in rounds) < len(rounds):
            return self.payoffs.breakdown
        return NO_FAILURE
