"""Compressing what SQL need not read: snapshots, and the detail of the daily metrics."""

import zstandard

from longtown.errors import BadInput


class Damaged(BadInput):
    """Its argument is the cause alone, so that it crosses between processes unchanged."""

    def __str__(self) -> str:
        return f"The database is damaged ({self.args[0]}). Restore a copy."


def pack(data: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(data)


def unpack(packed: bytes) -> bytes:
    # `zstandard.decompress` would trust the size in the header, and check nothing if that is 0.
    stream = zstandard.ZstdDecompressor().decompressobj()
    try:
        data = stream.decompress(packed)
    except zstandard.ZstdError as error:
        raise Damaged(str(error)) from None
    if not stream.eof:
        raise Damaged("a compressed value is cut short")
    return data
