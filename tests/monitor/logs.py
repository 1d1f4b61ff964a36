"""Small logs, and short ways to watch them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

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


# Five days of reference, two ordinary days, and three at 2.5 times the error.
ROWS = pd.concat([days(7), days(3, "2024-01-08", errors=2.5)], ignore_index=True)


def by_day(rows=ROWS):
    return {str(day): part for day, part in rows.groupby(rows["time"].dt.date)}


def save_daily(name, rows=ROWS):
    """`name` has {} for the day. Returns its first folder."""
    for day, part in by_day(rows).items():
        save(part, name.format(day))
    return Path(name).parts[0]


def monitor(log, *arguments, **changes):
    """As of the day after `ROWS` end. A change of None leaves that flag out."""
    given = {key: value for key, value in (SETTINGS | {"as_of": "2024-01-11"} | changes).items() if value is not None}
    flags = [part for key, value in given.items() for part in (f"--{key.replace('_', '-')}", value)]
    return invoke(app, "monitor", log, *flags, *arguments)


def history(log, *arguments, **changes):
    result = monitor(log, *arguments, **changes)
    assert result.exit_code in (0, 3, 4), result.output
    document = read_json(Path(changes.get("output", OUT)) / "monitor.json")
    assert result.exit_code == {"ok": 0, "alarm": 3, "blind": 4}[document["state"]]
    for file in (*document["account"]["log"], *document["account"]["labels"]):
        assert file["lines"] == file["used"] + sum(file["left_out"].values())
    return document


def ran_again(*arguments, **changes):
    return int(monitor(*arguments, **changes).output.partition("of which ")[2].split()[0])


def column(document, key):
    return [each[key] for each in document["periods"]]


def figures(document):
    return [(each["period"], each["rows"], each["error_ratio"]) for each in document["periods"]]


def right_figures(rows=ROWS):
    """Worked out with pandas alone."""
    errors, is_later = (rows["truth"] - rows["said"]).abs(), rows["time"] >= SETTINGS["reference_until"]
    later, usual = errors[is_later].groupby(rows["time"].dt.date), errors[~is_later].mean()
    return [(str(day), len(each), pytest.approx(each.mean() / usual)) for day, each in later]


def assert_as_clean(document, *, more_inputs=()):
    """What one clean file of `ROWS` gives: three hurt days, steady inputs, and nothing that the monitor can't see."""
    assert figures(document) == right_figures()
    assert (column(document, "status")[2:], document["blind_because"]) == (["hurt"] * 3, [])
    for inputs in column(document, "input_drift"):
        assert [each["status"] for each in inputs.values()] == ["steady"] * (3 + len(more_inputs))
        assert inputs.keys() >= {*more_inputs}
