"""How sure a counted share is."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval of count / total. Unlike the textbook's, it holds near 0 and 1, and on few rows."""
    middle, half = count + _Z**2 / 2, _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max((middle - half) / (total + _Z**2), 0), min((middle + half) / (total + _Z**2), 1)
