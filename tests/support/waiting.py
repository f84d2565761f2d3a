"""Catching something midway, on a machine of any speed: hold it there, then look."""

import threading
import time
from contextlib import contextmanager

from tests.support.endpoint import Endpoint
from tests.support.wire import improvise

PATIENCE_SECONDS = 180


def wait_for(condition):
    """Only for a condition that stays true once it is: polling can miss one that passes."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Hold:
    """An endpoint's `reply` that keeps back the requests with these words until it is released."""

    def __init__(self, words):
        self.words, self.held = words, []
        self._released = threading.Event()

    def __call__(self, asked):
        if self.words in asked.text:
            self.held.append(asked)
            self._released.wait(PATIENCE_SECONDS)
        return improvise(asked)

    def release(self):
        self._released.set()


@contextmanager
def crowded_endpoint(at_once):
    """It answers no turn until that many requests have been open together."""

    def reply(asked):
        wait_for(lambda: asked.is_probe or endpoint.most_at_once >= at_once)
        return improvise(asked)

    # The delay gives one request too many the time to show itself.
    with Endpoint(reply=reply, delay=(0.03, 0.05)) as endpoint:
        yield endpoint
