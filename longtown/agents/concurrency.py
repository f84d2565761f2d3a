"""How many requests an endpoint can take at once, learned from its replies."""

import math
from dataclasses import dataclass
from statistics import fmean, median

MOST = 2048
# The first requests must not time out on a server with one slot that takes this long for each.
_SLOWEST_REPLY = 75
# Of the timeout, the share that a full queue may take. One reply can overrate a server twofold.
_QUEUE_SHARE = 0.45
# A reply is late if it takes this many times the usual.
_LATE = 1.8
# A cut leaves this many requests for each that the server works on, so that it never idles.
_HEADROOM = 1.4
# Below this many seconds, latency says more about our machine than about the endpoint.
_NOISE = 0.2
_SMALLEST_ROUND = 16


@dataclass(frozen=True)
class Sent:
    """How things stood when a request went out."""

    cuts: int
    answered: int
    in_flight: int


@dataclass(frozen=True)
class _Experiment:
    """A cut for latency, and what to go back to if it does not help."""

    helps_below: float  # The latency midway to what the cut should give.
    limit: float
    calm: int | None


class AdaptiveLimit:
    """It rises with prompt replies, steeply until the first pushback, and falls with pushback.

    It reads no clock. Requests that went out before a cut say nothing about the limit after it.
    """

    def __init__(self, timeout: float, start: int) -> None:
        self._timeout = timeout
        self._limit: float = max(1, min(start, timeout / _SLOWEST_REPLY))
        self._cuts = self._answered = 0
        self._calm: int | None = None  # Replies since the last pushback, if there was one.
        self._usual = 0.0
        self._round: list[tuple[int, float, float]] = []
        self._experiment: _Experiment | None = None

    @property
    def limit(self) -> int:
        return int(self._limit)

    def send(self, in_flight: int) -> Sent:
        return Sent(self._cuts, self._answered, in_flight)

    def answered(self, sent: Sent, seconds: float, busy: float = 0) -> None:
        """`busy` is how many of those seconds this process was too busy to be waiting."""
        self._answered += 1
        if sent.cuts != self._cuts:
            return
        self._usual = self._usual or max(seconds, _NOISE)
        # Replies that came within this one's time. If it was prompt, that many ran side by side.
        served, waited = min(self._answered - sent.answered, sent.in_flight), seconds - busy
        if waited <= _LATE * self._usual or self._calm is not None:
            self._rise(sent, served, seconds)
        self._round.append((served, seconds, waited))
        if len(self._round) >= max(_SMALLEST_ROUND, sent.in_flight):
            self._end_round()

    def refused(self, sent: Sent, in_flight: int, timed_out: bool = False) -> None:
        """`in_flight` counts this one. The last refusal of a burst leaves those it accepted."""
        limit = min(self._limit, in_flight - 1)
        if sent.cuts == self._cuts:
            limit *= 0.5 if timed_out else 0.9
        self._cut(limit)

    def _rise(self, sent: Sent, served: int, seconds: float) -> None:
        if self._calm is None:
            wanted: float = 3 * served**2 + 1
        elif 2 * sent.in_flight > self._limit:
            # Half a request more in each round, and ever faster the longer all goes well.
            self._calm += 1
            wanted = self._limit + 0.5 / self._limit + (self._calm / self._limit) ** 2 / 400
        else:
            return
        # Even if the endpoint can do no more than it has shown, its queue must clear in time.
        safe = served / max(seconds, self._usual) * self._timeout * _QUEUE_SHARE
        self._limit = max(self._limit, min(wanted, safe, MOST))

    def _end_round(self) -> None:
        served, seconds, waited = map(sorted, zip(*self._round, strict=True))
        experiment, self._experiment, self._round = self._experiment, None, []
        typical = max(median(seconds), _NOISE)
        if experiment and fmean(waited) > experiment.helps_below:
            # Replies have become slower for another reason, such as longer prompts.
            self._usual, self._limit, self._calm = typical, experiment.limit, experiment.calm
        elif waited[len(waited) // 20] > _LATE * self._usual:
            # A long answer is slow by itself, but only a queue makes even the quickest slow.
            midway = math.sqrt(fmean(waited) * _HEADROOM * self._usual)
            experiment = _Experiment(midway, self._limit, self._calm)
            side_by_side = median(served) * self._usual / median(waited)
            self._cut(min(self._limit, _HEADROOM * side_by_side))
            self._experiment = experiment
        elif typical < self._usual:
            self._usual += (typical - self._usual) / 4

    def _cut(self, limit: float) -> None:
        self._limit, self._calm = max(1, limit), 0
        self._cuts += 1
        self._round, self._experiment = [], None
