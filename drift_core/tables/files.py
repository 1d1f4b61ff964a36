"""Opens each kind of file, after checking its size."""

import csv
import io
import json
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from drift_core.errors import DriftgateError
from drift_core.tables import grid
from drift_core.tables.cells import without_categories
from drift_core.tables.numbers import DecimalMark
from drift_core.tables.table import Table

MAX_BYTES = 2 * 10**9

# Left to choose freely, the detector takes Portuguese in Windows-1252 for Central European text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def read_tables(path: Path, known: Collection[str], decimal: DecimalMark | None = None) -> list[Table]:
    """The file's table, or one per sheet. `known` holds the column keys by which a header is recognised."""
    suffix = path.suffix.lower()
    try:
        _require_size(path, path.stat().st_size)
        if suffix == ".json":
            return [odata_table(str(path), json.loads(_decode(path)))]
        read = _parquet if suffix in (".parquet", ".pq") else _workbook if suffix in _WORKBOOKS else _delimited
        tables = read(path, known)
    except (OSError, ValueError, RecursionError, CalamineError, pa.ArrowException, zipfile.BadZipFile) as error:
        raise DriftgateError(
            f"Can't read {path}: {getattr(error, 'strerror', None) or error}. Give a CSV, Excel, Parquet or JSON "
            "file whose name ends accordingly."
        ) from None
    if not tables:
        raise DriftgateError(
            f"{path} has no header in its first {grid.HEADER_WITHIN_ROWS} rows: none of these column names is "
            f"there: {', '.join(known)}."
        )
    return [replace(table, decimal=decimal) for table in tables]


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


def _require_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise DriftgateError(f"{path} holds {size:,} bytes, and the limit is {MAX_BYTES:,}. Split it.")


def _decode(path: Path) -> str:
    match = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)


def _delimited(path: Path, known: Collection[str]) -> list[Table]:
    # As UTF-8 bytes, since StringIO would take four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(_decode(path).encode()), "utf-8", newline="")
    head = list(islice(lines, grid.HEADER_WITHIN_ROWS))
    lines.seek(0)

    def best_score(separator: str) -> int:
        with suppress(csv.Error):
            return max((grid.header_score(row, known) for row in csv.reader(head, delimiter=separator)), default=0)
        return 0

    def records() -> Iterator[grid.Record]:
        reader = csv.reader(lines, delimiter=max(_SEPARATORS, key=best_score), skipinitialspace=True, strict=True)
        try:
            yield from reader
        except csv.Error as error:
            raise DriftgateError(f"{path}, line {reader.line_num}: {error}. Check the quotes up to there.") from None

    table = grid.find_table(str(path), records(), known, is_text=True)
    return [table] if table else []


def _workbook(path: Path, known: Collection[str]) -> list[Table]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _require_size(path, sum(member.file_size for member in archive.infolist()))
    found = {}
    with CalamineWorkbook.from_path(path) as book:
        for name in book.sheet_names:
            records = iter(book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False))
            found[name] = grid.find_table(f"{path} (sheet {name})", records, known, is_text=False)
    tables = [table for table in found.values() if table]
    notes = [f"the sheet {name} has no known column, and was left out" for name, table in found.items() if not table]
    return [replace(table, notes=(*table.notes, *notes)) for table in tables[:1]] + tables[1:]


def _parquet(path: Path, _known: Collection[str]) -> list[Table]:
    with pq.ParquetFile(path) as file:
        grid.require_within_limits(str(path), file.metadata.num_rows, file.metadata.num_columns)
        cells = file.read().to_pandas(ignore_metadata=True).drop(columns="__index_level_0__", errors="ignore")
    return [frame_table(str(path), cells)]
