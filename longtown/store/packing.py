"""Compressing what SQL need not read: snapshots, and the detail of the daily metrics."""

import zstandard

from longtown.errors import BadInput


class Damaged(BadInput):
    def __init__(self, cause: object) -> None:
        super().__init__(f"The database is damaged ({cause}). Restore a copy.")


def pack(data: bytes) -> bytes:
    return zstandard.compress(data, 1)


def unpack(packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError as error:
        raise Damaged(error) from None
