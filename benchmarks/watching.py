"""What a monitor costs: beside NannyML, on ten million rows, and for one new period."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.logs import first_period_day, read_log
from benchmarks.measure import Row, best_seconds, cost_of
from model_monitor.outputs.history import History
from model_monitor.outputs.monitor_files import publish_history, publish_rows_to_label
from model_monitor.settings import Monitors
from model_monitor.watch import Watch

COLUMNS = {"time": "timestamp", "id": "id", "prediction": "prediction", "target": "target", "every": "day"}
LONG_LOG_ROWS = 10_000_000


def watch_once(**settings: object) -> None:
    watch = Watch("log", Monitors.checked({"log": COLUMNS | settings}).by_name["log"])
    watch.update()
    publish_rows_to_label(history := History(watch))
    publish_history(history)


def rival_rows(data: Path, scratch: Path) -> Iterator[Row]:
    log, until = data / "logs/flight_delay.parquet", first_period_day(read_log(data, "flight_delay"))
    outputs = (str(scratch / str(number)) for number in range(3))
    ours = best_seconds(
        lambda: watch_once(log=str(log), reference_until=until, ignore=["part"], output=next(outputs)), 3
    )
    yield Row("A monitor on flight_delay, in process, from its file to its page", f"{ours:.2f} s")
    if not (python := Path(sys.prefix, "nannyml/bin/python")).exists():
        yield Row("... faster than NannyML", "not installed: run `make rivals`")
        return
    command = [python, "-P", Path(__file__).with_name("rival.py"), "nannyml-log", log]
    version, seconds = subprocess.check_output(command, text=True).split()[-2:]
    what = f"... faster than NannyML {version}'s drift and realised performance, on frames in memory"
    yield Row(what, f"{float(seconds) / ours:.1f}x ({float(seconds):.2f} s)", "2x", float(seconds) >= 2 * ours)


def a_day(number: int, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(number)
    inputs = pd.DataFrame(random.normal(size=(rows, 7)).round(4)).add_prefix("x")
    return inputs.assign(
        id=np.arange(rows) + number * rows,
        timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(number * 86400 + random.integers(86400, size=rows), "s"),
        kind=random.choice(list("abcdef"), rows),
        prediction=inputs.sum(axis=1).round(4),
        target=(inputs.sum(axis=1) + random.normal(size=rows)).round(4),
    )


def long_log_rows(scratch: Path) -> Iterator[Row]:
    (scratch / "parquet").mkdir()
    for number in range(400):
        rows = a_day(number, LONG_LOG_ROWS // 400)
        rows.to_parquet(scratch / f"parquet/{number}.parquet")
        rows.to_csv(scratch / "log.csv", mode="a", header=not number, index=False)
    flags = [part for key, value in COLUMNS.items() for part in (f"--{key}", value)]
    for what, log in {"a folder of Parquet": "parquet", "one CSV file": "log.csv"}.items():
        cost = cost_of(
            "-m", "california_drift_lab", "monitor", scratch / log, *flags, "--reference-until", "2024-02-05", repeats=1
        )
        is_met = cost.seconds < 60 and cost.megabytes < 2000
        yield Row(f"drift-lab monitor, {LONG_LOG_ROWS:,} rows in {what}", str(cost), "60 s, 2 GB", is_met)


def new_period_seconds(scratch: Path, history_days: int) -> float:
    """At 5,000 rows a day, with a file a day of predictions and another of labels."""

    def land(number: int) -> None:
        rows = a_day(number, 5000)
        rows.drop(columns="target").to_parquet(scratch / f"log/{number}.parquet")
        rows[["id", "target"]][: 5000 if number < 7 else 50].to_parquet(scratch / f"labels/{number}.parquet")

    shutil.rmtree(scratch, ignore_errors=True)
    settings = {"reference_until": "2024-01-08", "labels_are_random": True, "output": str(scratch / "output")}
    for name in ("log", "labels"):
        (scratch / name).mkdir(parents=True)
        settings[name] = str(scratch / name)
    times = []
    for number in range(7 + history_days + 5):
        land(number)
        if number >= 7 + history_days:
            started = time.perf_counter()
            watch_once(**settings)
            times.append(time.perf_counter() - started)
    return min(times[1:])


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        yield from rival_rows(data, Path(scratch))
        short, long = (new_period_seconds(Path(scratch, "new"), days) for days in (7, 365))
        measured = f"{long / short:.1f}x ({long:.2f} s; {short:.2f} s)"
        yield Row("One new period, after a year against after a week", measured, "no growth", long < 1.2 * short)
        yield from long_log_rows(Path(scratch))
