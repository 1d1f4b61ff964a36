"""The two-sample Kolmogorov-Smirnov (KS) statistic."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drift_core.statistics.values import Floats


def ks_statistic(reference: Floats, values: Floats, ranks: NDArray[np.int32] | None = None) -> Floats:
    """Both are sorted. With `ranks`, it is that of each line of them: a batch, as sorted positions among `values`.

    The widest gap lies just before or just after a batch's value, and the maximum skips the inside of ties.
    """
    size = values.size if ranks is None else ranks.shape[1]
    # Heights in units of 1 / (size * reference.size): whole numbers keep equal gaps equal.
    whole: type[np.signedinteger[Any]] = np.int32 if size * reference.size < 2**31 else np.int64
    before, after = ((np.searchsorted(reference, values, side) * size).astype(whole) for side in ("left", "right"))
    if ranks is not None:
        before, after = before.take(ranks), after.take(ranks)
    steps = (np.arange(size + 1) * reference.size).astype(whole)
    widest = np.maximum((before - steps[:-1]).max(axis=-1), (steps[1:] - after).max(axis=-1))
    return np.asarray(widest / (size * reference.size))
