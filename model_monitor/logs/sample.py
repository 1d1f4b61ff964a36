"""An invented log of delivery times. Demand shifts harmlessly in February; roadworks hurt the model from March."""

import numpy as np
import pandas as pd

from drift_core.tables import Table, frame_table
from model_monitor.logs.pieces import Piece

_DAYS, _ROWS_A_DAY = 75, 300


class SampleLog:
    def stamps(self) -> dict[str, str]:
        return {"sample": "1"}

    def cut(self, part: str, stamp: str) -> tuple[Piece, ...]:
        return (Piece(part, stamp),)

    def read(self, piece: Piece) -> Table:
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
        return frame_table("the SAMPLE log", pd.DataFrame(rows))
