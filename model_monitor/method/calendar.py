"""Which period a day belongs to."""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from model_monitor.method import Every

Days = NDArray[np.datetime64]

_FREQUENCY = {Every.DAY: "D", Every.WEEK: "W-MON", Every.MONTH: "MS", Every.YEAR: "YS"}


@dataclass(frozen=True)
class Calendar:
    """A period is named by its first day. Weeks start on Monday."""

    every: Every
    zone: str

    def first_days(self, days: Days) -> Days:
        if self.every == Every.DAY:
            return days
        if self.every in (Every.MONTH, Every.YEAR):
            whole = days.astype("datetime64[M]" if self.every == Every.MONTH else "datetime64[Y]")
            return whole.astype("datetime64[D]")
        # Day 0 was a Thursday.
        since_monday = ((days.astype(np.int64) + 3) % 7).astype("timedelta64[D]")
        return np.asarray(days - since_monday)

    def period_of(self, day: date) -> date:
        first: date = self.first_days(np.array([day], dtype="datetime64[D]"))[0].item()
        return first

    def today(self) -> date:
        return datetime.now(ZoneInfo(self.zone)).date()

    def shifted(self, period: date, count: int) -> date:
        """The period that is `count` periods later."""
        return (pd.Timestamp(period) + pd.DateOffset(**{f"{self.every}s": count})).date()  # type: ignore[arg-type]

    def periods(self, first: date, last: date) -> list[date]:
        return list(pd.date_range(first, last, freq=_FREQUENCY[self.every]).date)
