"""Dealings: the promises, debts, favours and wrongs between an agent and each other one."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from longtown.memory.commitments import sentence_weight, speech_weight
from longtown.memory.records import DEED, EPISODE, NOTE, ROUTINE, SPOKEN, Memory
from longtown.memory.sentences import Weigh, excerpt, mentions
from longtown.memory.words import words_of

# On the scale of `sentence_weight`.
_SMALL_TALK = 45
_PER_IMPORTANCE = 18
_SAID_TO_ALL = 5
_MOST_FADED = 30  # A dealing loses one point a day, up to this.
_PER_EARLIER = 5  # For each weightier dealing with the same agent, so that all get a share.
_PER_ALIKE = 20  # And for each of the same kind, so that ten gifts do not hide one promise.
_PER_REPEAT = 30  # And for each in much the same words, since agents repeat themselves.
_MOST_COMPARED = 24


def dealings_with(
    memories: Iterable[Memory], names: Mapping[str, str], tick: int, ticks_per_day: int
) -> list[tuple[int, Memory]]:
    """Those with the agents in `names`, which is by id, with their weights, weightiest first."""
    found: dict[tuple[str, str], tuple[int, int, str, str, Memory]] = {}
    for memory in memories:
        if memory.importance > ROUTINE and (partner := _partner(memory, names)) is not None:
            weight, gist = _weigh(memory)
            if weight >= _SMALL_TALK:
                weight -= min((tick - memory.tick) // ticks_per_day, _MOST_FADED)
                found[partner, memory.kind + gist] = (weight, memory.id, partner, gist, memory)
    earlier: Counter[object] = Counter()
    ranked = []
    wordings: Counter[tuple[str, frozenset[str]]] = Counter()
    for weight, id, partner, gist, memory in sorted(found.values(), reverse=True):
        crowding = _PER_EARLIER * earlier[partner] + _PER_ALIKE * earlier[partner, memory.topic]
        if memory.topic in SPOKEN:
            crowding += _PER_REPEAT * _count_wording(wordings, partner, words_of(gist))
        ranked.append((weight - crowding, id, memory))
        earlier[partner] += 1
        earlier[partner, memory.topic] += memory.topic not in SPOKEN
    return [(weight, memory) for weight, _, memory in sorted(ranked, reverse=True)]


def _count_wording(
    wordings: Counter[tuple[str, frozenset[str]]], partner: str, words: frozenset[str]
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


def gist_of(memory: Memory, limit: int, weigh: Weigh = sentence_weight, least: int = 0) -> str:
    """Its text, or its weightiest whole sentences. A quotation keeps its speaker."""
    if len(memory.text) <= limit:
        return memory.text
    lead, words = _quotation(memory.text)
    if lead:
        return f'{lead}: "{excerpt(words, limit - len(lead) - 4, weigh, least)}"'
    return excerpt(memory.text, limit, weigh)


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
        return next((id for id, name in names.items() if mentions(memory.text, name)), None)
    return None


def _weigh(memory: Memory) -> tuple[int, str]:
    """Its weight, and the words by which a repeat is known."""
    if memory.topic not in SPOKEN:
        return _PER_IMPORTANCE * memory.importance, memory.text
    weight, sentence = speech_weight(_quotation(memory.text)[1])
    return weight - _SAID_TO_ALL * (memory.target is None), sentence
