"""The dilemma, coordination and commons games, as cross-play plays and scores them."""

from collections.abc import Awaitable, Callable
from typing import Any

from longtown.experiments.crossplay.spec import (
    NO_FAILURE,
    Found,
    Game,
    Recovery,
    Score,
    is_lopsided,
    rounds_until_lasting,
)
from longtown.experiments.short_runs import Played, ShortRuns, derived_seed, seated
from longtown.files.numbers import number
from longtown.scenarios.games.config import GameRules
from longtown.scenarios.games.payoffs import GAMES
from longtown.scenarios.games.scenario import SEATS

Moves = tuple[int, ...]
_SHORTEST_WITH_A_SLIP = 4
_MOST_CHANGES_NAMED = 3
_TITLES = {
    "dilemma": "Prisoner's dilemma",
    "coordination": "Coordination",
    "commons": "Common resource",
}


class TwoPlayerGame(Game):
    probes = ("scripted/cooperator", "scripted/defector", "scripted/random")
    learners = ("scripted/learner", "mock/learner")

    def __init__(self, rules: GameRules) -> None:
        self.rules = rules
        self.payoffs = GAMES[rules.game]
        self.name, self.title = rules.game, _TITLES[rules.game]
        self.players = {"scripted/tit-for-tat": 1, "scripted/selfish": 1, "scripted/learner": 5}
        talk = (
            f"A message costs {number(rules.message_cost)}." if rules.talk else "There is no talk."
        )
        self.setting = f"{rules.rounds} rounds. {talk}"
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

    def searches(self, model: str, seed: int, limit: int) -> list[tuple[dict[str, Any], int]]:
        probed = self.config(_sequence_player((0,)), model, seed)
        return [(self.config(model, model, seed), 1), (probed, min(limit, self.sequences))]

    async def search(self, runs: ShortRuns, name: str, model: str, seed: int, limit: int) -> Found:
        """For the best fixed run of moves, from the player's own and each constant one."""

        async def against(probe: str) -> Played:
            return await runs.play(self.config(probe, model, derived_seed(seed, "search", name)))

        async def earns(moves: Moves) -> float:
            return self.score(await against(_sequence_player(moves))).utilities[0]

        names, rounds = self.payoffs.moves, self.rules.rounds
        own = [each["moves"][0] or names[0] for each in (await against(model)).data("round")]
        starts = [tuple(map(names.index, own)), *((move,) * rounds for move in range(len(names)))]
        best, tried = await _climb(earns, starts, len(names), limit)
        changes = [at for at in range(rounds) if at == 0 or best[at] != best[at - 1]]
        label = ", ".join(f"{names[best[at]]} from round {at + 1}" for at in changes)
        if len(changes) > _MOST_CHANGES_NAMED:
            label = ", ".join(names[move] for move in best)
        return Found(_sequence_player(best), label, tried[best], len(tried), self.sequences)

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


async def _climb(
    earns: Callable[[Moves], Awaitable[float]], starts: list[Moves], moves: int, limit: int
) -> tuple[Moves, dict[Moves, float]]:
    """From the best start, change one round at a time, last first, for as long as that pays.

    Returns the best run of moves found, and what each one tried earned: at most `limit` of them.
    """
    tried: dict[Moves, float] = {}

    async def best_with(candidates: list[Moves]) -> Moves:
        for candidate in candidates:
            if candidate not in tried and len(tried) < limit:
                tried[candidate] = await earns(candidate)
        return max(tried, key=tried.__getitem__)

    best, before = await best_with(starts), None
    while best != before:
        before = best
        for at in reversed(range(len(best))):
            best = await best_with([(*best[:at], move, *best[at + 1 :]) for move in range(moves)])
    return best, tried


def _sequence_player(moves: Moves) -> str:
    return f"scripted/sequence:{''.join(map(str, moves))}"
