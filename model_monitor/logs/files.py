"""A log in a file, or in a folder of them, on this machine or in an object store."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.json as arrow_json
import pyarrow.parquet as pq

from drift_core.errors import DriftgateError, without_credentials
from drift_core.storage.encoding import sha256
from drift_core.tables import Table, frame_table
from drift_core.tables.cells import as_text
from drift_core.tables.files import PARQUET, UNPACKERS, WORKBOOKS, arrow_table, explained, tables_in
from model_monitor.logs.pieces import Piece, joined

PIECE_BYTES = 2**24
PIECE_ROWS = 250_000
DAMAGED = "half-written or damaged"

_JSON_LINES = (".jsonl", ".ndjson", ".json")
_PLAIN_TEXT = (*_JSON_LINES, ".csv", ".tsv")


class Files:
    def __init__(self, location: str, known: Collection[str]) -> None:
        self._title, self._known = without_credentials(location), known
        with self._explained():
            self._files, self._root = fsspec.url_to_fs(location, use_listings_cache=False)

    def stamps(self) -> dict[str, str]:
        """By name, with numbers in their order. What a writer hides, with a dot or an underscore, is passed over."""
        with self._explained():
            if not self._files.exists(self._root):
                raise FileNotFoundError("there is no such file or folder")
            found = self._files.find(self._root, detail=True)
        stamps = {
            path.removeprefix(self._root).lstrip("/"): str([facts.get(key) for key in ("size", "mtime", "ETag")])
            for path, facts in found.items()
        }
        names = (name for name in stamps if not re.search(r"(^|/)[._~]", name))
        return {name: stamps[name] for name in sorted(names, key=lambda name: re.sub(r"\d+", _padded, name))}

    def cut(self, part: str, stamp: str) -> tuple[Piece, ...]:
        suffix = _unrotated(self._path(part)).suffix
        if part and not _kind(part):
            return ()
        with self._opened(part) as file:
            if part and suffix in UNPACKERS and not _unpacks_whole(UNPACKERS[suffix](file)):
                return ()
            if suffix in PARQUET:
                try:
                    sizes = pq.read_metadata(file)
                except pa.ArrowInvalid:  # Its footer is written last.
                    if part:
                        return ()
                    raise
                groups = [sizes.row_group(group).num_rows for group in range(sizes.num_row_groups)]
                return tuple(Piece(part, stamp, start, end) for start, end in pairwise(_cuts(groups)))
            return tuple(_blocks(part, file, suffix in _JSON_LINES)) if suffix in _PLAIN_TEXT else (Piece(part, stamp),)

    def read(self, piece: Piece) -> Table:
        name = _unrotated(self._path(piece.part))
        unit = "row group" if name.suffix in PARQUET else "byte"
        source = self._source(piece.part) + (f" (from {unit} {piece.start:,})" if piece.start else "")
        with self._opened(piece.part) as file:
            if name.suffix in PARQUET:
                groups = pq.ParquetFile(file).read_row_groups(range(piece.start, piece.end))
                return arrow_table(source, _flat(groups))
            if name.suffix in _PLAIN_TEXT:
                header = file.readline() if piece.start and name.suffix not in _JSON_LINES else b""
                file.seek(piece.start)
                file = io.BytesIO(header + file.read(piece.end - piece.start))
            if _kind(name.name) in _JSON_LINES:
                return _json_lines(source, UNPACKERS.get(name.suffix, lambda plain: plain)(file).read())
            tables = [each.keep(each.is_whole, DAMAGED) for each in tables_in(source, name.name, file, self._known)]
            if name.suffix in _PLAIN_TEXT and not file.getvalue().endswith((b"\n", b"\r", b'"', b"\0")):
                tables = [_without_cut_cell(each) for each in tables]
        return replace(joined(source, tables), short_rows=(), long_rows=())

    def _path(self, part: str) -> str:
        return f"{self._root.rstrip('/')}/{part}" if part else str(self._root)

    def _source(self, part: str) -> str:
        return f"{self._title.rstrip('/')}/{part}" if part else self._title

    @contextmanager
    def _opened(self, part: str) -> Iterator[Any]:
        with self._explained(), explained(self._source(part)), self._files.open(self._path(part), "rb") as file:
            yield file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DriftgateError:
            raise
        except Exception as error:  # An object store's client raises classes of its own.
            raise DriftgateError(f"Can't read {self._title}: {error}.") from error


def _unrotated(name: str) -> PurePosixPath:
    """In lower case, and without the date or number that rotation adds, as in log.csv.1.gz."""
    return PurePosixPath(re.sub(r"(?<=[a-z])[.-]\d[\d_-]*(?=(\.gz|\.bz2|\.xz)?$)", "", name.lower()))


def _unpacks_whole(file: Any) -> bool:
    try:
        while file.read(PIECE_BYTES):
            pass
    except EOFError:
        return False
    return True


def _without_cut_cell(table: Table) -> Table:
    """A last line with no end may stop inside its last cell, as 5 for 5106.9. One that reached its decimals counts."""
    cells = as_text(table.rows.iloc[:, -1]).fillna("")
    if cells.empty or re.search(r"[.,]\d", cells.iloc[-1]) or len(cells.iloc[-1]) == cells.str.len().max():
        return table
    return table.keep(cells.index.to_series() != cells.index[-1], DAMAGED)


def _kind(name: str) -> str | None:
    path = _unrotated(name)
    suffix = path.with_suffix("").suffix if path.suffix in UNPACKERS else path.suffix
    return suffix if suffix in (*_PLAIN_TEXT, *PARQUET, *WORKBOOKS) else None


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


def _cuts(group_sizes: list[int]) -> Iterator[int]:
    yield 0
    rows = 0
    for end, size in enumerate(group_sizes, 1):
        rows += size
        if rows >= PIECE_ROWS or end == len(group_sizes):
            yield end
            rows = 0


def _blocks(part: str, file: Any, is_json: bool) -> Iterator[Piece]:
    """Whole lines, each block stamped by its bytes, so that appending to a file changes only its last piece."""
    start, first_line = 0, b"" if is_json else file.readline()
    file.seek(0)
    while block := file.read(PIECE_BYTES) + file.readline():
        is_open = not is_json and b'"' in block and block.count(b'"') % 2
        while is_open and (line := file.readline()):  # A quoted cell can hold the end of a line.
            block, is_open = block + line, not line.count(b'"') % 2
        if is_open:  # It was cut off inside its quotes.
            block = block[: block.rfind(b"\n", 0, block.rfind(b'"')) + 1]
        if block.strip() and (is_json or start or b"\n" in block or b"\r" in block):
            yield Piece(part, sha256(first_line + block), start, start + len(block))
        start = file.tell()


def _json_lines(source: str, content: bytes) -> Table:
    """Lines that are not all whole and alike are read one by one."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    with suppress(ValueError, AttributeError):
        # pyarrow would make times of some text, and forget which had named a zone.
        first = json.loads(io.BytesIO(content).readline())
        words = pa.schema({key: pa.string() for key, value in first.items() if isinstance(value, str)})
        options = arrow_json.ParseOptions(explicit_schema=words)
        return arrow_table(source, _flat(arrow_json.read_json(io.BytesIO(content), parse_options=options)))
    lines, records = [line for line in content.splitlines() if line.strip()], []
    for line in lines:
        with suppress(ValueError):
            if isinstance(record := json.loads(line, parse_int=_exact), dict):
                records.append(record)
    if len(lines) > 1 and len(records) < len(lines) / 2:
        raise ValueError("most of its lines are not JSON objects")
    table = frame_table(source, pd.json_normalize(records))
    return replace(table, left_out={DAMAGED: len(lines) - len(records)} if len(records) < len(lines) else {})


def _exact(digits: str) -> int | str:
    """A long id stays text, as a blank beside it would make it a float."""
    return digits if len(digits) > 15 else int(digits)


def _flat(cells: pa.Table) -> pa.Table:
    """An object's fields become columns, as in features.age."""
    while any(pa.types.is_struct(kind) for kind in cells.schema.types):
        cells = cells.flatten()
    return cells
