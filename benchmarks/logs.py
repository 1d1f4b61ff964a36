"""The real prediction logs, each cut into its reference and its periods."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd

from model_monitor import Columns

PERIODS = {
    "bike": "W",
    "houses": "W",
    "pm25": "M",
    "flight_delay": "D",
    "flight_late": "D",
    "elec": "W",
    "rain": "Y",
    "air_class": "M",
}
COLUMNS = Columns("id", "prediction", "target", ignored=["part", "timestamp"])


@dataclass(frozen=True)
class Log:
    reference: pd.DataFrame
    periods: list[pd.DataFrame]


@cache
def read_log(data: Path, name: str) -> Log:
    rows = pd.read_parquet(data / f"logs/{name}.parquet")
    later = rows[rows["part"] == "production"]
    periods = [part for _, part in later.groupby(later["timestamp"].dt.to_period(PERIODS[name])) if len(part) >= 50]
    return Log(rows[rows["part"] == "reference"], periods)


def first_period_day(log: Log) -> date:
    return (log.reference["timestamp"].max() + pd.Timedelta(days=1)).date()
