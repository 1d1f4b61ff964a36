"""Small logs, and short ways to watch them."""

from pathlib import Path

import numpy as np
import pandas as pd

from california_drift_lab.cli import app
from tests.support import invoke, read_json

COLUMNS = {"time": "time", "id": "id", "prediction": "said", "target": "truth"}
SETTINGS = COLUMNS | {"every": "day", "reference_until": "2024-01-06"}
OUT = Path("output/monitor")


def days(count, first="2024-01-01", rows=200, errors=1.0):
    """Rows spread over whole days. The first five days of 2024 are the reference."""
    random, size = np.random.default_rng(pd.Timestamp(first).day_of_year), count * rows
    time = pd.date_range(first, periods=size, freq=pd.Timedelta(days=1) / rows)
    said = random.normal(50, 10, size).round(2)
    return pd.DataFrame(
        {
            "id": [f"{first}/{number}" for number in range(size)],
            "time": time,
            "size": random.gamma(2, 2, size).round(2),
            "shop": random.choice(["São João", "b, c", "d"], size),
            "said": said,
            "truth": (said + errors * random.normal(0, 3, size)).round(2),
        }
    )


def save(rows, path):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    if ".parquet" in path.suffixes:
        rows.to_parquet(path, row_group_size=300)
    elif ".jsonl" in path.suffixes:
        rows.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        rows.to_csv(path, index=False)
    return str(path)


def monitor(log, *arguments, **changes):
    flags = [part for key, value in (SETTINGS | changes).items() for part in (f"--{key.replace('_', '-')}", value)]
    return invoke(app, "monitor", log, *flags, *arguments)


def history(log, *arguments, **changes):
    result = monitor(log, *arguments, **changes)
    assert result.exit_code in (0, 3), result.output
    return read_json(Path(changes.get("output", OUT)) / "monitor.json")
