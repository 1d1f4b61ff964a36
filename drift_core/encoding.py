"""Values as bytes, the same on every run."""

import hashlib

import pandas as pd
import pydantic_core

# Where a spreadsheet could see a cell begin with a formula, whichever separator its locale splits on.
_FORMULA_START = r"""(^|[;\t\r\n])([\s"]*[=+\-@])"""


def to_json(value: object) -> bytes:
    return pydantic_core.to_json(value, indent=2, inf_nan_mode="null") + b"\n"


def to_spreadsheet(rows: pd.DataFrame, has_decimal_comma: bool = False) -> bytes:
    """CSV with the byte-order mark that Excel needs for accents, and no text that it would run as a formula."""
    safe = rows.copy(deep=False)
    for name in (name for name in rows.columns if rows[name].dtype == "str"):
        safe[name] = rows[name].str.replace(_FORMULA_START, r"\1'\2", regex=True)
    separator, decimal = (";", ",") if has_decimal_comma else (",", ".")
    return safe.to_csv(index=False, sep=separator, decimal=decimal, lineterminator="\r\n").encode("utf-8-sig")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprint(*values: object) -> str:
    """A short name for these values that changes when any of them does."""
    return sha256(to_json(values))[:16]
