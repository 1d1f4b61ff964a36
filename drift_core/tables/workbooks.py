"""Tables in the sheets of a workbook."""

import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import BinaryIO

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from drift_core.errors import DriftgateError
from drift_core.tables import grid
from drift_core.tables.table import Table

# A sheet is loaded as one rectangle, so a larger one must be at least this full.
_SMALL_AREA, _LEAST_FILLED = 5_000_000, 0.05
_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def sheet_tables(source: str, file: BinaryIO, known: Collection[str]) -> list[Table]:
    """One for each visible sheet that has a header. The first one's notes name the other sheets."""
    tables, notes, heads = [], [], []
    with CalamineWorkbook.from_filelike(file) as book:
        for sheet in book.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                notes.append(f"the hidden sheet {sheet.name} was left out")
                continue
            records = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
            heads += (head := records[: grid.HEADER_WITHIN_ROWS])
            if header := grid.Header.find(head, known):
                place, below = f"{source} (sheet {sheet.name})", records[header.first_row - 1 :]
                body = grid.Body.of(place, enumerate(below, header.first_row), len(header.titles), is_text=False)
                tables.append(grid.table_of(place, header, body))
            else:
                notes.append(f"the sheet {sheet.name} has no known column, and was left out")
    if not tables:
        raise grid.NoHeaderError.of(source, heads)
    return [replace(tables[0], notes=(*tables[0].notes, *notes)), *tables[1:]]


def require_no_stray_cell(source: str, archive: zipfile.ZipFile) -> None:
    for name in (name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
        sheet = archive.read(name)
        if (corner := _CORNER.search(sheet, endpos=2000)) and _area([corner.groups()]) <= _SMALL_AREA:
            continue
        cells = _FILLED_CELL.findall(sheet)
        if cells and _area(cells) > max(_SMALL_AREA, len(cells) / _LEAST_FILLED):
            furthest = max(cells, key=lambda cell: _area([cell]))
            raise DriftgateError(
                f"{source} has a stray cell at {b''.join(furthest).decode()}, far from its table. "
                "Delete the rows and columns beyond the table, and save it again."
            )


def _area(cells: Iterable[tuple[bytes, ...]]) -> int:
    columns, rows = zip(*cells, strict=True)
    last = max(set(columns), key=lambda letters: (len(letters), letters))
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last[::-1])) * max(map(int, rows))
