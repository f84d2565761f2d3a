"""Each kind of memory as lines of a prompt, within its budget of tokens."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import starmap, zip_longest
from operator import attrgetter

from longtown.agents.prompts.tokens import BYTES_PER_TOKEN
from longtown.memory.dealings import gist_of, is_exchange_with, quoted
from longtown.memory.mind import Mind
from longtown.memory.records import DEED, REFLECTION, SPOKEN, Memory
from longtown.memory.sentences import excerpt
from longtown.world.clock import HOUR, Clock
from longtown.world.text import one_line

Lines = dict[int, str]  # By the id of the memory that each shows.

_TOKENS_PER_EPISODE = 30
_LATELY = 4
_LONGEST_RECALLED = 260
_DEALING = 400
_CUE_NAMES = 4
_NAME = re.compile(r"(?<=[a-z:,] )[A-Z]\w+")  # Of a place or a person: a capital in mid-sentence.
_CUE_CHARACTERS = 120
_BOND = attrgetter("other", "kind", "trust", "reason", "grievance", "history")


def text_of(lines: Lines) -> str:
    """In order of time."""
    return "\n".join([lines[id] for id in sorted(lines)])


def within(lines: Iterable[tuple[int, str]], tokens: int) -> Lines:
    """The first lines that fit. If not even one does, those of its sentences that do."""
    kept: Lines = {}
    room = tokens * BYTES_PER_TOKEN
    for id, line in lines:
        size = _size(line)
        if size >= room:
            if not kept and _size(start := excerpt(line, room * len(line) // size - 1)) < room:
                kept[id] = start
            break
        room -= size + 1
        kept[id] = line
    return kept


def evening_lines(episodes: list[Memory], tokens: int) -> Lines:
    """The most important, and among equals the latest, numbered so that they can be cited."""
    ranked = sorted(episodes, key=lambda memory: (-memory.importance, -memory.id))
    return within(((m.id, f"[{m.id}] {gist_of(m, _LONGEST_RECALLED)}") for m in ranked), tokens)


def news_text(news: list[Memory], tokens: int, speech_tokens: int) -> tuple[str, set[int]]:
    """The text, which says what it leaves out, and the ids of what it shows.

    Speech has a budget of its own. What was aimed at the agent is the last to be left out.
    """
    news = [memory for memory in news if memory.kind != REFLECTION]  # It has its own section.
    ranked = sorted(news, key=lambda m: (m.target != m.agent, -m.importance, -m.id))
    shown = within(((m.id, f"- {m.text}") for m in ranked if m.topic not in SPOKEN), tokens)
    shown |= within(((m.id, f"- {m.text}") for m in ranked if m.topic in SPOKEN), speech_tokens)
    text = text_of(shown)
    if left_out := [memory for memory in news if memory.id not in shown]:
        remarks = sum(memory.topic in SPOKEN for memory in left_out)
        counts = {"remarks": remarks, "lesser things": len(left_out) - remarks}
        missing = " and ".join(f"{count} {what}" for what, count in counts.items() if count)
        text = f"{text}\n(Left out for lack of room: {missing}.)".lstrip()
    return text, set(shown)


def exchange_lines(
    mind: Mind, company: Collection[str], skip: Collection[int], clock: Clock, tokens: int
) -> Lines:
    """The last day's talk with those present, whole and newest first.

    A talk that is still going on has twice the room.
    """
    if not (tokens and company and mind.settings.episodic):
        return {}
    now = mind.tick
    just_now = now - max(HOUR // clock.tick_minutes, 1)
    lines: Lines = {}
    used = 0
    for memory in mind.speech_since(now - clock.ticks_per_day):
        going_on = memory.tick >= just_now
        own_remark = going_on and memory.kind == DEED and memory.target is None
        if memory.id not in skip and (own_remark or is_exchange_with(memory, company)):
            line = _dated(memory, memory.text, clock)
            used += _size(line) + 1
            if used > tokens * BYTES_PER_TOKEN * (2 if going_on else 1):
                break
            lines[memory.id] = line
    return lines


def dealing_lines(
    mind: Mind, company: Collection[str], skip: Collection[int], clock: Clock, tokens: int
) -> Lines:
    """The promises, debts and wrongs between the agent and those present."""
    if not (tokens and company):
        return {}
    lines: Lines = {}
    parts: defaultdict[int, list[str]] = defaultdict(list)
    room = tokens * BYTES_PER_TOKEN
    for _, memory, words in mind.dealings(company):
        if memory.id not in skip:
            parts[memory.id].append(words)
            # The weightiest is shown at length, and more of the rest fit for being brief.
            is_first = memory.id == next(iter(parts)) and len(memory.text) <= _DEALING
            line = _dated(
                memory, memory.text if is_first else quoted(memory, parts[memory.id]), clock
            )
            room -= _size(line) - _size(lines.get(memory.id, ""))
            if room < 0:
                break
            lines[memory.id] = line
    return lines


def recalled_lines(
    mind: Mind, news: list[Memory], situation: str, skip: Collection[int], clock: Clock, tokens: int
) -> Lines:
    """What came just before the news, and what its weightiest item and the names at hand recall."""
    if not tokens:
        return {}
    before = news[0].id if news else mind.next_id
    lately = mind.latest(_LATELY, before)[::-1]
    cues = _NAME.findall(situation, 0, _CUE_CHARACTERS)[:_CUE_NAMES]
    if news:
        cues.append(max(reversed(news), key=attrgetter("importance")).text[:_CUE_CHARACTERS])
    query = " ".join(cues)
    earlier = mind.recall(query, tokens // _TOKENS_PER_EPISODE, lately[-1].id if lately else before)
    # They take turns, so that neither crowds out the other.
    found = [m for pair in zip_longest(lately, earlier) for m in pair if m and m.id not in skip]
    return within(((m.id, _dated(m, gist_of(m, _LONGEST_RECALLED), clock)) for m in found), tokens)


def reflection_lines(mind: Mind, clock: Clock, tokens: int) -> Lines:
    return within(((m.id, _dated(m, m.text, clock)) for m in mind.reflections()), tokens)


def beliefs_text(mind: Mind) -> str:
    return "\n".join([f"- {one_line(belief, 400)}" for belief in mind.beliefs()])


def bonds_text(mind: Mind, situation: str, tokens: int, only: Sequence[str] | None = None) -> str:
    """Those whom the situation names come first, then the strongest feelings."""
    bonds = [bond for bond in mind.bonds() if only is None or bond.other in only]
    ranked = sorted(bonds, key=lambda b: (b.other not in situation, -abs(b.trust), b.other))
    return "\n".join(within(enumerate(starmap(_bond_line, map(_BOND, ranked))), tokens).values())


def _size(line: str) -> int:
    return len(line) if line.isascii() else len(line.encode())


def _dated(memory: Memory, text: str, clock: Clock) -> str:
    return f"- {clock.unit.capitalize()} {clock.day_of(memory.tick)}: {text}"


@lru_cache(maxsize=4096)
def _bond_line(
    other: str, kind: str, trust: int, reason: str, grievance: str, history: tuple[str, ...]
) -> str:
    line = f"- {other}: {kind}, trust {trust}" + (f', "{reason}"' if reason else "")
    return one_line("; ".join(dict.fromkeys(filter(None, (line, grievance, *history[-1:])))), 2000)
