"""Sends the service ordinary days and then days of dearer houses, labels three days late, and watches it.

python examples/service/traffic.py http://127.0.0.1:8000
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from california_drift_lab.lab import Lab
from california_drift_lab.method.housing import INPUTS, PRICE, split_housing
from california_drift_lab.settings import LabSettings

DAYS = pd.date_range("2025-01-01", "2025-01-24", tz="UTC")
REFERENCE_UNTIL, PRICES_RISE = DAYS[10], DAYS[17]
LABELS_TAKE = pd.Timedelta(days=3)
MONITOR = (
    "monitor predictions --labels labels --time time --every day --id id --prediction prediction --target price "
    f"--reference-until {REFERENCE_UNTIL.date()} --label-delay-days {LABELS_TAKE.days}"
)


def send(url: str, districts: pd.DataFrame, day: pd.Timestamp) -> pd.Series:
    """Returns the true prices, which the service never sees."""
    rows = districts.sample(500, random_state=np.random.default_rng(day.day))
    rows.index = pd.Index([f"{day.date()}-{number}" for number in range(len(rows))], name="id")
    request = {"time": day.isoformat(), "districts": rows[INPUTS].to_dict("index")}
    requests.post(f"{url}/predict", json=request, timeout=60).raise_for_status()
    return (rows[PRICE] * (1.2 if day >= PRICES_RISE else 1)).rename("price")


def watch(today: pd.Timestamp) -> dict:
    command = [sys.executable, "-m", "california_drift_lab", *MONITOR.split(), "--as-of", str(today.date())]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode not in (0, 3):
        sys.exit(1)
    return json.loads(Path("output/monitor/monitor.json").read_text())


def main(url: str) -> None:
    if Path("labels").exists():
        sys.exit("There is a folder named labels here already. Use an empty folder.")
    Path("labels").mkdir()
    districts = split_housing(Lab(LabSettings.load()).housing).held_out
    prices = pd.concat([send(url, districts, day) for day in DAYS[DAYS < REFERENCE_UNTIL]])
    prices.to_csv("labels/0-reference.csv")

    asked: dict[pd.Timestamp, list[str]] = {}
    for day in DAYS[DAYS >= REFERENCE_UNTIL]:
        prices = pd.concat([prices, send(url, districts, day)])
        if late := asked.get(day - LABELS_TAKE):
            prices[late].to_csv(f"labels/{day.date()}.csv")
        history = watch(day + pd.Timedelta(days=1))
        asked[day], inputs = history["periods"][-1]["label_next"], history["periods"][-1]["input_drift"]
        drifted = [column for column, state in inputs.items() if state["status"] == "drifted"]
        print(f"{day.date()}  drifted inputs: {', '.join(drifted) or 'none'}.  {history['summary']}")
    print(f"Prices rose on {PRICES_RISE.date()}. Report: {Path('output/monitor/monitor.html').absolute()}")


if __name__ == "__main__":
    main(sys.argv[1])
