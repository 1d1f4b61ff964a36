"""Tables for people to open in a spreadsheet."""

import pandas as pd

# Where a spreadsheet could see a cell begin with a formula, whichever separator its locale splits on.
_FORMULA_START = r"""(^|[;\t\r\n])([\s"]*[=+\-@])"""


def to_spreadsheet(rows: pd.DataFrame, has_decimal_comma: bool = False) -> bytes:
    """CSV with the byte-order mark that Excel needs for accents, and no text that it would run as a formula."""
    separator, decimal = (";", ",") if has_decimal_comma else (",", ".")
    return guarded(rows).to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\r\n").encode("utf-8-sig")


def guarded(rows: pd.DataFrame) -> pd.DataFrame:
    safe = rows.copy(deep=False)
    for name in (name for name in rows.columns if rows[name].dtype == "str"):
        safe[name] = rows[name].str.replace(_FORMULA_START, r"\1'\2", regex=True)
    return safe


def without_guards(cells: pd.Series) -> pd.Series:
    """Text as it was before `to_spreadsheet` guarded it."""
    return cells.str.replace(_FORMULA_START.replace(")(", ")'("), r"\1\2", regex=True)
