"""A temporary file that holds rows by period, so that a log may be in any order and far larger than memory."""

import os
import threading
import weakref
from dataclasses import dataclass
from tempfile import TemporaryFile

import pyarrow as pa


@dataclass(frozen=True)
class Place:
    start: int
    size: int


class Spool:
    def __init__(self) -> None:
        self._file, self._lock = TemporaryFile(), threading.Lock()  # noqa: SIM115 (it closes with the spool)
        weakref.finalize(self, self._file.close)

    def put(self, rows: pa.Table) -> Place:
        content = as_bytes(rows)
        with self._lock:
            start = self._file.tell()
            self._file.write(content)
            self._file.flush()
        return Place(start, len(content))

    def get(self, place: Place) -> pa.Table:
        return from_bytes(os.pread(self._file.fileno(), place.size, place.start))


def as_bytes(rows: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    return sink.getvalue()


def from_bytes(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
