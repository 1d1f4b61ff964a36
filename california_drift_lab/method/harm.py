"""The truth that monitors are scored against: how wrong the model was on every row of a batch."""

from dataclasses import dataclass

import numpy as np

from california_drift_lab.method.scenarios import ORDINARY_BY_MODEL
from california_drift_lab.method.traffic import Experiment
from drift_core.statistics.values import Floats
from model_monitor.method.verdicts import HURT_RATIO


@dataclass(frozen=True)
class UsualError:
    """A model's error on its ordinary batches."""

    error_usd: float
    error_share: float


@dataclass(frozen=True)
class UsualErrors:
    by_model: dict[str, UsualError]


@dataclass(frozen=True)
class Harm:
    error_usd: float
    # The median of |error| / price.
    error_share: float
    is_hurt: bool
    is_hurt_by_share: bool


def measure_usual(experiment: Experiment) -> UsualErrors:
    by_model = {}
    for model, ordinary in ORDINARY_BY_MODEL.items():
        usd, shares = _errors(experiment.traffic(ordinary).predictions, experiment.prices(ordinary))
        by_model[model] = UsualError(float(usd.mean()), float(shares.mean()))
    return UsualErrors(by_model)


def measure_harm(predictions: Floats, prices: Floats, usual: UsualError) -> list[Harm]:
    usd, shares = _errors(predictions, prices)
    return [
        Harm(error, share, error > HURT_RATIO * usual.error_usd, share > HURT_RATIO * usual.error_share)
        for error, share in zip(usd.tolist(), shares.tolist(), strict=True)
    ]


def _errors(predictions: Floats, prices: Floats) -> tuple[Floats, Floats]:
    errors = np.abs(predictions - prices)
    return errors.mean(axis=1), np.median(errors / prices, axis=1)
