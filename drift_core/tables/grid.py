"""Finds the table in a sheet or a text file: below its titles, and without its empty rows and footnotes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.tables.cells import as_text
from drift_core.tables.table import Table, column_key

MAX_ROWS = 20_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN_ROWS = 50

Record = Sequence[object]

_ROWS_PER_CHUNK = 50_000


def header_score(record: Record, known: Collection[str]) -> int:
    return len({column_key(cell) for cell in record[:MAX_COLUMNS]}.intersection(known))


def require_within_limits(source: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise DriftgateError(f"{source} is past the limit of {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns. Split it.")


def named_table(source: str, titles: Record, cells: pd.DataFrame) -> Table:
    """Key the columns by their titles, and leave out those that have none."""
    keys = pd.Index([column_key(title) for title in titles], dtype="str")
    if len(repeated := keys[keys.duplicated() & (keys != "")]):
        raise DriftgateError(f"{source} has more than one column named {repeated[0]}. Rename or remove one.")
    cells = cells.set_axis(keys, axis="columns")
    has_unnamed = bool(cells.loc[:, keys == ""].notna().any(axis=None))
    shown = dict(zip(keys, as_text(pd.Series(titles, dtype=object)), strict=True))
    notes = ("a column with no title was left out",) if has_unnamed else ()
    return Table(source, cells.loc[:, keys != ""], {key: shown[key] for key in keys if key}, notes=notes)


def find_table(source: str, records: Iterator[Record], known: Collection[str], *, is_text: bool) -> Table | None:
    """The header is the early row with the most `known` column keys. None if no row has any."""
    head = list(islice(records, HEADER_WITHIN_ROWS))
    scores = [header_score(record, known) for record in head]
    if not any(scores):
        return None
    titles_above = scores.index(max(scores))
    header = list(head[titles_above])
    while not column_key(header[-1]):
        header.pop()
    cells, short_rows = _body(source, chain(head[titles_above + 1 :], records), titles_above + 2, len(header), is_text)
    table = named_table(source, header, cells)
    table = replace(table, short_rows=short_rows, left_out={"above the header": titles_above} if titles_above else {})
    return _without_clutter(table.keep(table.rows.notna().any(axis="columns"), "empty"))


def _body(
    source: str, records: Iterator[Record], first_row: int, width: int, is_text: bool
) -> tuple[pd.DataFrame, list[int]]:
    chunks, short_rows, start = [], [], first_row
    while True:
        chunk = list(islice(records, _ROWS_PER_CHUNK))
        require_within_limits(source, start + len(chunk), width)
        for position, record in ((at, record) for at, record in enumerate(chunk) if len(record) != width):
            if any(str(cell).strip() for cell in record[width:]):
                raise DriftgateError(
                    f"{source}, row {start + position}: it has more fields than the header's {width}. A value that "
                    "holds the separator, such as a decimal comma, needs quotes. Mend the row."
                )
            if len(record) < width:
                short_rows.append(start + position)
            chunk[position] = [*record, *[""] * width][:width]
        raw = pd.DataFrame(chunk, index=range(start, start + len(chunk)), columns=range(width), dtype=object)
        chunks.append(pd.DataFrame({at: _blanks_missing(raw[at], is_text) for at in raw}))
        start += len(chunk)
        if len(chunk) < _ROWS_PER_CHUNK:
            return pd.concat(chunks), short_rows


def _blanks_missing(cells: pd.Series, is_text: bool) -> pd.Series:
    return as_text(cells.astype("str")) if is_text else cells.where(as_text(cells).notna())


def _without_clutter(table: Table) -> Table:
    first, titles = table.rows.columns[0], list(table.titles.values())
    first_cells = as_text(table.rows[first])
    suspects = table.rows[first_cells.str.lower() == titles[0].lower()]
    repeats = [row for row, *cells in suspects.itertuples() if [column_key(cell) for cell in cells] == [*table.titles]]
    table = table.keep(~table.rows.index.to_series().isin(repeats), "repeats of the header")
    # A footnote is words alone in the first cell, with no data below it.
    is_words = first_cells[table.rows.index].str.contains(r"^\D.*[ :]")
    is_note = is_words & (table.rows.count(axis="columns") == 1) & (len(titles) > 1)
    return table.keep(~is_note[::-1].cummin()[::-1].astype(bool), "notes below the table")
