"""A table that remembers where each cell came from, so that an error can name the file, row and column."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drift_core.decimal_mark import DecimalMark
from drift_core.errors import DriftgateError
from drift_core.tables.cells import PADDING, as_text, as_truth, cell_text, is_count, one_spelling
from drift_core.tables.numbers import NO_VALUE, plain_floats, readings

_LARGEST = 1e100
_DATE_FORMATS = ("ISO8601", "%d/%m/%Y", "%d/%m/%Y %H:%M", "%d/%m/%Y %H:%M:%S", "%d/%m/%y", "%d.%m.%Y")


class BadCellsError(DriftgateError):
    """Some cells of one column can't be used."""

    def __init__(self, source: str, title: str, key: str, rows: pd.Index, fault: str) -> None:
        others = f" Cells like it in this column: {len(rows):,}." if len(rows) > 1 else ""
        super().__init__(f"{source}, row {rows[0]}, column {title}: {fault}.{others}")
        # `fault` is that of the first.
        self.title, self.key, self.rows, self.fault = title, key, rows, fault


class AmbiguousNumberError(BadCellsError):
    """A column's numbers have two readings, and nothing in it says which is meant."""


def column_key(title: object) -> str:
    """A column's name, whatever its letter case and spacing."""
    return re.sub(r"[\s_-]+", "_", cell_text(title).strip(PADDING).casefold())


def plain_key(title: object) -> str:
    """The same, whatever its accents and punctuation."""
    letters = unicodedata.normalize("NFKD", cell_text(title)).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "_", letters.lower()).strip("_") or column_key(title)


@dataclass(frozen=True)
class Table:
    source: str
    # Columns are named by their keys. The index is the row number that a spreadsheet would show.
    rows: pd.DataFrame
    titles: Mapping[str, str]
    # How many rows were left out, by reason.
    left_out: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # What stands above the header.
    heading: str = ""
    # Rows with fewer or more fields than the header, whose cells may lie under the wrong titles.
    short_rows: Sequence[int] = ()
    long_rows: Sequence[int] = ()
    # Settles only what the column itself leaves open.
    decimal: DecimalMark | None = None

    def __contains__(self, column: str) -> bool:
        return column in self.rows

    def keep(self, is_kept: pd.Series, reason_for_the_rest: str) -> Self:
        if is_kept.all():
            return self
        count = self.left_out.get(reason_for_the_rest, 0) + int((~is_kept).sum())
        return replace(self, rows=self.rows[is_kept], left_out={**self.left_out, reason_for_the_rest: count})

    @property
    def is_whole(self) -> pd.Series:
        return pd.Series(~self.rows.index.isin([*self.short_rows, *self.long_rows]), self.rows.index)

    def require_whole_rows(self) -> None:
        if self.long_rows:
            raise DriftgateError(
                f"{self.source}, row {self.long_rows[0]}: it has more fields than the header. Give each column one "
                "title, and in a text file put quotes around a value that holds the separator, as 1,5 does."
            )
        if len(short := self.rows.index.intersection(pd.Index(self.short_rows))):
            raise DriftgateError(
                f"{self.source}, row {short[0]}: it has fewer fields than the header, so the file may be cut off or "
                f"its cells shifted ({len(short):,} such rows). Mend the row, or save the file again."
            )

    def refuse(self, is_bad: pd.Series, column: str, cause: str, kind: type[BadCellsError] = BadCellsError) -> None:
        """Raise for the first bad cell, if there is one."""
        if is_bad.any():
            cell = as_text(self.rows[column][is_bad]).iloc[0]
            shown = "an empty cell" if pd.isna(cell) else repr(cell[:80])
            raise kind(self.source, self.titles[column], column, is_bad.index[is_bad], f"{shown} {cause}")

    def refuse_where(self, is_bad: NDArray[np.bool_], column: str, cause: str) -> None:
        """As `refuse`, by position."""
        if is_bad.any():
            self.refuse(pd.Series(is_bad, index=self.rows.index), column, cause)

    def text(self, column: str) -> pd.Series:
        return one_spelling(as_text(self.rows[column]))

    def plain_numbers(self, column: str) -> pd.Series | None:
        """The quick way, for text that is all such as -12.5 and shows its decimal point. None for any other."""
        cells = self.rows[column]
        return plain_floats(cells) if cells.dtype == "str" else None

    def numbers(self, column: str, *, are_whole: bool = False) -> pd.Series:
        """Floats, with NaN for a blank. Anything else is refused."""
        cells = self.rows[column]
        if cells.dtype.kind in "iuf":
            values = cells.astype("float64")
        elif (plain := self.plain_numbers(column)) is not None and not (are_whole and (plain % 1 > 0).any()):
            values = plain
        elif cells.dtype == "str":
            values = self._parse(column, as_text(cells), are_whole)
        else:  # A spreadsheet's column can mix true numbers with text.
            is_number = cells.astype(object).map(_is_number).astype(bool)
            values = self._parse(column, as_text(cells.mask(is_number)), are_whole)
            values = values.mask(is_number, cells.astype(object).where(is_number).astype("float64"))
        self.refuse(values.abs() > _LARGEST, column, "is infinite, or too large to compute with")
        if are_whole:
            self.refuse(values.notna() & ~is_count(values), column, "is not a whole number")
        return values

    def truths(self, column: str) -> pd.Series:
        truths = as_truth(self.rows[column])
        self.refuse(self.text(column).notna() & truths.isna(), column, "is not true or false")
        return truths

    def dates(self, column: str) -> pd.Series:
        text = as_text(self.rows[column])
        dates = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us, UTC]")
        for form in _DATE_FORMATS:
            dates = dates.fillna(pd.to_datetime(text[dates.isna()], format=form, errors="coerce", utc=True))
        self.refuse(text.notna() & dates.isna(), column, "is not a date such as 2024-03-31 or 31/03/2024")
        return dates

    def _parse(self, column: str, text: pd.Series, are_whole: bool) -> pd.Series:
        text = text.mask(text.str.lower().isin(NO_VALUE))
        by_mark = readings(text)
        if are_whole:
            by_mark = {mark: values.where(values % 1 == 0) for mark, values in by_mark.items()}
        point, comma = by_mark[DecimalMark.POINT], by_mark[DecimalMark.COMMA]
        is_bad = text.notna() & point.isna() & comma.isna()
        self.refuse(is_bad, column, "is not a whole number" if are_whole else "is not a number")
        proven = [mark for mark, values in by_mark.items() if values.count() == text.count()]
        mark = proven[0] if len(proven) == 1 else self.decimal
        if mark is None:
            cause = "has two readings, as its mark may separate decimals or thousands. Give --decimal point or comma"
            self.refuse((point - comma).abs() > 0, column, cause, AmbiguousNumberError)
        return comma.fillna(point) if mark == DecimalMark.COMMA else point.fillna(comma)


def _is_number(cell: Any) -> bool:
    return pd.api.types.is_number(cell) and not isinstance(cell, bool)
