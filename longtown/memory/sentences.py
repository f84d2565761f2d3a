"""Shortening a text by whole sentences, and finding a name in it."""

import re
from collections.abc import Callable
from functools import lru_cache

from longtown.world.text import one_line

# A stop inside a number, or before a small letter, ends no sentence.
_BREAK = re.compile(r"""(?:(?<=[.!?…])|(?<=[.!?…]["'”’)]))\s+(?![a-z])|(?<=[。！？])""")
_GAP = "[…]"
_LONGEST_SENTENCE = 700

Weigh = Callable[[str], int]


def sentences_of(text: str) -> list[str]:
    return list(filter(None, _BREAK.split(text)))


def excerpt(text: str, limit: int, weigh: Weigh | None = None) -> str:
    """The text on one line, or as many adjacent whole sentences as fit, with the gaps marked.

    They are the first, or those around the one that `weigh` rates highest. That one stays whole
    even over the limit, unless it runs on for 700 characters: then it is cut between words.
    """
    text = one_line(text, len(text))
    if len(text) <= limit:
        return text
    sentences = sentences_of(text)
    weights = [weigh(sentence) if weigh else 0 for sentence in sentences]
    first = last = weights.index(max(weights))
    room = limit - (len(_GAP) + 1) * (2 if first else 1) - len(sentences[first])
    if len(sentences[first]) > (longest := max(limit, _LONGEST_SENTENCE)):
        start = sentences[first][: longest - len(_GAP) - 1]
        return f"{start.rpartition(' ')[0] or start} {_GAP}"
    while fitting := [
        index
        for index in (last + 1, first - 1)
        if 0 <= index < len(sentences) and len(sentences[index]) < room
    ]:
        index = max(fitting, key=weights.__getitem__)
        room -= len(sentences[index]) + 1
        first, last = min(first, index), max(last, index)
    before, after = [_GAP] * (first > 0), [_GAP] * (last < len(sentences) - 1)
    return " ".join([*before, *sentences[first : last + 1], *after])


def mentions(text: str, name: str) -> bool:
    return name in text and bool(_as_a_word(name).search(text))


@lru_cache(maxsize=16_384)
def _as_a_word(name: str) -> re.Pattern[str]:
    """A large town has more names than `re` keeps patterns."""
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
