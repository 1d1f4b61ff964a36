"""A table's columns in the types that are compared, whatever type they were stored in."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from drift_core.statistics.values import Floats
from drift_core.tables import DecimalMark, Table
from drift_core.tables.cells import TRUTH_BY_WORD, as_text, one_spelling
from drift_core.tables.numbers import NO_VALUE, readings
from model_monitor.method.rows import Kind

_DATE = r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ T]\d\d?:\d\d.*)?"
_DURATION = r"(-?\d+ days?,? \+?)?\d+:\d\d(:\d\d(\.\d+)?)?|P(\d+D)?T[\d.HMS]+"
_NUMBER_BY_WORD = {word: str(int(truth)) for word, truth in TRUTH_BY_WORD.items()}
_INFINITY = r"(?i)[+-]?inf(inity)?"
_SAMPLED_CELLS = 2000


def kind_of(table: Table, key: str) -> Kind:
    """Truths and durations are numbers. A few cells that are no number don't make categories of a quantity."""
    cells = table.rows[key]
    if cells.dtype.kind in "biufmM":
        return "time" if cells.dtype.kind == "M" else "numeric"
    text = _sample(cells)
    if text.str.fullmatch(_DATE).mean() >= 0.95:
        return "time"
    if _holds_durations(cells) or text.str.lower().isin([*_NUMBER_BY_WORD, "0", "1"]).all():
        return "numeric"
    text = text[~text.str.fullmatch(_INFINITY)]
    if len(text) and not text.str.contains(r"[\d$]").any():
        return "categorical"
    numbers = pd.concat(readings(text), axis="columns").bfill(axis="columns").iloc[:, 0]
    others = text[numbers.isna()]
    look_like_codes = (numbers.dropna() % 1 == 0).all() and (
        numbers.nunique() <= 30 or others.str.contains(r"\d").sum() > 2
    )
    return "categorical" if len(others) > 0.05 * len(text) or (len(others) and look_like_codes) else "numeric"


def as_floats(table: Table, key: str) -> Floats:
    """Truths as 1 and 0, and durations in seconds. Infinities stay, to be counted."""
    cells = table.rows[key]
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(dtype=float, na_value=np.nan)
    if cells.dtype.kind == "m":
        return np.asarray(cells.dt.total_seconds())
    if (plain := table.plain_numbers(key)) is not None:
        return plain.to_numpy()
    text = as_text(cells)
    if _holds_durations(cells):
        durations = pd.to_timedelta(text.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True), errors="coerce")
        table.refuse(durations.isna() & text.notna() & ~text.str.lower().isin(NO_VALUE), key, "is not a duration")
        return np.asarray(durations.dt.total_seconds())
    words, is_infinite = text.str.lower().map(_NUMBER_BY_WORD), text.str.fullmatch(_INFINITY)
    finite = cells.mask(words.notna(), words).mask(is_infinite).to_frame(key)
    numbers = replace(table, rows=finite).numbers(key).to_numpy()
    return np.where(is_infinite, np.where(text.str.startswith("-"), -np.inf, np.inf), numbers)


def as_categories(table: Table, key: str) -> pd.Categorical:
    """2, 2.0 and 02 are one category, and so are true and 1: each program writes them in its own way."""
    codes, distinct = pd.factorize(as_text(cells) if (cells := table.rows[key]).dtype == object else cells)
    # Through their shortest digits, since 0.1 as a float32 is 0.10000000149 as a float64.
    names = as_names(
        pd.Series(distinct.to_numpy().astype(str).astype(float) if distinct.dtype == "float32" else distinct)
    )
    names = (
        names.str.lower().map(_NUMBER_BY_WORD).astype("str").fillna(names.str.replace(r"^0+(\d+)$", r"\1", regex=True))
    )
    merged, categories = pd.factorize(names, sort=True)
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], categories, validate=False)


def as_names(cells: pd.Series) -> pd.Series:
    """One blank makes pandas write 2 as 2.0."""
    text = as_text(cells)
    if cells.dtype.kind in "iu" or (text.dropna().str.isascii().all() and not text.str.endswith((".0", ",0")).any()):
        return text
    return one_spelling(text).str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True)


def as_ids(cells: pd.Series) -> pd.Series:
    """As `as_names`, but whole numbers where that loses nothing, as it would of 007."""
    if cells.dtype == "str" and not cells.hasnans and not cells.str.startswith(("0", "-", "+")).any():
        with suppress(pa.ArrowInvalid):
            pa.array(cells.iloc[:1]).cast(pa.int64())  # A cast goes on to the end before it fails.
            return pd.Series(np.asarray(pa.array(cells).cast(pa.int64())), cells.index)
    return cells if cells.dtype == "int64" else as_names(cells)


def names_of(cells: pa.ChunkedArray) -> pd.Series:
    """As `as_names`. Beside a blank, pandas would make floats of whole numbers, and lose a long id's last digits."""
    if pa.types.is_integer(cells.type):
        return pd.Series(cells.cast(pa.large_string()).to_pandas())
    return as_names(cells.to_pandas())


def unwrapped(cells: pd.Series) -> pd.Series:
    """A model's server may give one value as a list, as in [12.3] or ["cat"]."""
    if cells.dtype != "str" or not cells.str.startswith("[").any():
        return cells
    return cells.str.replace(r"""^\[+\s*["']?([^,\[\]"']*?)["']?\s*\]+$""", r"\1", regex=True)


def decimal_mark_of(columns: Iterable[pd.Series]) -> DecimalMark | None:
    """The mark that these columns of numbers show, unless they show both or neither."""
    shown = set()
    for cells in columns:
        if cells.dtype.kind == "f":
            shown.add(DecimalMark.POINT)
        elif cells.dtype == "str" and (text := _sample(cells)).str.contains(r"\d[.,]\d").any():
            point, comma = (values.notna() for values in readings(text).values())
            # A few stray cells don't count.
            balance = int((point & ~comma).sum()) - int((comma & ~point).sum())
            shown |= {DecimalMark.POINT} if balance > 0 else {DecimalMark.COMMA} if balance < 0 else set()
    return shown.pop() if len(shown) == 1 else None


def _sample(cells: pd.Series) -> pd.Series:
    present = cells.dropna()
    text = as_text(present.iloc[:: len(present) // _SAMPLED_CELLS + 1]).dropna()
    return text[~text.str.lower().isin(NO_VALUE)]


def _holds_durations(cells: pd.Series) -> bool:
    text = _sample(cells)
    return bool(len(text) and text.str.fullmatch(_DURATION).mean() >= 0.95)
