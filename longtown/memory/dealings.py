"""Dealings: the promises, debts, favours and wrongs between an agent and each other one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from longtown.memory.commitments import SMALL_TALK, commitments_in, sentence_weight
from longtown.memory.records import DEED, EPISODE, NOTE, ROUTINE, SPOKEN, Memory
from longtown.memory.sentences import Weigh, excerpt, mentions
from longtown.memory.words import words_of

# On the scale of `sentence_weight`.
_PER_IMPORTANCE = 18
_SAID_TO_ALL = 5
_MOST_FADED = 30  # A dealing loses one point a day, up to this.
_PER_EARLIER = 5  # For each weightier dealing with the same agent, so that all get a share.
_PER_ALIKE = 20  # And for each of the same kind, so that ten gifts do not hide one promise.
_PER_REPEAT = 30  # And for each in much the same words, since agents repeat themselves.
_MOST_COMPARED = 48
_LONGEST_DEED = 260
_SHOWN_WHOLE = 170


class Dealing(NamedTuple):
    """A speech may hold several."""

    weight: int
    memory: Memory
    words: str  # The sentence of a speech, or the whole text of any other memory.


# A weight, the memory's id, the other agent, the words, and the memory.
_Found = tuple[int, int, str, str, Memory]


def possible_dealings(memories: Iterable[Memory]) -> list[Memory]:
    """Most memories are none: they are small talk, or what others did among themselves."""
    return [
        m
        for m in memories
        if m.importance > ROUTINE
        if (m.kind != EPISODE or m.target == m.agent or (m.target is None and m.topic in SPOKEN))
        if (_commitments(m.text) if m.topic in SPOKEN else m.kind in (EPISODE, DEED, NOTE))
    ]


def dealings_with(
    memories: Iterable[Memory], names: Mapping[str, str], tick: int, ticks_per_day: int
) -> list[Dealing]:
    """Among `possible_dealings`, those with the agents in `names`, by id; weightiest first."""
    return _ranked(_find(memories, names, tick, ticks_per_day))


def weightiest_dealings(
    memories: Iterable[Memory], names: Mapping[str, str], tick: int, ticks_per_day: int, count: int
) -> set[int]:
    """The ids of the memories behind the first `count` of `dealings_with`."""
    found = _find(memories, names, tick, ticks_per_day)
    if len(found) <= count:
        return {each[1] for each in found}
    return {each.memory.id for each in _ranked(found)[:count]}


def _find(
    memories: Iterable[Memory], names: Mapping[str, str], tick: int, ticks_per_day: int
) -> Collection[_Found]:
    found: dict[tuple[str, str, str], _Found] = {}
    for memory in memories:
        if (partner := _partner(memory, names)) is not None:
            faded = min((tick - memory.tick) // ticks_per_day, _MOST_FADED)
            for weight, gist in _weigh(memory):
                key = (partner, memory.kind, gist)
                found[key] = (weight - faded, memory.id, partner, gist, memory)
    return found.values()


def _ranked(found: Iterable[_Found]) -> list[Dealing]:
    # Repeats sink first, so that they do not count among a partner's weightier dealings.
    wordings: dict[tuple[str, frozenset[str]], int] = defaultdict(int)
    alike: dict[tuple[str, str], int] = defaultdict(int)
    distinct = []
    for weight, id, partner, gist, memory in sorted(found, reverse=True):
        if memory.topic in SPOKEN:
            weight -= _PER_REPEAT * _count_wording(wordings, partner, words_of(gist))
        else:
            weight -= _PER_ALIKE * alike[partner, memory.topic]
            alike[partner, memory.topic] += 1
        distinct.append((weight, id, gist, partner, memory))
    earlier: dict[str, int] = defaultdict(int)
    ranked = []
    for weight, id, gist, partner, memory in sorted(distinct, reverse=True):
        ranked.append((weight - _PER_EARLIER * earlier[partner], id, gist, memory))
        earlier[partner] += 1
    return [
        Dealing(weight, memory, gist) for weight, _, gist, memory in sorted(ranked, reverse=True)
    ]


def _count_wording(
    wordings: dict[tuple[str, frozenset[str]], int], partner: str, words: frozenset[str]
) -> int:
    """Count these words, and return how often at least half of them have come together before."""
    for key in islice(wordings, _MOST_COMPARED):
        if key[0] == partner and 2 * len(words & key[1]) >= max(len(words), len(key[1])):
            break
    else:
        key = (partner, words)
    wordings[key] += 1
    return wordings[key] - 1


def is_exchange_with(memory: Memory, others: Collection[str]) -> bool:
    """Whether it is something that one of them said, or that the agent said to one of them."""
    return memory.topic in SPOKEN and (memory.about in others or memory.target in others)


def gist_of(memory: Memory, limit: int, weigh: Weigh = sentence_weight) -> str:
    """Its text, or its weightiest whole sentences. A quotation keeps its speaker."""
    return memory.text if len(memory.text) <= limit else _gist(memory.text, limit, weigh)


@lru_cache(maxsize=2048)
def _gist(text: str, limit: int, weigh: Weigh) -> str:
    lead, words = _quotation(text)
    if lead:
        return f'{lead}: "{excerpt(words, limit - len(lead) - 4, weigh)}"'
    return excerpt(text, limit, weigh)


def quoted(memory: Memory, parts: Collection[str]) -> str:
    """These parts of a speech, in order and with their speaker; or the gist of any other memory."""
    lead, words = _quotation(memory.text)
    if not lead or memory.topic not in SPOKEN:
        return gist_of(memory, _LONGEST_DEED)
    if len(words) <= _SHOWN_WHOLE:
        return memory.text
    ordered = sorted(parts, key=words.find)
    before = [] if words.startswith(ordered[0]) else [""]
    after = [] if words.endswith(ordered[-1]) else [""]
    shown = " […] ".join([*before, *(excerpt(part, _LONGEST_DEED) for part in ordered), *after])
    return f'{lead}: "{shown.strip()}"'


def binding_part(memory: Memory) -> str:
    """A speech without its small talk, if it has anything else."""
    parts = [words for _, words in _weigh(memory)]
    return quoted(memory, parts) if parts else gist_of(memory, _LONGEST_DEED)


def _quotation(text: str) -> tuple[str, str]:
    lead, mark, words = text.partition(': "')
    return (lead, words[:-1]) if mark and len(lead) < 80 and words.endswith('"') else ("", text)


def _partner(memory: Memory, names: Mapping[str, str]) -> str | None:
    """None if it is with none of them, and "" for what the agent told a whole gathering."""
    is_speech = memory.topic in SPOKEN
    if memory.kind == EPISODE:
        mine = memory.target == memory.agent or (is_speech and memory.target is None)
        return memory.about if mine and memory.about in names else None
    if memory.kind == DEED and is_speech:
        return "" if memory.target is None else memory.target if memory.target in names else None
    # What one has read may name people too, but only what one did begins with "You".
    if memory.kind == NOTE or (memory.kind == DEED and memory.text.startswith("You ")):
        text = memory.text
        for id, name in names.items():
            if name in text and mentions(text, name):
                return id
    return None


def _weigh(memory: Memory) -> list[tuple[int, str]]:
    if memory.topic not in SPOKEN:
        weight = _PER_IMPORTANCE * memory.importance
        return [(weight, memory.text)] if weight >= SMALL_TALK else []
    to_all = _SAID_TO_ALL * (memory.target is None)
    return [(weight - to_all, words) for weight, words in _commitments(memory.text)]


@lru_cache(maxsize=16_384)
def _commitments(speech: str) -> list[tuple[int, str]]:
    """Witnesses share a speech, and weigh it again whenever they are full, hence the cache."""
    return commitments_in(_quotation(speech)[1])
