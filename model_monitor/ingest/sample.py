"""An invented log of delivery times. Demand shifts harmlessly in February; roadworks hurt the model from March."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from model_monitor.ingest import engine
from model_monitor.ingest.parts import Account, Part

_DAYS, _ROWS_A_DAY = 75, 300


def sample_part() -> Part:
    return Part("the SAMPLE log", "1", _read)


def _read(account: Account) -> Iterator[Relation]:
    random, count = np.random.default_rng(0), _DAYS * _ROWS_A_DAY
    time = pd.date_range("2025-01-01", periods=count, freq=pd.Timedelta(days=1) / _ROWS_A_DAY)
    distance, district = random.gamma(4, 1.2, count), random.choice(["centre", "north", "south", "harbour"], count)
    prediction = 12 + 3 * distance
    roadworks = np.where((time.month == 3) & (district == "harbour"), 5, 0)
    minutes = prediction + random.normal(0, 3, count) + roadworks
    rows = {
        "id": [f"order-{number}" for number in range(count)],
        "time": time,
        "distance_km": distance.round(2),
        "district": district,
        "parcels": 1 + random.poisson(np.where(time.month == 2, 3, 1)),
        "prediction": prediction.round(1),
        # The last two days are not labelled yet.
        "target": np.where(np.arange(count) < count - 2 * _ROWS_A_DAY, minutes.round(1), np.nan),
    }
    account.lines = count
    with engine.connect() as database:
        yield database.from_df(pd.DataFrame(rows))
