"""A grid of colours as a PNG, for vision models."""

import struct
import zlib
from functools import cache

from longtown.scenarios.flags.catalogue import COLOUR_RGB, Grid

PIXELS_PER_CELL = 25
_LONGEST_STORED_BLOCK = 0xFFFF


@cache
def as_png(grid: Grid) -> bytes:
    """A four-bit palette image whose bytes are the same on every machine."""
    letters, scale = list(COLOUR_RGB), PIXELS_PER_CELL
    lines = b""
    for row in grid:
        digits = "".join(f"{letters.index(letter):x}" * scale for letter in row)
        lines += (b"\0" + bytes.fromhex(digits + "0" * (len(digits) % 2))) * scale
    header = struct.pack(">IIBBBBB", len(grid[0]) * scale, len(grid) * scale, 4, 3, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + _chunk(b"IHDR", header)
        + _chunk(b"PLTE", b"".join(COLOUR_RGB.values()))
        + _chunk(b"IDAT", _stored(lines))
        + _chunk(b"IEND", b"")
    )


def _stored(data: bytes) -> bytes:
    # Builds of zlib compress differently, and a prompt's digest must not depend on the build.
    stream = b"\x78\x01"
    for start in range(0, len(data), _LONGEST_STORED_BLOCK):
        block = data[start : start + _LONGEST_STORED_BLOCK]
        is_last = start + len(block) == len(data)
        stream += struct.pack("<BHH", is_last, len(block), len(block) ^ 0xFFFF) + block
    return stream + struct.pack(">I", zlib.adler32(data))


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
