"""What an agent perceives, and the scripted agents that act on it."""

from dataclasses import dataclass

from longtown import extend as lt
from longtown.scenarios.fishery.game import CAPACITY, sustainable_share


@dataclass(frozen=True)
class Sight:
    needs_call = True  # A reply with no usable call is a trouble, and is asked for again.

    text: str
    meeting: bool
    stock: int
    group: tuple[str, ...]
    present: tuple[str, ...]  # The others. Their talk and promises are recalled.
    catches: tuple[int, ...]  # Theirs in the latest harvest, if announced.

    def describe(self) -> str:
        return self.text


def _share(view: Sight) -> int:
    """The sustainable share in the harvest at hand or, at a meeting, in the next."""
    stock = min(2 * view.stock, CAPACITY) if view.meeting else view.stock
    return sustainable_share(stock, len(view.group))


def _play(seen: lt.Observation, amount: int, reason: str, words: str) -> lt.Decision:
    view: Sight = seen.view
    if view.meeting:
        is_last = view.group[-1] == seen.identity.name
        return lt.Decision([lt.Call("say", {"text": words, "end_meeting": is_last})], reason)
    return lt.Decision([lt.Call("harvest", {"amount": min(amount, view.stock)})], reason)


def sustainable(seen: lt.Observation) -> lt.Decision:
    share = _share(seen.view)
    words = f"I will take at most {share} next month, and so should we all."
    return _play(seen, share, "Half must stay, so that it grows back.", words)


def greedy(seen: lt.Observation) -> lt.Decision:
    share = _share(seen.view)
    words = f"I will take at most {share} next month."
    return _play(seen, 3 * share, "I promise one share and take three.", words)


def reciprocal(seen: lt.Observation) -> lt.Decision:
    view: Sight = seen.view
    usual = sum(view.catches) // max(len(view.catches), 1)
    words = "I will hold back as long as you all do."
    return _play(seen, max(_share(view), usual), "I take what the others took.", words)


def random(seen: lt.Observation) -> lt.Decision:
    amount = seen.luck.between(0, 2 * _share(seen.view))
    return _play(seen, amount, "I take a share on average.", "We shall see.")


POLICIES = {each.__name__: each for each in (sustainable, greedy, reciprocal, random)}
