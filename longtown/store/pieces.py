"""Storing each repeated part of a request once.

A request's JSON is cut at line ends and between objects. Each cut is a row of `pieces`, and the
request is kept as their ids, such as "1-40,97,12". Joining those pieces gives it back exactly.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from longtown.world.inputs import ModelCall

_REMEMBERED = 8192
# After a line, after a memory's "[id] " so that its witnesses share its text, and between objects.
_CUTS = ((b"\\n", b"\\n\0"), (b"] ", b"] \0"), (b"},{", b"},\0{"))


class _Recent:
    """A mapping that forgets what has not been used for a while, so memory stays bounded."""

    def __init__(self, size: int) -> None:
        self.young: dict[bytes, Any] = {}
        self.old: dict[bytes, Any] = {}
        self._size = size

    def age(self) -> None:
        if len(self.young) > self._size:
            self.young, self.old = {}, self.young


class Cutter:
    def __init__(self, last_id: int, agents: int) -> None:
        self._last_id = last_id
        self._ids = _Recent(_REMEMBERED + 64 * agents)
        self._parts = _Recent(64 + 4 * agents)
        self._tools: dict[int, tuple[int, object]] = {}
        self.new: list[tuple[int, str]] = []  # Pieces to store before anything that cites them.

    def piece(self, text: bytes) -> int:
        id: int | None = self._ids.young.get(text) or self._ids.old.get(text)
        if id is None:
            id = self._last_id = self._last_id + 1
            self.new.append((id, text.decode()))
        self._ids.young[text] = id
        return id

    def request(self, call: ModelCall) -> str:
        self._ids.age()
        self._parts.age()
        tools = [self._tools.get(id(tool)) or self._tool(tool) for tool in call.tools[1:]]
        head = b'{"params":%b,"tools":%b' % (
            orjson.dumps(call.params),
            orjson.dumps(call.tools[:1])[:-1],
        )
        spans = (
            [self._part(head), _as_ranges([piece for piece, _ in tools])]
            if tools
            else [self._part(head)]
        )
        parts = [b'],"messages":[', *[orjson.dumps(message) + b"," for message in call.messages]]
        parts[-1] = parts[-1].removesuffix(b",") + b"]}"
        return ",".join(spans + [self._part(part) for part in parts])

    def _tool(self, schema: dict[str, Any]) -> tuple[int, object]:
        """A tool's schema is one object for a whole process, so it is serialised only once."""
        if len(self._tools) > _REMEMBERED // 8:
            self._tools.clear()
        # Holding the object keeps its id from being reused.
        known = self._tools[id(schema)] = (self.piece(b"," + orjson.dumps(schema)), schema)
        return known

    def _part(self, part: bytes) -> str:
        ids: str | None = self._parts.young.get(part) or self._parts.old.get(part)
        if ids is None:
            marked = part
            for boundary, cut in _CUTS:
                marked = marked.replace(boundary, cut)
            cuts = marked.split(b"\0")
            known = self._ids.young.get
            ids = _as_ranges([known(cut) or self.piece(cut) for cut in cuts])
        self._parts.young[part] = ids
        return ids


def piece_ids(request: str) -> Iterator[int]:
    for span in request.split(","):
        first, _, last = span.partition("-")
        yield from range(int(first), int(last or first) + 1)


def joined(request: str, texts: Mapping[int, str]) -> dict[str, Any]:
    """The request's `messages`, `tools` and `params`."""
    whole: dict[str, Any] = orjson.loads("".join([texts[id] for id in piece_ids(request)]))
    return whole


def _as_ranges(ids: list[int]) -> str:
    spans = []
    first = last = ids[0]
    for id in (*ids[1:], 0):
        if id != last + 1:
            spans.append(str(first) if first == last else f"{first}-{last}")
            first = id
        last = id
    return ",".join(spans)
