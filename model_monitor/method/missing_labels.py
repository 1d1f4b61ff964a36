"""When labels that are missing could overturn a verdict of fine. They are seldom missing at random."""

import numpy as np

from drift_core.statistics.values import Floats
from model_monitor.method.task import Task

# Missing labels are tolerated up to this share of the labels in hand, or of those of a classifier's rarest class.
TOLERATED_SHARE = 0.05
# Where nearly all rows have a label, so many of the rest must have been drawn and labelled too.
SAMPLE_OF_THE_REST = 20
# Rows that somebody marked as never to have a label are tolerated further. From so many on, no more are drawn.
TOLERATED_MARKED, MOST_MARKED = 0.15, 20


def could_overturn(missing: int, truths: Floats, task: Task, tolerated: float = TOLERATED_SHARE) -> bool:
    """`truths` are the labels that count. The missing ones might all be of the rarest class."""
    if task.kind == "regression" or not missing:
        return missing > tolerated * (truths.size + missing)
    counts = np.bincount(truths[truths < len(task.classes)].astype(int), minlength=len(task.classes))
    rarest = counts.min() if task.kind == "binary" else counts[counts > 0].min(initial=truths.size)
    return bool(missing > tolerated * rarest)
