"""Distances that a few wild values can't distort."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from drift_core.statistics.values import Floats, finite

# The MAD of a standard normal: it puts robust scores on the scale of standard deviations.
NORMAL_MAD = 0.6745
# In robust standard deviations: Huber's choice, which loses 5% of the efficiency of least squares on normal errors.
_HUBER_REACH = 1.345
_HUBER_ROUNDS = 10


@dataclass(frozen=True)
class Scale:
    """The median and the raw median absolute deviation (MAD) of some values."""

    median: float
    mad: float
    rows: int

    @classmethod
    def fit(cls, values: ArrayLike) -> Self | None:
        """None where there is no spread to measure a distance in."""
        usable = finite(values)
        if not usable.size:
            return None
        median = _median(usable)
        mad = _median(np.abs(usable - median))
        return cls(median, mad, usable.size) if mad > 0 else None


def _median(values: Floats) -> float:
    """Sorting beats numpy's own median, and the bootstrap takes thousands."""
    ordered = np.sort(values)
    return float(ordered[(ordered.size - 1) // 2] + ordered[ordered.size // 2]) / 2


def robust_z(values: ArrayLike, median: float | Floats, mad: float | Floats) -> Floats:
    return NORMAL_MAD * (np.asarray(values, dtype=np.float64) - median) / mad


def huber_fit(inputs: Floats, outcomes: Floats) -> Floats:
    """The coefficients of a linear regression in which a far outcome weighs less: Huber's, by reweighting."""
    weights = np.ones(len(outcomes))
    for _ in range(_HUBER_ROUNDS):
        weighted = inputs.T * weights
        coefficients = np.linalg.lstsq(weighted @ inputs, weighted @ outcomes, rcond=1e-10)[0]
        distances = np.abs(outcomes - inputs @ coefficients)
        reach = max(_HUBER_REACH * _median(distances) / NORMAL_MAD, np.finfo(float).eps)
        weights = reach / np.maximum(distances, reach)
    return np.asarray(coefficients)
