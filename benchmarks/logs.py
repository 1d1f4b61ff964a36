"""The real prediction logs, each cut into its reference and its periods."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from drift_core.tables import frame_table
from model_monitor import Columns
from model_monitor.ingest.tasks import find_task, read_predictions, read_truths
from model_monitor.method.task import Task

PERIODS = {
    "bike": "W",
    "houses": "W",
    "pm25": "M",
    "flight_delay": "D",
    "flight_late": "D",
    "elec": "W",
    "rain": "Y",
    "air_class": "M",
    "coupon": "W",
    "churn": "W",
    "demand": "D",
}
# The constants of the alarm and of the tests by class were chosen on these. The others were only measured.
TUNED_ON = ("flight_delay", "houses", "pm25", "elec", "coupon")
HELD_OUT = tuple(name for name in PERIODS if name not in TUNED_ON)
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


def task_of(reference: pd.DataFrame, loss: str | None = None) -> Task:
    return find_task(frame_table("", reference), "prediction", "target", (), loss, None)


def arrays(task: Task, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The predictions and the true values."""
    table = frame_table("", rows)
    return read_predictions(task, table), read_truths(task, table, "target")
