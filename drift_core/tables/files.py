"""Opens each kind of file, compressed or not, after checking its size."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from python_calamine import CalamineError

from drift_core.decimal_mark import DecimalMark
from drift_core.errors import DriftgateError
from drift_core.tables import grid
from drift_core.tables.cells import without_categories
from drift_core.tables.delimited import decode, delimited_table
from drift_core.tables.table import Table
from drift_core.tables.workbooks import require_no_stray_cell, sheet_tables

MAX_BYTES = 2 * 10**9
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
UNPACKERS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_FAULTS = (OSError, ValueError, EOFError, RecursionError, CalamineError, pa.ArrowException, RuntimeError)
_FAULTS_OF_PACKING = (zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def read_tables(path: Path, known: Collection[str], decimal: DecimalMark | None = None) -> list[Table]:
    """The file's table, or one per sheet or member. `known` holds the names by which a header is recognised."""
    with explained(str(path)), path.open("rb") as file:
        _require_size(str(path), path.stat().st_size)
        return [replace(table, decimal=decimal) for table in tables_in(str(path), path.name, file, known)]


def tables_in(source: str, name: str, file: BinaryIO, known: Collection[str]) -> list[Table]:
    """The ending of `name` tells the kind of file."""
    suffix = PurePath(name).suffix.lower()
    if suffix in UNPACKERS:
        return tables_in(source, PurePath(name).stem, UNPACKERS[suffix](file), known)
    if suffix == ".zip":
        return list(_members(source, zipfile.ZipFile(file), known))
    if suffix in PARQUET:
        parquet = pq.ParquetFile(file)
        grid.require_within_limits(source, parquet.metadata.num_rows, parquet.metadata.num_columns)
        return [arrow_table(source, parquet.read())]
    content = _within_limits(source, file, is_text=suffix not in WORKBOOKS)
    if suffix == ".json":
        return [odata_table(source, json.loads(decode(content)))]
    if suffix not in WORKBOOKS:
        return [delimited_table(source, content, known)]
    if zipfile.is_zipfile(io.BytesIO(content)):
        _require_size(source, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        require_no_stray_cell(source, zipfile.ZipFile(io.BytesIO(content)))
    return sheet_tables(source, io.BytesIO(content), known)


@contextmanager
def explained(source: str) -> Iterator[None]:
    try:
        yield
    except (*_FAULTS, *_FAULTS_OF_PACKING) as error:
        raise DriftgateError(
            f"Can't read {source}: {getattr(error, 'strerror', None) or error}. Give a CSV, Excel, Parquet or JSON "
            "file whose name ends accordingly."
        ) from None


def arrow_table(source: str, cells: pa.Table) -> Table:
    for position, column in enumerate(cells.columns):
        # One blank makes floats of whole numbers, in which long ids would lose their last digits.
        if pa.types.is_integer(column.type) and column.null_count and (pc.max(pc.abs(column)).as_py() or 0) > 2**53:
            cells = cells.set_column(position, cells.column_names[position], column.cast(pa.string()))
    return frame_table(source, cells.to_pandas(ignore_metadata=True).drop(columns="__index_level_0__", errors="ignore"))


def frame_table(source: str, cells: pd.DataFrame) -> Table:
    named_levels = [name for name in cells.index.names if name is not None and name not in cells.columns]
    cells = without_categories(cells.reset_index(named_levels) if named_levels else cells).infer_objects()
    return grid.named_table(source, list(cells.columns), cells.set_axis(range(1, len(cells) + 1)))


def odata_table(source: str, reply: object) -> Table:
    rows = reply.get("value") if isinstance(reply, dict) else None
    if not isinstance(reply, dict) or not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise DriftgateError(f'{source} is not an OData reply: it has no list of rows under "value".')
    cells = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    table = grid.named_table(source, list(cells.columns), cells)
    notes = ("it is one page of a longer reply",) if "@odata.nextLink" in reply else ()
    return replace(table, decimal=DecimalMark.POINT, notes=notes)


def _members(source: str, archive: zipfile.ZipFile, known: Collection[str]) -> Iterator[Table]:
    _require_size(source, sum(member.file_size for member in archive.infolist()))
    names = [name for name in archive.namelist() if not name.endswith("/") and not PurePath(name).name.startswith(".")]
    if not names or any(name.lower().endswith(".zip") for name in names):
        raise ValueError("it holds no file, or another archive")
    for name in sorted(names):
        member: Any = archive.open(name)
        yield from tables_in(f"{source} ({name})", name, member, known)


def _within_limits(source: str, file: BinaryIO, *, is_text: bool) -> bytes:
    """Counted before it is held, so that a refusal takes no memory."""
    size = lines = 0
    for block in iter(partial(file.read, 2**22), b""):
        size, lines = size + len(block), lines + (block.count(b"\n") or block.count(b"\r"))
        _require_size(source, size)
        grid.require_within_limits(source, lines if is_text else 0, 0)
    file.seek(0)
    return file.read()


def _require_size(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DriftgateError(f"{source} holds {size:,} bytes or more, and the limit is {MAX_BYTES:,}. Split it.")
