"""How far chance alone moves the ratio of two means. Each is taken as gamma, so their ratio has an F distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from model_monitor.method.verdicts import BAD_RATIO, HURT_RATIO, MISS_RATE

# A batch at just the line of harm may ring this many times as often as one like the reference, up to a limit.
RATE_AT_THE_LINE, HIGHEST_RATE_AT_THE_LINE = 5, 0.25
# A batch with no error at all may have met none of a few large ones by chance. Its bound assumes this many.
UNSEEN_ERRORS = 0.5
# Keeps a division finite where all values are equal.
TINY = 1e-6


@dataclass(frozen=True)
class RatioTest:
    reference_rows: float
    # The squared coefficient of variation of one row's loss.
    squared_cv: float
    false_alarm_rate: float

    @property
    def alpha_at_the_line(self) -> float:
        return min(RATE_AT_THE_LINE * self.false_alarm_rate, HIGHEST_RATE_AT_THE_LINE)

    def pooled(self, rows: float, batch_squared_cv: float) -> float:
        total = rows + self.reference_rows
        return max((batch_squared_cv * rows + self.squared_cv * self.reference_rows) / total, TINY)

    def factors(self, rows: float, squared_cv: float) -> tuple[float, float]:
        """A ratio's interval runs from the ratio over the first of these to the ratio times the second."""
        error = np.sqrt(squared_cv * (1 / rows + 1 / self.reference_rows))
        # Wide enough for both promises: at the line, and on batches like the reference, with half to spare as
        # the gamma is only an approximation.
        like_the_reference = special.ndtr(special.ndtri(self.false_alarm_rate / 2) + np.log(HURT_RATIO) / error)
        tail = min(self.alpha_at_the_line, like_the_reference)
        high, low = special.fdtri(2 * rows / squared_cv, 2 * self.reference_rows / squared_cv, [1 - tail, tail])
        return max(float(high), 1), max(float(1 / low), 1)


def upper_bound(ratio: float, variance: float) -> float:
    """Of a sample's ratio, where `variance` is relative to its square. Past a variance of 1 it would be absurd."""
    shape = 1 / np.clip(variance, TINY, 1)
    return float(max(ratio, UNSEEN_ERRORS / shape) * shape / special.gammaincinv(shape, MISS_RATE))


def labels_to_rule_out(squared_cv: float) -> float:
    """About how many labels it takes to rule out the bad ratio, on a batch like the reference."""
    return float(squared_cv * (special.ndtri(1 - MISS_RATE) / np.log(BAD_RATIO)) ** 2)
