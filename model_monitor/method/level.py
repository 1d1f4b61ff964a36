"""Whether a batch's level is off: its true total over its predicted total, against the same in the reference.

A total is taken as a Poisson count in some unit, which the spread of the rows gives (quasi-Poisson). Given the sum
of the batch's count and the reference's, the batch's share is then binomial.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from drift_core.statistics.values import Floats
from model_monitor.method.task import Task
from model_monitor.method.verdicts import Measure

# Outside this factor either way, beyond chance, is harm.
LEVEL_LIMIT = 1.5
# Before it says fine, a sample must put the level this many standard errors inside this factor.
SETTLED_ERRORS, BAD_LEVEL = 1.65, 2
# A ratio is reported up to this. Forecasts that are all zero would give infinity.
LARGEST_LEVEL = 1000


@dataclass(frozen=True)
class LevelAnswer:
    measure: Measure
    interval: tuple[float, float]
    # The position of the class that it is of, among several.
    of_class: int | None = None

    @property
    def is_off(self) -> bool:
        return self.interval[0] > LEVEL_LIMIT or self.interval[1] < 1 / LEVEL_LIMIT

    @property
    def looks_off(self) -> bool:
        """Though chance may explain it."""
        return not 1 / LEVEL_LIMIT <= self.measure.ratio <= LEVEL_LIMIT

    @property
    def is_settled(self) -> bool:
        """For a sample: whether more labels are unlikely to find it far off."""
        if self.looks_off:
            return False
        return bool(
            abs(np.log(self.measure.ratio)) + SETTLED_ERRORS * np.sqrt(self.measure.variance) < np.log(BAD_LEVEL)
        )


@dataclass(frozen=True)
class LevelTest:
    true_total: float
    predicted_total: float
    # The size of one count: 1 for events, and more for amounts that come in lumps.
    unit: float

    @classmethod
    def fit(cls, predicted: Floats, true: Floats) -> Self | None:
        """None where a ratio of totals means nothing."""
        if true.min() < 0 or true.sum() <= 0 or predicted.sum() <= 0:
            return None
        return cls(float(true.sum()), float(predicted.sum()), _unit(predicted, true, np.ones(true.size)))

    def read(
        self, predicted: Floats, true: Floats, weights: Floats, alpha: float, unseen: float = 0
    ) -> LevelAnswer | None:
        """Rows with no label may hold `unseen` more. None if that could make up a total that falls short."""
        expected = max(float(weights @ predicted), 0) * self.true_total / self.predicted_total
        total = max(float(weights @ true), 0)
        if unseen and total < expected:
            total += unseen
            if total * LEVEL_LIMIT >= expected:
                return None
        unit = max(self.unit * float(weights @ weights / weights.sum()), _unit(predicted, true, weights))
        count, usual_count = total / unit, self.true_total / self.unit

        low = special.betaincinv(count, usual_count + 1, alpha) if count else 0
        high = special.betaincinv(count + 1, usual_count, 1 - alpha)
        counts = np.array([count, usual_count * low / (1 - low), usual_count * high / (1 - high)])
        if expected:
            ratio, lowest, highest = (counts * unit / expected).clip(max=LARGEST_LEVEL).tolist()
        else:
            ratio, lowest, highest = (LARGEST_LEVEL,) * 3 if total else (1, 0, LARGEST_LEVEL)
        # On the mean of the two counts, so that a total of nothing, where little was expected, says little.
        variance = 2 / max(count + expected / unit, 1 / LARGEST_LEVEL)
        return LevelAnswer(Measure(ratio, float(variance)), (lowest, highest))


class LevelCheck:
    """One test for a regression or for two classes, and one for each class where there are more."""

    def __init__(self, task: Task, predictions: Floats, truths: Floats) -> None:
        self._task = task
        tests = {at: LevelTest.fit(*self._sides(predictions, truths, at)) for at in self._columns}
        self._tests = {at: test for at, test in tests.items() if test}

    def read(
        self, predictions: Floats, truths: Floats, weights: Floats, alpha: float, unlabelled: float
    ) -> LevelAnswer | None:
        """Of the class that is furthest off, beyond chance. `unlabelled` rows could each hold an event."""
        unseen = np.inf if unlabelled and self._task.form == "value" else unlabelled
        answers = {
            at: answer
            for at, test in self._tests.items()
            if (answer := test.read(*self._sides(predictions, truths, at), weights, alpha / len(self._tests), unseen))
        }
        if not answers:
            return None
        at = max(answers, key=lambda at: max(answers[at].interval[0], 1 / answers[at].interval[1]))
        return LevelAnswer(answers[at].measure, answers[at].interval, at if len(self._columns) > 1 else None)

    @property
    def usual(self) -> float | None:
        """The reference's true total over its predicted total, where there is just one."""
        [test] = self._tests.values() if len(self._tests) == len(self._columns) == 1 else [None]
        return test.true_total / test.predicted_total if test else None

    @property
    def _columns(self) -> range:
        count = len(self._task.columns)
        return (
            range(0)
            if self._task.form == "class"
            else range(0 if self._task.kind == "multiclass" else count - 1, count)
        )

    def _sides(self, predictions: Floats, truths: Floats, at: int) -> tuple[Floats, Floats]:
        if self._task.form == "value":
            return predictions[:, 0], truths
        return predictions[:, at], (truths == (1 if self._task.kind == "binary" else at)).astype(float)


def _unit(predicted: Floats, true: Floats, weights: Floats) -> float:
    """The variance of the true total, about what the predictions explain, for each unit of that total."""
    total, predicted_total = float(weights @ true), float(weights @ predicted)
    residuals = weights * (true - predicted * (total / predicted_total if predicted_total > 0 else 0))
    return max(float(residuals @ residuals) / total, np.finfo(float).eps * total) if total > 0 else 0
