"""The two price models, and how much the state model leans on each input."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance

from california_drift_lab.method.housing import INPUTS, PRICE, Split
from california_drift_lab.method.scenarios import everywhere, in_north
from drift_core.statistics import Floats

LEARNS_FROM = {"state": everywhere, "north": in_north}


@dataclass(frozen=True)
class Predictions:
    """A model is kept as its predictions: unlike a pickle, they are the same bytes each time and safe to load."""

    # A column per model, and a row for each of the split's.
    rows: pd.DataFrame

    def on_training(self, split: Split, model: str) -> Floats:
        return self.rows[model].to_numpy()[training_rows(split, model).index]

    def on_held_out(self, split: Split, model: str) -> Floats:
        return self.rows[model].to_numpy()[split.training_count :]


@dataclass(frozen=True)
class Importance:
    # The rise in mean error when a column is shuffled, the largest first.
    usd_by_column: dict[str, float]


def training_rows(split: Split, model: str) -> pd.DataFrame:
    return split.training[LEARNS_FROM[model](split.training)]


def fit_model(rows: pd.DataFrame) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(random_state=0).fit(rows[INPUTS].to_numpy(), rows[PRICE].to_numpy())


def predict_all(split: Split) -> Predictions:
    inputs = split.rows[INPUTS].to_numpy()
    return Predictions(
        pd.DataFrame({name: fit_model(training_rows(split, name)).predict(inputs) for name in LEARNS_FROM})
    )


def measure_importance(split: Split) -> Importance:
    result = permutation_importance(
        fit_model(split.training),
        split.held_out[INPUTS].to_numpy(),
        split.held_out[PRICE].to_numpy(),
        scoring="neg_mean_absolute_error",
        n_repeats=5,
        random_state=0,
    )
    usd = result.importances_mean
    return Importance({INPUTS[column]: float(usd[column]) for column in np.argsort(-usd)})
