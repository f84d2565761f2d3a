"""Each model call's request and reply, compressed against the calls just before it.

Calls with consecutive `seq` share a Zstandard stream, which is flushed after each, so a row is
complete once it is written. Joining the `transcript` of rows `stream` to `seq` and decompressing
gives two lines of JSON for each call: its request, then its reply. A stream's frame is never
closed, so it has no checksum of its own, and each row carries one instead.
"""

import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import Any

import orjson
import zstandard
from sqlalchemy import select

from longtown.store import tables
from longtown.store.compression import Damaged
from longtown.store.database import Database
from longtown.store.reads import Row, read_rows
from longtown.store.records import InputRecord
from longtown.store.runs import StoredRun
from longtown.world.inputs import ModelCall

# Reading one call decompresses at most this much: a few milliseconds' work.
_STREAM_BYTES = 8_000_000
_STREAM_CALLS = 1000
_KEPT_OFFERS = 16
_PACKING = ("stream", "checksum", "transcript")
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(6, window_log=23)
_EPOCH = datetime.fromtimestamp(0, UTC)


class TranscriptWriter:
    def __init__(self) -> None:
        self._context = zstandard.ZstdCompressor(compression_params=_COMPRESSION)
        self._compressor: Any = None
        self._stream = self._tick = self._bytes = 0
        self._tools: dict[int, tuple[bytes, object]] = {}

    def pack(self, seq: int, record: InputRecord, call: ModelCall) -> tuple[int, int, bytes]:
        """A call's `stream`, `checksum` and `transcript`. Each must be stored before the next."""
        tick = record.key.tick
        full = self._bytes > _STREAM_BYTES or seq - self._stream >= _STREAM_CALLS
        # A fork copies the rows up to a tick, so none may need a row of a later tick.
        if self._compressor is None or full or tick < self._tick:
            self._compressor, self._stream, self._bytes = self._context.compressobj(), seq, 0
        lines = b'{"params":%b,"tools":%b,"messages":%b}\n%b\n' % (
            orjson.dumps(call.params),
            self._json_of(call.tools) if call.tools else b"[]",
            orjson.dumps(call.messages),
            orjson.dumps(record.answer.value),
        )
        self._tick, self._bytes = tick, self._bytes + len(lines)
        packed: bytes = self._compressor.compress(lines)
        packed += self._compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        return self._stream, _checksum(seq, self._stream, record.digest, packed), packed

    def _json_of(self, tools: list[dict[str, Any]]) -> bytes:
        """Equal offers share one list, so it is serialised only once."""
        if id(tools) not in self._tools:
            if len(self._tools) >= _KEPT_OFFERS:
                self._tools.clear()
            # Holding the list keeps its id from being reused.
            self._tools[id(tools)] = (orjson.dumps(tools), tools)
        return self._tools[id(tools)][0]


class TranscriptReader:
    """It keeps the stream that it is in, so a page in either order is decompressed just once."""

    def __init__(self, db: Database, run: StoredRun, *, requests: bool = True) -> None:
        self._db, self._run, self._requests = db, run, requests
        self._decompressor: Any = None
        self._stream = 0
        self._unpacked: list[bytes] = []

    def unpack(self, row: Row) -> Row:
        """A row of `model_calls`, with its `reply` and `request` in place of its transcript."""
        call = {name: value for name, value in row.items() if name not in _PACKING}
        call["sent_at"] = _as_iso(row["sent_ms"])
        seq, stream = row["seq"], row["stream"]
        if stream != self._stream:
            self._decompressor = zstandard.ZstdDecompressor().decompressobj()
            self._stream, self._unpacked = stream, []
        try:
            packed = self._verified(row)
            if (unread := stream + len(self._unpacked)) <= seq:
                parts = [*self._between(unread, seq), packed]
                self._unpacked += map(self._decompressor.decompress, parts)
            request, reply, _ = self._unpacked[seq - stream].split(b"\n")
            if self._requests:
                call["request"] = orjson.loads(request)
            call["reply"] = orjson.loads(reply)
        except (zstandard.ZstdError, ValueError, IndexError) as error:
            self._stream = 0
            raise self._damaged(row, error) from None
        return call

    def _verified(self, row: Row) -> bytes:
        packed = row["transcript"]
        is_sound = isinstance(packed, bytes) and row["checksum"] == _checksum(
            row["seq"], row["stream"], row["digest"], packed
        )
        if not is_sound:
            raise self._damaged(row, "it does not match its checksum")
        return bytes(packed)

    def _damaged(self, row: Row, cause: object) -> Damaged:
        call = f"model call {row['seq']} of '{self._run.name}', in tick {row['tick']}"
        return Damaged(f"{call}: {cause}")

    def _between(self, first: int, end: int) -> list[bytes]:
        if first == end:
            return []
        c = tables.model_calls.c
        query = select(c.seq, c.tick, c.digest, *(c[name] for name in _PACKING))
        query = query.where(c.run == self._run.id, c.seq >= first, c.seq < end)
        with self._db.reading() as connection:
            found = connection.execute(query.order_by(c.seq)).all()
        if len(found) != end - first:
            raise ValueError("a call before it is missing")
        return [self._verified(row._asdict()) for row in found]


def _checksum(seq: int, stream: int, digest: str, packed: bytes) -> int:
    """It also covers the row's place, and the digest of the request that the row answers."""
    return zlib.crc32(packed, zlib.crc32(f"{seq} {stream} {digest} ".encode()))


def _as_iso(unix_ms: int | None) -> str | None:
    if unix_ms is None:
        return None
    return (_EPOCH + timedelta(milliseconds=unix_ms)).isoformat(timespec="milliseconds")


def read_model_calls(db: Database, run: StoredRun, **filters: Any) -> Iterator[Row]:
    """Rows of `model_calls`, each with its `reply` and `request`: `messages`, `tools`, `params`."""
    # Else the error about a damaged row would keep the connection open.
    with closing(read_rows(db, run, "model_calls", **filters)) as rows:
        yield from map(TranscriptReader(db, run).unpack, rows)
