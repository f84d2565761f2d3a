"""Lexical retrieval: the words of a text, and an index that weighs them by rarity."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import filterfalse

from longtown.memory.records import TRIVIAL, Memory

_WORD = re.compile(r"[^\W_]{2,}")
# Scripts that put no spaces between words are indexed by pairs of characters.
_UNSPACED = re.compile("(?=([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{2}))")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s|e|y)$")
_TOO_COMMON = frozenset(
    re.findall(
        r"\w+",
        """about after again all also am an and any are as at be been before but by can could did do
        does for from had has have he her here him his how if in into is it its me my no not of on
        or our out she so some than that the their them then there they this to up us was we were
        what when where which who why will with would you your""",
    )
)


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    stem = _ENDING.sub("", word)
    # "swimming" leaves "swimm".
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem.isalpha() else stem


@lru_cache(maxsize=16_384)
def words_of(text: str) -> frozenset[str]:
    """The stems that carry a text's meaning. Witnesses share texts, hence the cache."""
    words = _WORD.findall(text.casefold())
    if not text.isascii():
        words += _UNSPACED.findall(text)
    return frozenset(map(_stem, filterfalse(_TOO_COMMON.__contains__, words)))


@lru_cache(maxsize=16_384)
def rarity(holders: int, among: int) -> int:
    """log2(among / holders) in eighths of a bit, in whole numbers so that all machines agree."""
    return ((among + 1) ** 8 // holders**8).bit_length()


class WordIndex:
    """Which memories hold which word."""

    def __init__(self) -> None:
        self.next_id = 0
        self._size = 0
        self._holders: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, memory: Memory) -> None:
        self.next_id = memory.id + 1
        if memory.importance <= TRIVIAL:
            return
        self._size += 1
        for word in words_of(memory.text):
            self._holders[word].add(memory.id)

    def remove(self, memory: Memory) -> None:
        if memory.importance <= TRIVIAL or memory.id >= self.next_id:
            return
        self._size -= 1
        for word in words_of(memory.text):
            holders = self._holders[word]
            holders.remove(memory.id)
            if not holders:
                del self._holders[word]

    def relevance(self, query: str) -> dict[int, int]:
        """For each memory that shares words with the query, the sum of their rarities."""
        shared = sorted(filter(None, map(self._holders.get, words_of(query))), key=len)
        if not shared:
            return {}
        commonest = shared.pop()
        scores = dict.fromkeys(commonest, rarity(len(commonest), self._size))
        for holders in shared:
            weight = rarity(len(holders), self._size)
            for id in holders:
                scores[id] = scores[id] + weight if id in scores else weight
        return scores
