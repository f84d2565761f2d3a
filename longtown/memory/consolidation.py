"""What a full mind keeps, and the summary that stands for the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from longtown.memory.records import NOTE, REFLECTION, ROUTINE, SUMMARY, Memory
from longtown.memory.words import rarity, words_of
from longtown.world.clock import Clock

_TELLING_WORDS = 3
_FADING_DAYS = 10
_TEXT = attrgetter("text")
# Digests restate other memories, so the latest get one part in so many and the rest do not compete.
_DIGEST_SHARES = {REFLECTION: 16, SUMMARY: 25}


def worth_keeping(
    memories: Sequence[Memory], room: int, tick: int, clock: Clock, reserved: Iterable[int]
) -> set[int]:
    """The ids of at most `room` memories: the latest, `reserved`, digests, the most memorable.

    `memories` are oldest first.
    """
    recent = room // 5
    kept = {memory.id for memory in memories[-recent:]}.union(reserved)
    older = memories[:-recent]
    digests = [memory for memory in older if memory.kind in _DIGEST_SHARES]
    for kind, share in _DIGEST_SHARES.items():
        kept.update([m.id for m in digests if m.kind == kind][-max(room // share, 1) :])
    # Of a text that was remembered many times, only the last instance competes.
    last = {m.text: m for m in older if m.importance > ROUTINE and m.kind not in _DIGEST_SHARES}
    rivals = [memory for memory in last.values() if memory.id not in kept]
    left = max(room - len(kept), 0)
    if len(rivals) <= left:
        return kept.union([memory.id for memory in rivals])
    fading = _FADING_DAYS * clock.ticks_per_day
    return kept.union(_most_memorable_first(rivals, tick, fading)[:left])


def _most_memorable_first(memories: Sequence[Memory], tick: int, fading: int) -> list[int]:
    """Ids by importance times distinctiveness, of which age takes away at most a quarter.

    A deliberate note counts double. So the hundredth theft is forgotten before the only word
    about a buried key.
    """
    words = list(map(_telling_words, map(_TEXT, memories)))
    holders = Counter(chain.from_iterable(words))
    rarities = {count: rarity(count, len(words)) for count in set(holders.values())}
    weight_of = {word: rarities[count] for word, count in holders.items()}.__getitem__
    scores = {}
    for memory, stems in zip(memories, words, strict=True):
        weights = map(weight_of, stems)
        telling = sum(sorted(weights)[-_TELLING_WORDS:] if len(stems) > _TELLING_WORDS else weights)
        freshness = 300 + 100 * fading // (fading + tick - memory.tick)
        weight = (memory.importance + 4) * (2 if memory.kind == NOTE else 1)
        scores[memory.id] = weight * telling * telling * freshness
    # Of equals, the newer.
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)


@lru_cache(maxsize=16_384)
def _telling_words(text: str) -> tuple[str, ...]:
    """A number makes no memory distinctive."""
    return tuple([word for word in words_of(text) if not word[0].isdigit()])


def summary_of(episodes: Sequence[Memory], clock: Clock, shorten: Callable[[str, int], str]) -> str:
    """When, with whom and what: made of the episodes' own words, so it invents nothing."""
    first, last = clock.day_of(episodes[0].tick), clock.day_of(episodes[-1].tick)
    people = Counter([m.about for m in episodes if m.about and m.about != m.agent])
    topics = Counter([memory.topic for memory in episodes if memory.topic])
    notable = sorted(episodes, key=attrgetter("importance"), reverse=True)[:2]
    text = clock.unit.capitalize() + (f" {first}" if first == last else f"s {first}-{last}")
    if people:
        text += ", often with " + ", ".join(str(name) for name, _ in people.most_common(3))
    counts = ", ".join(f"{topic} x{count}" for topic, count in topics.most_common(4))
    return f"{text}: {counts}. " + " ".join(shorten(memory.text, 100) for memory in notable)
