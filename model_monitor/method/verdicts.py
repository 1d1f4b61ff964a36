"""What every test of harm shares: the lines that define harm, and the form of an answer."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from drift_core.statistics.values import Floats

HURT_RATIO = 1.1
# What a sample must rule out before it says fine, and how often such a batch may look fine at one look.
BAD_RATIO, MISS_RATE = 1.5, 0.01
# From this share of labelled rows on, the answer is taken on all of them.
EVERY_LABEL = 0.95
FIRST_ASK = 20
MAX_LABELS = 300

Status = Literal["hurt", "fine", "inconclusive", "needs_labels"]
# Which question failed: did the error rise, or is the level off?
Cause = Literal["error", "level"]
Positions = NDArray[np.intp]


def no_rows() -> Positions:
    return np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Measure:
    """A ratio to the usual, and the sampling variance of its logarithm."""

    ratio: float
    variance: float


@dataclass(frozen=True)
class ErrorAnswer:
    """Whether a batch's error is above the usual."""

    status: Status
    has_every_label: bool
    # Both None until the labels are enough for a figure.
    measure: Measure | None
    interval: tuple[float, float] | None
    # The rows that were counted, and how many of the batch's each stands for.
    counted: Positions
    stands_for: Floats
    ask: Positions = field(default_factory=no_rows)
    # Drawn rows that were passed over for lack of a label.
    skipped: Positions = field(default_factory=no_rows)
    # The rows with no label that come next in the draw, whether or not the answer needs them.
    waiting: Positions = field(default_factory=no_rows)
    # Where it is no mean loss: the error itself, and the usual error of the classes that it is of.
    value: float | None = None
    usual: float | None = None
    # For a mean loss on a sample: each drawn row's own estimate of the ratio.
    estimates: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def error_ratio(self) -> float | None:
        return self.measure.ratio if self.measure else None
