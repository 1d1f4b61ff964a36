"""Columns of any type, as explanations search them and quarantines match them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drift_core.errors import UsageError

Cell = str | float | int | bool | None
Mask = NDArray[np.bool_]

# Columns that the method derives. A release's own column of the same name comes first.
DERIVED_COLUMNS = ("region", "population_band")

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")
_TRUTH = {"true": True, "false": False}


def comparable(cells: pd.Series) -> pd.Series:
    """Floats, booleans or text, with blank text counted as missing."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in _NUMBER_KINDS:
        return cells.astype("float64")
    if kind == "boolean":
        return cells.astype("boolean")
    text = cells.astype("str").str.strip()
    return text.where(text != "")


def matching(cells: pd.Series, value: str) -> Mask:
    """The cells that equal a typed-in value, in the column's own type. An empty value means missing."""
    cells, value = comparable(cells), value.strip()
    if not value:
        return cells.isna().to_numpy()
    try:
        kind = cells.dtype.kind
        wanted = float(value) if kind == "f" else _TRUTH[value.lower()] if kind == "b" else value
    except (ValueError, KeyError):
        expected = "a number, such as 0 or 2.5" if cells.dtype.kind == "f" else "true or false"
        raise UsageError(f"{value!r} can't be a value of {cells.name}. Give {expected}.") from None
    return (cells == wanted).to_numpy(dtype=bool, na_value=False)


def as_typed(value: Cell) -> str:
    """What to type after COLUMN= in order to match this value."""
    return "" if value is None else repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
