"""Each kind of memory as lines of a prompt, within its budget of tokens."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import starmap, zip_longest
from operator import attrgetter

from longtown.agents.prompts.tokens import BYTES_PER_TOKEN
from longtown.memory.mind import Mind
from longtown.memory.records import DEED, REFLECTION, Memory
from longtown.world.clock import Clock, day_of
from longtown.world.text import one_line

_TOKENS_PER_EPISODE = 30
_LATELY = 4
_LONGEST_RECALLED = 260
_CUE_NAMES = 4
_NAME = re.compile(r"(?<=[a-z:,] )[A-Z]\w+")  # Of a place or a person: a capital in mid-sentence.
_CUE_CHARACTERS = 120
_SHORTEST_EXCERPT = 40
_BOND = attrgetter("other", "kind", "trust", "reason", "history")


def within(lines: Iterable[str], tokens: int) -> list[str]:
    """The first lines that fit. If not even one does, as much of it as does."""
    kept: list[str] = []
    room = tokens * BYTES_PER_TOKEN
    for line in lines:
        size = len(line) if line.isascii() else len(line.encode())
        if size >= room:
            if not kept and room >= _SHORTEST_EXCERPT:
                kept.append(one_line(line, room * len(line) // size - 1))
            break
        room -= size + 1
        kept.append(line)
    return kept


def weightiest(memories: list[Memory], tokens: int, numbered: bool = False) -> dict[int, str]:
    """The lines of the most important, and among equals the latest, by id in order of time."""
    ranked = sorted(memories, key=lambda memory: (-memory.importance, -memory.id))
    lines = (f"[{m.id}] {m.text}" if numbered else f"- {m.text}" for m in ranked)
    return dict(sorted(zip((m.id for m in ranked), within(lines, tokens), strict=False)))


def news_text(news: list[Memory], tokens: int) -> str:
    news = [memory for memory in news if memory.kind != REFLECTION]  # It has its own section.
    text = "\n".join([f"- {memory.text}" for memory in news])
    if len(text.encode()) < tokens * BYTES_PER_TOKEN:
        return text
    shown = weightiest(news, tokens)
    left_out = len(news) - len(shown)
    return "\n".join([*shown.values(), *[f"(and {left_out} lesser things)"] * bool(left_out)])


def recalled_text(mind: Mind, news: list[Memory], situation: str, clock: Clock, tokens: int) -> str:
    """What came just before the news, and what its weightiest item and the names at hand recall."""
    if not tokens:
        return ""
    before = news[0].id if news else mind.next_id
    lately = mind.latest(_LATELY, before)[::-1]
    cues = _NAME.findall(situation, 0, _CUE_CHARACTERS)[:_CUE_NAMES]
    if news:
        cues.append(max(reversed(news), key=attrgetter("importance")).text[:_CUE_CHARACTERS])
    query = " ".join(cues)
    earlier = mind.recall(query, tokens // _TOKENS_PER_EPISODE, lately[-1].id if lately else before)
    # "You are at the Bakery." matches every visit there, and tells nothing.
    earlier = [m for m in earlier if m.kind != DEED or m.importance > 1]
    # They take turns, so that neither crowds out the other.
    found = [m for pair in zip_longest(lately, earlier) for m in pair if m]
    day = clock.ticks_per_day
    lines = within([_recalled_line(m.tick, day, m.text) for m in found], tokens)
    return "\n".join([line for _, line in sorted(zip([m.id for m in found], lines, strict=False))])


def reflections_text(mind: Mind, clock: Clock, tokens: int) -> str:
    lines = (_dated(clock.day_of(memory.tick), memory.text) for memory in mind.reflections())
    return "\n".join(reversed(within(lines, tokens)))


def beliefs_text(mind: Mind) -> str:
    return "\n".join([f"- {one_line(belief, 400)}" for belief in mind.beliefs()])


def bonds_text(mind: Mind, situation: str, tokens: int) -> str:
    """Those whom the situation names come first, then the strongest feelings."""
    ranked = sorted(mind.bonds(), key=lambda b: (b.other not in situation, -abs(b.trust), b.other))
    return "\n".join(within(starmap(_bond_line, map(_BOND, ranked)), tokens))


def _dated(day: int, text: str) -> str:
    return f"- Day {day}: {text}"


@lru_cache(maxsize=4096)
def _recalled_line(tick: int, ticks_per_day: int, text: str) -> str:
    return one_line(_dated(day_of(tick, ticks_per_day), text), _LONGEST_RECALLED)


@lru_cache(maxsize=4096)
def _bond_line(other: str, kind: str, trust: int, reason: str, history: tuple[str, ...]) -> str:
    line = f"- {other}: {kind}, trust {trust}"
    if reason:
        line += f', "{reason}"'
    return one_line(f"{line}; {history[-1]}" if history else line, 260)
