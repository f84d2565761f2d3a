"""One played Flag Game, read from its polls."""

from dataclasses import dataclass

from longtown.experiments.short_runs import Played
from longtown.scenarios.flags.analysis.spec import Condition
from longtown.scenarios.flags.outcomes import classify


@dataclass(frozen=True)
class Trial:
    condition: Condition
    number: int
    run: str | None
    country: str
    first_guesses: tuple[str, ...]  # An empty one is no answer.
    final_beliefs: tuple[str, ...]
    accuracy: float  # The share who end right; under a manager, whether the manager does.
    isolated_accuracy: float
    outcome: str
    rounds: int


def read_trial(condition: Condition, number: int, played: Played) -> Trial:
    polls = played.data("poll")
    first, last = polls[0]["beliefs"], polls[-1]["beliefs"]
    truth, verdict = polls[-1]["truth"], polls[-1]["verdict"]
    return Trial(
        condition=condition,
        number=number,
        run=played.run,
        country=truth,
        first_guesses=tuple(first),
        final_beliefs=tuple(last),
        accuracy=last.count(truth) / len(last) if verdict is None else float(verdict == truth),
        isolated_accuracy=first.count(truth) / len(first),
        outcome=classify(last, truth),
        rounds=polls[-1]["round"],
    )
