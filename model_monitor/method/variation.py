"""How much ordinary periods differ from each other, as the reference's own periods show: weekends, storms."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, sqrt
from typing import Self

import numpy as np
from scipy import special

from model_monitor.method.verdicts import Measure

# Fewer periods can't show their own spread. It is then taken to be at least this standard deviation of the log ratio.
FEWEST_PERIODS, ASSUMED_DEVIATION = 7, 0.15
# No periods are ever quite alike.
LEAST_DEVIATION = 0.03
# Periods that follow each other are alike, up to this correlation, and so say less than their number.
MOST_CORRELATION = 0.3
# The spread is widened to the top of an interval with this confidence.
CONFIDENCE = 0.85
# A ratio counts as no further from 1 than this factor.
FURTHEST_RATIO = 20


def log_ratio(measure: Measure) -> float:
    return log(min(max(measure.ratio, 1 / FURTHEST_RATIO), FURTHEST_RATIO))


@dataclass(frozen=True)
class Variation:
    """Of the periods' log ratios."""

    periods: int
    mean: float
    standard_error: float
    # Between periods, beyond the sampling noise within each: as they show it, and widened for the alarm, which a
    # spread that is too low would raise again and again.
    variance: float
    cautious_variance: float

    @classmethod
    def of(cls, measures: Sequence[Measure]) -> Self:
        """From the reference's periods, in their order."""
        count = len(measures)
        if count < 2:
            return cls(count, 0, ASSUMED_DEVIATION, ASSUMED_DEVIATION**2, ASSUMED_DEVIATION**2)
        values, noise = np.array([*map(log_ratio, measures)]), float(np.mean([each.variance for each in measures]))
        deviations = values - values.mean()
        correlation = np.clip(deviations[1:] @ deviations[:-1] / (deviations @ deviations or 1), 0, MOST_CORRELATION)
        persistence = float((1 + correlation) / (1 - correlation))
        least = ASSUMED_DEVIATION if count < FEWEST_PERIODS else LEAST_DEVIATION

        total = float(values.var(ddof=1))
        widening = (count - 1) / special.chdtri(count - 1, CONFIDENCE)
        variance, cautious = (
            max(float(each), least**2) for each in (total - noise, (total * widening - noise) * persistence)
        )
        return cls(count, float(values.mean()), sqrt(max(total, least**2) * persistence / count), variance, cautious)

    @property
    def is_assumed(self) -> bool:
        return self.periods < FEWEST_PERIODS

    def is_unusual(self, measure: Measure, alpha: float) -> bool:
        """Whether an ordinary period would lie this far out, on this side, less often than `alpha`."""
        deviation = sqrt(self.variance + self.standard_error**2 + measure.variance)
        return bool(abs(log_ratio(measure) - self.mean) > special.ndtri(1 - alpha) * deviation)
