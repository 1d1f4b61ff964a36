"""What a model is sent and what it answers, kept apart from the true prices."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from california_drift_lab.method.housing import DISTRICT, INPUTS, PRICE, Split
from california_drift_lab.method.models import Predictions, training_rows
from california_drift_lab.method.scenarios import DRAWN, Draws
from drift_core.statistics.batches import Batches
from drift_core.statistics.values import Floats

PREDICTION = "prediction_usd"


@dataclass(frozen=True)
class Traffic:
    """All that a team has before any label arrives. It holds no price."""

    # The inputs and predictions of the model's own training rows.
    reference: pd.DataFrame
    # The same columns for the rows that batches are drawn from.
    pool: pd.DataFrame
    batches: Batches

    def only(self, numbers: list[int]) -> Self:
        return replace(self, batches=self.batches[numbers])

    def log(self, position: int) -> pd.DataFrame:
        return self.pool.take(self.batches[position]).reset_index(drop=True)

    @property
    def predictions(self) -> Floats:
        return self.pool[PREDICTION].to_numpy()[self.batches]


@dataclass(frozen=True)
class Experiment:
    split: Split
    predictions: Predictions
    draws: Draws

    def traffic(self, scenario: str) -> Traffic:
        split, model = self.split, DRAWN[scenario].model
        reference = training_rows(split, model)[INPUTS].assign(
            **{PREDICTION: self.predictions.on_training(split, model)}
        )
        pool = split.held_out[[DISTRICT, *INPUTS]].assign(**{PREDICTION: self.predictions.on_held_out(split, model)})
        return Traffic(reference, pool, self.draws.of(scenario))

    def prices(self, scenario: str) -> Floats:
        """The true price of each row of each batch."""
        return self.split.held_out[PRICE].to_numpy()[self.draws.of(scenario)] * DRAWN[scenario].price_factor
