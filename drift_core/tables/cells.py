"""The types that a cell can have: text, a number, a count or a truth. A cell that doesn't fit becomes missing."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# What spreadsheets and web pages leave around a cell, unseen.
PADDING = " \t\r\n\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
TRUTH_BY_WORD = {"true": True, "verdadeiro": True, "false": False, "falso": False}

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")


def cell_text(cell: object) -> str:
    """A whole number has no decimals."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def trimmed(cells: pd.Series, padding: str | None = None) -> pd.Series:
    """Text without the white space around it, or without `padding`. What is then blank is missing."""
    text = cells.astype("str").str.strip(padding)
    return text.where(text != "")


def as_text(cells: pd.Series) -> pd.Series:
    """What a person would see in each cell."""
    if cells.dtype != "str" and cells.dtype.kind not in "iu":
        cells = cells.astype(object).map(cell_text, "ignore")
    return trimmed(cells, PADDING)


def one_spelling(text: pd.Series) -> pd.Series:
    """Accents and spaces that look alike become alike."""
    return text if text.str.isascii().all() else text.str.normalize("NFC").str.replace("\N{NO-BREAK SPACE}", " ")


def is_among(text: pd.Series | pd.Index, others: pd.Series | pd.Index) -> NDArray[np.bool_]:
    """As `isin`, which would take the others through Python one at a time."""
    cells, known = (pa.array(each, pa.large_string()) for each in (text, others))
    return np.asarray(pc.is_in(cells, known), dtype=bool)


def as_number(cells: pd.Series) -> pd.Series:
    """Finite floats. `Table.numbers` reads the ways in which people write them."""
    if cells.dtype.kind not in "iuf":
        cells = pd.to_numeric(cells.astype("str"), errors="coerce")  # Through text, so True is not 1.
    numbers = cells.astype("float64")
    return numbers.where(np.isfinite(numbers))


def is_count(numbers: pd.Series) -> pd.Series:
    """Whole, not negative, and small enough for a float to hold exactly."""
    return numbers.between(0, 2**53) & (numbers % 1 == 0)


def as_count(cells: pd.Series) -> pd.Series:
    numbers = as_number(cells)
    return numbers.where(is_count(numbers)).astype("Int64")


def as_truth(cells: pd.Series) -> pd.Series:
    return as_text(cells).str.lower().map(TRUTH_BY_WORD).astype("boolean")


def as_own_type(cells: pd.Series) -> pd.Series:
    """Floats, truths or text, whichever the column holds. Users store hashes of the result, so it must not change."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in _NUMBER_KINDS:
        return cells.astype("float64")
    return cells.astype("boolean") if kind == "boolean" else trimmed(cells)


def without_categories(rows: pd.DataFrame) -> pd.DataFrame:
    """Whether a writer chose to store a column as categories says nothing of its type."""
    names = rows.select_dtypes("category").columns
    return rows.astype(dict.fromkeys(names, object)).infer_objects() if len(names) else rows
