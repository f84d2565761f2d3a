"""A list of ids as short text, such as "1-40,97,12"."""

from collections.abc import Iterator


def as_ranges(ids: list[int]) -> str:
    spans = []
    first = last = ids[0]
    for id in (*ids[1:], 0):
        if id != last + 1:
            spans.append(str(first) if first == last else f"{first}-{last}")
            first = id
        last = id
    return ",".join(spans)


def from_ranges(text: str) -> Iterator[int]:
    for span in filter(None, text.split(",")):
        first, _, last = span.partition("-")
        yield from range(int(first), int(last or first) + 1)
