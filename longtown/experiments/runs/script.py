"""A transcript's lines, and their layout in Markdown as the scenes of a play."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from typing import Any

from longtown.files.terminal import printable

# All that can open markup within a line. Agents' text never starts a line or holds a line break.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LONGEST_SCENE = 6  # In ticks.
_ASIDES = {"reason": "privately", "reasoning": "reasoning", "reflection": "looking back"}


@dataclass(frozen=True, slots=True)
class Line:
    day: int
    tick: int
    time: str | None
    place: str | None
    # speech, act, event or turning_point; on request reason, thought, reflection or reasoning.
    kind: str
    agent: str | None
    text: str
    to: str | None = None
    manner: str | None = None  # Of speech, such as "whisper".
    refusal: str | None = None  # Why an act failed.
    event: int | None = None  # The id of the row that it tells, in one table or the other.
    action: int | None = None


@dataclass(frozen=True)
class Script:
    """A transcript. `str()` gives its Markdown, which a notebook shows."""

    run: str
    cast: dict[str, str] = field(repr=False)  # Each agent's model.
    agent: str | None
    unit: str = field(repr=False)  # "Day" or "Round".
    days: list[int]
    lines: list[Line] = field(repr=False)

    def summary(self) -> dict[str, Any]:
        """As plain data, with the Markdown."""
        return asdict(self) | {"markdown": str(self)}

    def __str__(self) -> str:
        return "\n\n".join(self._paragraphs()) + "\n"

    _repr_markdown_ = __str__

    def _paragraphs(self) -> Iterator[str]:
        yield f"# {_text(self.run)}" + (f", as {_text(self.agent)} lived it" if self.agent else "")
        players, by_day = defaultdict(list), defaultdict(list)
        for name, model in self.cast.items():
            players[model].append(name)
        cast = "; ".join(
            ", ".join(names) + f" ({model})" * (model != "unknown")
            for model, names in players.items()
        )
        yield f"Cast: {_text(cast)}."
        for line in self.lines:
            by_day[line.day].append(line)
        for day in self.days:
            yield f"## {self.unit} {day}"
            yield from _day(by_day[day]) if by_day[day] else ["*Nothing happens.*"]


def _text(text: str | None) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable(text or "").split()))


def _day(lines: list[Line]) -> Iterator[str]:
    night = [line for line in lines if line.kind == "reflection"]
    scenes = _scenes([line for line in lines if line.kind != "reflection"])
    # Scenes in which nothing is said or happens are listed together, under no heading each.
    for quiet, alike in groupby(scenes, lambda scene: all(x.kind == "act" for x in scene)):
        if quiet:
            yield from ["### Meanwhile"] * (len(scenes) > 1)
            yield "\n".join(f"- {_setting(s, '*{}.* ')}{_acts(s)}" for s in alike)
            continue
        for scene in alike:
            yield from filter(None, [_setting(scene, "### {}")])
            for silent, run in groupby(scene, lambda line: line.kind in ("act", "event")):
                part = list(run)
                yield from _directions(part) if silent else map(_paragraph, part)
    if night:
        yield "### Reflections"
        yield from map(_paragraph, night)


def _scenes(lines: list[Line]) -> list[list[Line]]:
    """A scene goes on at its place until a lull, and each agent's own lines stay in order."""
    scenes: list[list[Line]] = []
    at: dict[str | None, int] = {}
    last_in: dict[str | None, int] = {}
    for line in lines:
        if line.kind == "turning_point" and not line.place:
            at = {None: at.get(None, -1)}  # What follows it, anywhere, is told after it.
        number = at.get(line.place, -1)
        goes_on = (
            number >= (last_in.get(line.agent, 0) if line.place else max(len(scenes) - 1, 0))
            and line.tick - scenes[number][-1].tick <= 1
            and line.tick - scenes[number][0].tick < _LONGEST_SCENE
        )
        if not goes_on:
            number = at[line.place] = len(scenes)
            scenes.append([])
        scenes[number].append(line)
        last_in[line.agent] = number
    return scenes


def _setting(scene: list[Line], form: str) -> str:
    times = " to ".join(dict.fromkeys(filter(None, (scene[0].time, scene[-1].time))))
    setting = ", ".join(filter(None, (_text(scene[0].place), times)))
    return setting and form.format(setting)


def _directions(lines: list[Line]) -> Iterator[str]:
    """What one agent does in a row is one paragraph."""
    for _, own in groupby(lines, lambda line: line.agent):
        sentences = [
            _acts(alike) if kind == "act" else _text(" ".join(line.text for line in alike))
            for kind, alike in ((k, list(g)) for k, g in groupby(own, lambda line: line.kind))
        ]
        yield f"*{' '.join(sentences).strip() or '…'}*"


def _acts(lines: list[Line]) -> str:
    done = defaultdict(list)
    for line in lines:
        done[line.agent].append(line.text + (f" (refused: {line.refusal})" if line.refusal else ""))
    sentences = []
    for agent, acts in done.items():
        counts = ((act, len(list(same))) for act, same in groupby(acts))
        sentences.append(f"{agent}: {', '.join(a + f' {n} times' * (n > 1) for a, n in counts)}.")
    return _text(" ".join(sentences))


def _paragraph(line: Line) -> str:
    who, text = _text(line.agent) or "Someone", _text(line.text) or "…"
    if line.kind == "speech":
        how = (line.manner != "say" and line.manner, line.to and f"to {line.to}")
        direction = _text(" ".join(str(part) for part in how if part))
        return f"**{who}** *({direction})*: {text}" if direction else f"**{who}:** {text}"
    if line.kind in _ASIDES:
        return f"> *{who}, {_ASIDES[line.kind]}:* {text}"
    return {"turning_point": "**» {}**", "thought": "> *{}*"}.get(line.kind, "*{}*").format(text)
