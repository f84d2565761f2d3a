"""Each model call's request and reply, compressed against the calls just before it.

Calls with consecutive `seq` share a Zstandard stream, which is flushed after each, so a row is
complete once it is written. Joining the `transcript` of rows `stream` to `seq` and decompressing
gives two lines of JSON for each call: its request, then its reply. A stream's frame is never
closed; docs/storage.md says how to close it for a tool that minds.
"""

from collections.abc import Iterator
from typing import Any

import orjson
import zstandard
from sqlalchemy import select

from longtown.store import tables
from longtown.store.database import Database
from longtown.store.packing import Damaged
from longtown.store.reads import Row, read_rows
from longtown.store.runs import StoredRun
from longtown.world.inputs import ModelCall

# Reading one call decompresses at most this much: a few milliseconds' work.
_STREAM_BYTES = 8_000_000
_STREAM_CALLS = 1000
_KEPT_SCHEMAS = 4096
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(6, window_log=23)


class TranscriptWriter:
    def __init__(self) -> None:
        self._compressor: Any = None
        self._stream = self._tick = self._bytes = 0
        self._schemas: dict[int, tuple[bytes, object]] = {}

    def pack(self, seq: int, tick: int, call: ModelCall, reply: Any) -> tuple[int, bytes]:
        """A call's `stream` and `transcript`. Each must be stored before the next one is."""
        full = self._bytes > _STREAM_BYTES or seq - self._stream >= _STREAM_CALLS
        # A fork copies the rows up to a tick, so none may need a row of a later tick.
        if self._compressor is None or full or tick < self._tick:
            compressor = zstandard.ZstdCompressor(compression_params=_COMPRESSION)
            self._compressor, self._stream, self._bytes = compressor.compressobj(), seq, 0
        known = self._schemas.get
        lines = b'{"params":%b,"tools":[%b],"messages":%b}\n%b\n' % (
            orjson.dumps(call.params),
            b",".join([(known(id(tool)) or self._schema(tool))[0] for tool in call.tools]),
            orjson.dumps(call.messages),
            orjson.dumps(reply),
        )
        self._tick, self._bytes = tick, self._bytes + len(lines)
        packed: bytes = self._compressor.compress(lines)
        return self._stream, packed + self._compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)

    def _schema(self, tool: dict[str, Any]) -> tuple[bytes, object]:
        """A tool's schema is one object for a whole process, so it is serialised only once."""
        if len(self._schemas) > _KEPT_SCHEMAS:
            self._schemas.clear()
        # Holding the object keeps its id from being reused.
        known = self._schemas[id(tool)] = (orjson.dumps(tool), tool)
        return known


class TranscriptReader:
    """It keeps the stream that it is in, so a page in either order is decompressed just once."""

    def __init__(self, db: Database, run: StoredRun, *, requests: bool = True) -> None:
        self._db, self._run, self._requests = db, run, requests
        self._decompressor: Any = None
        self._stream = 0
        self._unpacked: list[bytes] = []

    def unpack(self, row: Row) -> Row:
        """A row of `model_calls`, with its `reply` and `request` in place of its transcript."""
        call, seq = dict(row), row["seq"]
        stream, packed = call.pop("stream"), call.pop("transcript")
        if stream != self._stream:
            self._decompressor = zstandard.ZstdDecompressor().decompressobj()
            self._stream, self._unpacked = stream, []
        try:
            if (unread := stream + len(self._unpacked)) <= seq:
                parts = [*self._between(unread, seq), packed]
                self._unpacked += map(self._decompressor.decompress, parts)
            request, reply, _ = self._unpacked[seq - stream].split(b"\n")
            if self._requests:
                call["request"] = orjson.loads(request)
            call["reply"] = orjson.loads(reply)
        except (zstandard.ZstdError, ValueError, IndexError) as error:
            self._stream = 0
            raise Damaged(f"model call {seq} of '{self._run.name}': {error}") from None
        return call

    def _between(self, first: int, end: int) -> list[bytes]:
        if first == end:
            return []
        c = tables.model_calls.c
        query = select(c.transcript).where(c.run == self._run.id, c.seq >= first, c.seq < end)
        with self._db.reading() as connection:
            found = list(connection.scalars(query.order_by(c.seq)))
        if len(found) != end - first:
            raise ValueError("a call before it is missing")
        return found


def read_model_calls(db: Database, run: StoredRun, **filters: Any) -> Iterator[Row]:
    """Rows of `model_calls`, each with its `reply` and `request`: `messages`, `tools`, `params`."""
    return map(TranscriptReader(db, run).unpack, read_rows(db, run, "model_calls", **filters))
