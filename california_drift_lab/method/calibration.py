"""What the calibrated monitors learn beforehand. None of it comes from a batch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from california_drift_lab.method.housing import INPUTS, PRICE, Split
from california_drift_lab.method.models import Predictions, fit_model, for_each_model, training_rows
from california_drift_lab.method.scenarios import BATCH_SIZE
from drift_core.statistics.batches import psi_of_batches
from drift_core.statistics.values import Floats
from model_monitor.method.expected_error import expect_errors
from model_monitor.method.harm_check import HarmCheck

PSI_FALSE_ALARM_RATE = 0.05

_FOLDS = 5
_SIMULATED_BATCHES = 1000


@dataclass(frozen=True)
class Calibration:
    # A column per model, with the error that is expected on each held-out row.
    rows: pd.DataFrame
    harm_checks: dict[str, HarmCheck]
    psi_lines: dict[str, float]


@dataclass(frozen=True)
class OrdinaryErrors:
    """A model's errors on its training rows, each from a copy of it that did not learn that row."""

    inputs_and_predictions: Floats
    errors: Floats

    def expect(self, inputs: pd.DataFrame, predictions: Floats) -> tuple[Floats, Floats]:
        return expect_errors(self.inputs_and_predictions, self.errors, np.column_stack([inputs[INPUTS], predictions]))


def ordinary_errors(training: pd.DataFrame) -> OrdinaryErrors:
    inputs, predictions = training[INPUTS].to_numpy(), np.empty(len(training))
    for learned, unseen in KFold(_FOLDS).split(inputs):
        predictions[unseen] = fit_model(training.iloc[learned]).predict(inputs[unseen])
    return OrdinaryErrors(np.column_stack([inputs, predictions]), training[PRICE].to_numpy() - predictions)


def calibrate(split: Split, predictions: Predictions) -> Calibration:
    def harm_check(model: str) -> tuple[HarmCheck, Floats]:
        ordinary = ordinary_errors(training_rows(split, model))
        on_training, on_held_out = ordinary.expect(split.held_out, predictions.on_held_out(split, model))
        return HarmCheck.calibrate(ordinary.errors, on_training, BATCH_SIZE), on_held_out

    fitted = for_each_model(harm_check)
    return Calibration(
        rows=pd.DataFrame({model: expected for model, (_, expected) in fitted.items()}),
        harm_checks={model: check for model, (check, _) in fitted.items()},
        psi_lines=for_each_model(lambda model: _psi_line(training_rows(split, model)[INPUTS].to_numpy())),
    )


def _psi_line(reference: Floats) -> float:
    batches = np.random.default_rng(0).integers(len(reference), size=(_SIMULATED_BATCHES, BATCH_SIZE))
    return float(np.quantile(psi_of_batches(reference, reference, batches).max(axis=1), 1 - PSI_FALSE_ALARM_RATE))
