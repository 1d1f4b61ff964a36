"""Numbers as people write them. Text is read both ways, with a decimal point and with a decimal comma."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from drift_core.decimal_mark import DecimalMark

NO_VALUE = ("-", "--", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#n/d", "n/a", "n/d", "na", "nan", "nd", "none", "null")

_SPACE = "[\\s\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}]"
_MAYBE_GROUPED = r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}"
_TIDYING = (
    ("\N{MINUS SIGN}", "-"),
    (rf"(?i)^R?\${_SPACE}*-$", "0"),  # How the accounting format shows zero.
    (r"(?i)^'|R?\$|[€£]|%$", ""),
    (rf"^{_SPACE}+|{_SPACE}+$", ""),
    (r"^\((.*)\)$", r"-\1"),
    (rf"^([+-]){_SPACE}+", r"\1"),
    (_SPACE, " "),
)


def plain_floats(text: pd.Series) -> pd.Series | None:
    """None unless each cell is a finite number as a program writes it, and any point can only be a decimal one."""
    try:
        values = pa.array(text).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    numbers = values.to_numpy(zero_copy_only=False)
    if np.isfinite(numbers).sum() + values.null_count < len(numbers):
        return None
    first = text.iloc[:1000]
    shows_its_point = (first.str.contains(".", regex=False) & ~first.str.fullmatch(_MAYBE_GROUPED)).any()
    return (
        pd.Series(numbers, index=text.index)
        if shows_its_point or not text.str.contains(".", regex=False).any()
        else None
    )


def readings(text: pd.Series) -> dict[DecimalMark, pd.Series]:
    """Each cell's value under each mark; NaN where it is not a number that way."""
    with suppress(pa.ArrowInvalid):  # Most columns are plain, and need only the test for points between thousands.
        plain = _to_float(text)
        might_be_grouped = text.str.fullmatch(_MAYBE_GROUPED)
        with_comma = plain.mask(text.str.contains(".", regex=False))
        return {DecimalMark.POINT: plain, DecimalMark.COMMA: with_comma.mask(might_be_grouped, (plain * 1000).round())}
    for pattern, replacement in _TIDYING:
        text = text.str.replace(pattern, replacement, regex=True)
    return {DecimalMark.POINT: _read(text, ".", ","), DecimalMark.COMMA: _read(text, ",", ".")}


def _read(text: pd.Series, decimal: str, thousands: str) -> pd.Series:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([ {thousands}][0-9]{{3}})+)"
    valid = text.where(text.str.fullmatch(rf"[+-]?({whole}(\{decimal}[0-9]*)?|\{decimal}[0-9]+)([eE][+-]?[0-9]+)?"))
    return _to_float(valid.str.replace(f"[ {thousands}]", "", regex=True).str.replace(decimal, "."))


def _to_float(text: pd.Series) -> pd.Series:
    values = pd.Series(pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False), index=text.index)
    return values.where(np.isfinite(values))
