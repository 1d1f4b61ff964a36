"""What a monitor costs: beside NannyML, on ten million rows, and for one new period."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

from benchmarks.logs import first_period_day, read_log
from benchmarks.measure import REPEATS, Cost, Row, best_seconds, cost_of
from model_monitor.outputs.history import History
from model_monitor.outputs.monitor_files import publish_history, publish_rows_to_label
from model_monitor.settings import Monitors
from model_monitor.watch import Watch

COLUMNS = {"time": "timestamp", "id": "id", "prediction": "prediction", "target": "target", "every": "day"}
LONG_LOG_DAYS, ROWS_A_DAY = 400, 25_000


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
    yield Row(what, f"{float(seconds) / ours:.1f}x ({float(seconds):.2f} s)", "4x", float(seconds) >= 4 * ours)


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


def command_cost(log: Path, **settings: object) -> Cost:
    flags = [part for key, value in (COLUMNS | settings).items() for part in (f"--{key.replace('_', '-')}", value)]
    random = ["--labels-are-random"] if "labels" in settings else []
    repeats = 1 if "output" in settings else REPEATS
    return cost_of("-m", "california_drift_lab", "monitor", log, *flags, *random, repeats=repeats, statuses=(0, 3, 4))


def long_log_rows(scratch: Path) -> Iterator[Row]:
    (folder := scratch / "parquet").mkdir()
    for number in range(LONG_LOG_DAYS):
        rows = a_day(number, ROWS_A_DAY)
        rows.to_parquet(folder / f"{number}.parquet")
        rows.to_csv(scratch / "log.csv", mode="a", header=not number, index=False)
        if (number + 1) * ROWS_A_DAY == 6_000_000:
            query = f"SELECT timestamp::DATE, sum(hash(*COLUMNS(*))) FROM '{folder}/*.parquet' GROUP BY 1"
            floor = best_seconds(lambda query=query: duckdb.connect().sql(query).fetchall(), 3)
            ours = command_cost(folder, reference_until="2024-02-05").seconds
            what = "drift-lab monitor, 6,000,000 rows in daily Parquet files, against DuckDB's hashing them by day"
            yield Row(what, f"{ours / floor:.1f}x ({ours:.1f} s; {floor:.2f} s)", "8x", ours <= 8 * floor)
    for what, log, seconds in (("a folder of Parquet", folder, 8), ("one CSV file", scratch / "log.csv", 14)):
        cost = command_cost(log, reference_until="2024-02-05")
        what = f"drift-lab monitor, {LONG_LOG_DAYS * ROWS_A_DAY:,} rows in {what}"
        yield Row(what, str(cost), f"{seconds} s, 1 GB", cost.seconds <= seconds and cost.megabytes < 1000)


def new_period_seconds(scratch: Path, history_days: int) -> tuple[float, float]:
    """Through the command, and in process. At 5,000 rows a day, with a file a day of predictions and one of labels."""
    numbers = count()

    def land() -> None:
        rows = a_day(number := next(numbers), 5000)
        rows.drop(columns="target").to_parquet(scratch / f"log/{number}.parquet")
        rows[["id", "target"]][: 5000 if number < 7 else 50].to_parquet(scratch / f"labels/{number}.parquet")

    def in_process() -> float:
        return best_seconds(lambda: watch_once(log=str(scratch / "log"), labels_are_random=True, **settings), 1)

    shutil.rmtree(scratch, ignore_errors=True)
    settings = {"reference_until": "2024-01-08", "labels": str(scratch / "labels"), "output": str(scratch / "output")}
    for name in ("log", "labels"):
        (scratch / name).mkdir(parents=True)
    for _ in range(7 + history_days):
        land()
    in_process()
    commands, calls = [], []
    for _ in range(4):
        land()
        commands.append(command_cost(scratch / "log", **settings).seconds)
        land()
        calls.append(in_process())
    return min(commands), min(calls)


def rows(data: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        yield from rival_rows(data, Path(scratch))
        after_a_week, after_a_year = (new_period_seconds(Path(scratch, "new"), days) for days in (7, 365))
        for how, short, long in zip(("drift-lab monitor", "in process"), after_a_week, after_a_year, strict=True):
            measured = f"{long / short:.1f}x ({long:.2f} s; {short:.2f} s)"
            yield Row(f"One new day after a year, against after a week: {how}", measured, "1.5x", long <= 1.5 * short)
        yield from long_log_rows(Path(scratch))
