"""Whether a mean loss is above the usual, from a sample: a test by betting (Waudby-Smith and Ramdas, 2024).

It stays valid however often one looks. docs/check.md gives the formulas and what they guarantee.
"""

from functools import cached_property

import numpy as np
from scipy import special

from drift_core.statistics.values import Floats
from model_monitor.method.draw import Sample
from model_monitor.method.ratio_test import TINY, RatioTest, upper_bound
from model_monitor.method.verdicts import (
    BAD_RATIO,
    FIRST_ASK,
    HURT_RATIO,
    MAX_LABELS,
    ErrorAnswer,
    Measure,
    Positions,
    Status,
)

# The shares of its wealth that each bettor stakes on a row.
STAKES = np.array([0.15, 0.3, 0.5])[:, None]
# So much of a small reference's good fortune is covered by the margin between the usual and the line of harm.
COVERED_FORTUNE = 1.05
# Without a verdict, a ratio is shown only if its usual standard error is at most this share of it.
WIDEST_FIGURE = 0.5
SUSPECTS_PER_ASK = 10
# From so many labels on, so many more are asked for: small steps where most batches are decided, then fewer trips.
STEPS = ((120, 20), (60, 10), (0, 5))

_HALVINGS = 16


def log_wealth(estimates: Floats, ratio: float) -> Floats:
    """After each row, of bettors who start with 1 between them and win only if the mean is above `ratio`."""
    each = np.log1p(STAKES * (estimates / ratio - 1)).cumsum(axis=1)
    return np.asarray(np.logaddexp.reduce(each, axis=0) - np.log(STAKES.size))


def allowance(test: RatioTest) -> float:
    """A small reference may have had a low mean by chance. The line of harm is raised by this factor for that."""
    shape = test.reference_rows / max(test.squared_cv, TINY)
    return max(float(shape / special.gammaincinv(shape, test.false_alarm_rate)) / COVERED_FORTUNE, 1)


def next_step(labels: int) -> int:
    return next(step for least, step in STEPS if labels >= least)


class BettingTest:
    """`z` are the batch's losses over the usual one, with NaN where there is no label."""

    def __init__(self, test: RatioTest, sample: Sample, z: Floats) -> None:
        self._test, self._sample, self._z = test, sample, z
        # The rows seen count in full, and the latest one stands for all that were left to draw from.
        seen = z[sample.drawn]
        totals = z[sample.suspects].sum() + seen.cumsum() - seen + seen * sample.expansion
        self._estimates = totals / max(sample.population, 1)
        # No loss is negative, so any labels at all put a floor under the ratio, however they were chosen.
        self._floor = float(np.nansum(z) / z.size)
        self._ratio = max(float(self._estimates.mean()) if seen.size else 0, self._floor)

    @cached_property
    def status(self) -> Status:
        sample = self._sample
        if self._is_above(HURT_RATIO):
            return "hurt"
        if sample.drawn.size >= FIRST_ASK and self._ratio <= HURT_RATIO and self._highest < BAD_RATIO:
            return "inconclusive" if sample.unseen_suspects.size or sample.draw.has_more_suspects else "fine"
        is_exhausted = sample.counted.size >= MAX_LABELS or sample.reach == sample.draw.order.size
        return "inconclusive" if is_exhausted else "needs_labels"

    @property
    def ask(self) -> Positions:
        suspects, labels = self._sample.unseen_suspects, self._sample.counted.size
        if self.status != "needs_labels":
            return suspects if self.status == "inconclusive" else suspects[:0]
        suspects = suspects[:SUSPECTS_PER_ASK]
        step = max(FIRST_ASK - labels - suspects.size, next_step(labels))
        return np.concatenate([suspects, self._sample.waiting[:step]])

    def answer(self) -> ErrorAnswer:
        sample = self._sample
        counted, stands_for = sample.counted, sample.stands_for
        if self.status == "hurt" and self._floor == self._ratio:  # The answer rests on every label in hand.
            counted = np.flatnonzero(np.isfinite(self._z))
            stands_for = np.ones(counted.size)
        is_enough = sample.drawn.size >= max(sample.draw.squared_cv / WIDEST_FIGURE**2, FIRST_ASK / 2)
        has_figure = self.status in ("hurt", "fine") or is_enough
        return ErrorAnswer(
            status=self.status,
            has_every_label=False,
            measure=Measure(self._ratio, self._variance + self._test.squared_cv / self._z.size) if has_figure else None,
            interval=(self._lowest(), max(self._highest, self._ratio)) if has_figure else None,
            counted=counted,
            stands_for=stands_for,
            ask=self.ask,
            skipped=sample.skipped,
            waiting=sample.waiting,
            estimates=self._estimates,
        )

    @cached_property
    def _squared_cv(self) -> float:
        """Of one row's estimate: as the reference or the sample shows it, whichever is more."""
        own = float(self._estimates.var()) / max(self._ratio, TINY) ** 2 if self._estimates.size else 0
        return max(self._sample.draw.squared_cv, own, TINY)

    @cached_property
    def _variance(self) -> float:
        """Of the ratio, relative to its square. It shrinks as the sample uses up the batch."""
        count = max(self._sample.drawn.size, 1)
        return self._squared_cv * (1 - count / max(self._sample.population, 1) / 2) / count

    @cached_property
    def _highest(self) -> float:
        return upper_bound(self._ratio, self._variance + self._squared_cv / self._test.reference_rows)

    @cached_property
    def _chance_factor(self) -> float:
        """That of the rule for every label, so that a sample never rings where that would not."""
        own = np.nansum(self._z**2) / self._z.size / self._ratio**2 - 1 if self._ratio else 0
        return self._test.factors(self._z.size, self._test.pooled(self._z.size, max(own, self._test.squared_cv)))[0]

    @cached_property
    def _allowance(self) -> float:
        return allowance(self._test)

    def _is_above(self, ratio: float) -> bool:
        if self._ratio <= ratio or self._ratio / self._chance_factor <= ratio:
            return False
        wealth = log_wealth(self._estimates, ratio * self._allowance)
        has_won = wealth.size and wealth[-1] >= -np.log(self._test.alpha_at_the_line)
        return bool(has_won or self._floor / self._chance_factor > ratio)

    def _lowest(self) -> float:
        """The largest ratio that the labels rule out from below, by halving."""
        low, high = (HURT_RATIO, self._ratio) if self._is_above(HURT_RATIO) else (0.0, min(HURT_RATIO, self._ratio))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (middle, high) if self._is_above(middle) else (low, middle)
        return (low + high) / 2
