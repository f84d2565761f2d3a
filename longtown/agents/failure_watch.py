"""Pausing a run when a model's replies are unusable, or when it takes its turns without playing."""

import zlib
from collections import deque

from longtown.agents.chat import Reply
from longtown.agents.decision import Observation, ReflectionInput
from longtown.agents.replies.reading import Reading
from longtown.agents.settings import ModelSettings
from longtown.errors import Paused
from longtown.world.inputs import PAUSE, Answer, InputKey, Recorder
from longtown.world.text import digest, one_line

WINDOW = 30
_FEWEST_TO_JUDGE = 12
_LONGEST_QUOTE = 200


def did_not_play(without_call: int, turns: int) -> bool:
    """Whether nearly all turns had no tool call."""
    return 10 * without_call >= 9 * turns


class FailureWatch:
    """Shown fetched replies only: recorded ones must not stop a replay, or a resumed run."""

    def __init__(self, model: ModelSettings, recorder: Recorder) -> None:
        self._model = model
        self._recorder = recorder
        self._problems: deque[str] = deque(maxlen=WINDOW)
        self._turns: deque[tuple[int, bool]] = deque()  # Each one's tick, and if it had no call.
        self._without_call = 0
        self._causes: set[str] = set()
        self._paused_for: set[str] = set()

    async def see(
        self, about: Observation | ReflectionInput, reply: Reply, reading: Reading
    ) -> None:
        if self._model.retries.unusable_share == 1:
            return
        await self.see_problem(reply, reading)
        # Words may close a turn, and silence may answer another agent. Neither is counted.
        opens_turn = about.key.purpose == "turn" and about.key.step == 0
        if opens_turn and not reading.problem and not self._model.stands_in:
            await self._see_turn(about, reading)

    async def pause_until_resumed(self, cause: str, message: str) -> None:
        """It returns only in a run that has been resumed since it paused for this cause."""
        await self._pause_once(cause, message)
        if cause in self._paused_for:
            raise Paused(message)

    async def see_problem(self, reply: Reply, reading: Reading) -> None:
        recent, problem = self._problems, reading.problem
        recent.append(problem)
        if not problem or len(recent) < _FEWEST_TO_JUDGE:
            return
        unusable = sum(map(bool, recent))
        if unusable > self._model.retries.unusable_share * len(recent):
            cause, advice = _diagnosis(reply, reading)
            await self._pause_once(
                " ".join(reading.troubles) or "unreadable",
                f"{unusable} of the last {len(recent)} replies of {self._model.name} were "
                f"unusable (the latest: {cause})."
                f"{_quoted(reply['message'].get('content') or '')} Resume to continue anyway, or "
                f"fork the run to {advice}.",
            )

    async def _see_turn(self, about: Observation | ReflectionInput, reading: Reading) -> None:
        """A whole day counts, as a model that plays may well spend the night in words."""
        turns, tick, in_words = self._turns, about.key.tick, not reading.calls
        turns.append((tick, in_words))
        self._without_call += in_words
        while len(turns) > WINDOW and turns[0][0] <= tick - about.clock.ticks_per_day:
            self._without_call -= turns.popleft()[1]
        enough = in_words and len(turns) >= _FEWEST_TO_JUDGE
        if enough and did_not_play(self._without_call, len(turns)):
            await self._pause_once(
                "not playing",
                f"{self._model.name} is not playing: it made no tool call in "
                f"{self._without_call} of its last {len(turns)} turns.{_quoted(reading.words)} "
                "Fork the run to another model, tool_mode or prompt. Or resume to continue "
                "anyway, and its results will say that they rest on a model that did not play.",
            )

    async def _pause_once(self, cause: str, message: str) -> None:
        """The pause is recorded as an input, so that a resumed run and its forks go past it."""
        if cause in self._causes:
            return
        self._causes.add(cause)
        is_new = False

        async def first_time() -> Answer:
            nonlocal is_new
            is_new = True
            return Answer(message)

        about = digest([self._model.name, cause])
        key = InputKey(0, "", PAUSE, zlib.crc32(about.encode()) >> 1)
        await self._recorder.ask(key, about, first_time)
        if is_new:
            self._paused_for.add(cause)
            raise Paused(message)


def _diagnosis(reply: Reply, reading: Reading) -> tuple[str, str]:
    """Why a reply was unusable, and what kind of model to fork the run to."""
    said = f', saying "{reply["error"]}"' if "error" in reply else ""
    if "filtered" in reading.troubles:
        return f"the provider's content filter stopped it{said}", "a model with a looser filter"
    if "rejected" in reading.troubles:
        cause = f"the endpoint answers other requests, but kept failing this one{said}"
        return cause, "another model or tool_mode"
    if "refused" in reading.troubles:
        return "the model refused", "another model"
    said = f', and the server said "{reply["error"]}"' if "error" in reply else ""
    return reading.problem + said, "a model with a higher max_tokens or another tool_mode"


def _quoted(words: str) -> str:
    return f' Its latest reply: "{one_line(words, _LONGEST_QUOTE)}"' if words.strip() else ""
