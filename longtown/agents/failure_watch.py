"""Pausing a run when too many of a model's latest replies are unusable."""

from collections import deque

from longtown.agents.chat import Reply
from longtown.agents.replies.reading import Reading
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused

_WINDOW = 30
_FEWEST_TO_JUDGE = 12


class FailureWatch:
    """Shown fetched replies only: recorded ones must not stop a replay, or a resumed run."""

    def __init__(self, model: ModelSettings) -> None:
        self._model = model
        self._problems: deque[str] = deque(maxlen=_WINDOW)

    def see(self, reply: Reply, reading: Reading) -> None:
        recent, problem = self._problems, reading.problem
        recent.append(problem)
        if problem and len(recent) >= _FEWEST_TO_JUDGE:
            unusable = sum(map(bool, recent))
            if unusable > self._model.retries.unusable_share * len(recent):
                raise Paused(
                    f"{unusable} of the last {len(recent)} replies of {self._model.name} were "
                    f"unusable (the latest: {problem}). Resume to continue anyway, or fork the run "
                    "to a model with a higher max_tokens or another tool_mode."
                )
