"""Which period a row belongs to."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from drift_core.errors import DriftgateError
from drift_core.tables import Table
from drift_core.tables.cells import as_text
from model_monitor.method import Every

Days = NDArray[np.datetime64]

_FREQUENCY = {Every.DAY: "D", Every.WEEK: "W-MON", Every.MONTH: "MS", Every.YEAR: "YS"}
_HAS_OFFSET = r":\d\d(?:\.\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_SLASHED = r"^(\d\d?)[/.-](\d\d?)[/.-](\d{4})"


@dataclass(frozen=True)
class Calendar:
    """A period is named by its first day. Weeks start on Monday."""

    every: Every
    zone: str

    def first_days(self, days: Days) -> Days:
        if self.every in (Every.MONTH, Every.YEAR):
            whole = days.astype("datetime64[M]" if self.every == Every.MONTH else "datetime64[Y]")
            return whole.astype("datetime64[D]")
        # Day 0 was a Thursday.
        since_monday = ((days.astype(np.int64) + 3) % 7).astype("timedelta64[D]")
        return days - since_monday if self.every == Every.WEEK else days

    def period_of(self, day: date) -> date:
        first: date = self.first_days(np.array([day], dtype="datetime64[D]"))[0].item()
        return first

    def under_way(self) -> date:
        return self.period_of(datetime.now(ZoneInfo(self.zone)).date())

    def periods(self, first: date, last: date) -> list[date]:
        return list(pd.date_range(first, last, freq=_FREQUENCY[self.every]).date)

    def days(self, table: Table, key: str) -> Days:
        """Each row's day in the calendar's zone, or NaT. A time that names no zone is taken to be in that one."""
        cells = table.rows[key]
        times = cells if cells.dtype.kind == "M" else self._parsed(table, key)
        if times.count() < len(times) / 2:
            table.refuse(times.isna(), key, "is not a time such as 2024-03-31T14:00:00Z")
        return self._local(times).to_numpy().astype("datetime64[D]")

    def _local(self, times: pd.Series) -> pd.Series:
        return times.dt.tz_convert(self.zone).dt.tz_localize(None) if times.dt.tz else times

    def _parsed(self, table: Table, key: str) -> pd.Series:
        text = as_text(table.rows[key])
        for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):  # Most logs are all of one of these forms.
            try:
                return pd.Series(pa.array(text).cast(kind).to_pandas()).set_axis(text.index)
            except pa.ArrowInvalid:
                continue
        if (is_epoch := text.str.fullmatch(r"\d{9,}(\.\d+)?")).any():
            times = self._local(_from_epoch(pd.to_numeric(text.where(is_epoch))))
            others = text.mask(is_epoch)
            return times.fillna(self._from_text(_year_first(table, key, others))) if others.count() else times
        return self._from_text(_year_first(table, key, text))

    def _from_text(self, text: pd.Series) -> pd.Series:
        has_offset = text.str.contains(_HAS_OFFSET)
        options: dict[str, Any] = {"format": "ISO8601", "errors": "coerce"}
        zoned = pd.to_datetime(text.where(has_offset).str.replace(" ?UTC$", "Z", regex=True), utc=True, **options)
        return self._local(zoned).fillna(pd.to_datetime(text.mask(has_offset), **options))


def _from_epoch(numbers: pd.Series) -> pd.Series:
    """Seconds, or thousandths of them and so on: only one of these falls between 1973 and 2255."""
    scale = 1000 ** ((np.log10(numbers) - 8) // 3)
    return pd.Series(pd.to_datetime((numbers / scale).where(numbers / scale < 9e9), unit="s", utc=True))


def _year_first(table: Table, key: str, text: pd.Series) -> pd.Series:
    """Dates as a spreadsheet saves them, if some day after the twelfth shows which number is the month."""
    first, second = (pd.to_numeric(part).max() for _, part in text.str.extract(_SLASHED).iloc[:, :2].items())
    if pd.isna(first):
        return text
    if (first > 12) == (second > 12):
        raise DriftgateError(
            f"{table.source}, column {table.titles[key]}: its dates could be day first or month first. "
            "Write them as 2024-03-31."
        )
    return text.str.replace(_SLASHED, r"\3-\2-\1" if first > 12 else r"\3-\1-\2", regex=True)
