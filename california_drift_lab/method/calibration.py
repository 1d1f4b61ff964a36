"""What the calibrated monitors learn beforehand."""

from dataclasses import dataclass

import numpy as np

from california_drift_lab.method.housing import INPUTS, PRICE, Split
from california_drift_lab.method.models import LEARNS_FROM, Predictions, training_rows
from california_drift_lab.method.scenarios import BATCH_SIZE
from drift_core.statistics.batches import psi_of_batches
from drift_core.statistics.values import Floats
from model_monitor.method.harm_check import HarmCheck

PSI_FALSE_ALARM_RATE = 0.05
_SIMULATED_BATCHES = 1000


@dataclass(frozen=True)
class Calibration:
    harm_checks: dict[str, HarmCheck]
    psi_lines: dict[str, float]


def calibrate(split: Split, predictions: Predictions) -> Calibration:
    return Calibration(
        harm_checks={model: _harm_check(split, predictions, model) for model in LEARNS_FROM},
        psi_lines={model: _psi_line(training_rows(split, model)[INPUTS].to_numpy()) for model in LEARNS_FROM},
    )


def _harm_check(split: Split, predictions: Predictions, model: str) -> HarmCheck:
    """Its reference is the model's ordinary held-out districts, from which the usual error comes too."""
    is_ordinary = LEARNS_FROM[model](split.held_out).to_numpy()
    said, prices = predictions.on_held_out(split, model)[is_ordinary], split.held_out[PRICE].to_numpy()[is_ordinary]
    return HarmCheck.fit(said, np.abs(prices - said), is_regression=True)


def _psi_line(reference: Floats) -> float:
    batches = np.random.default_rng(0).integers(len(reference), size=(_SIMULATED_BATCHES, BATCH_SIZE))
    return float(np.quantile(psi_of_batches(reference, reference, batches).max(axis=1), 1 - PSI_FALSE_ALARM_RATE))
