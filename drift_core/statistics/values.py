"""Arrays of numbers, and how many of them a judgement needs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# A judgement about drift needs this many usable values on each side.
MIN_VALUES = 50


def finite(values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    return array[np.isfinite(array)]
