"""Labels that were copied from the predictions would make any model look perfect."""

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.statistics.values import Floats
from model_monitor.method.task import Task

# A copy may have lost its last digits: up to this share of the usual absolute error.
ROUNDING = 0.02
# Labels are refused if so many right answers would come less often than this.
ALPHA = 1e-6


def require_not_copied(task: Task, reference: tuple[Floats, Floats], predictions: Floats, truths: Floats) -> None:
    """A run of right answers can be real where one answer is nearly always right, so that one doesn't count."""
    if task.form not in ("value", "class"):
        return
    is_known = np.isfinite(truths)
    answers, usual, usual_truths = task.answers(predictions)[is_known], task.answers(reference[0]), reference[1]
    rounding = ROUNDING * np.abs(usual - usual_truths).mean() if task.form == "value" else 0
    if not answers.size or np.abs(answers - truths[is_known]).max() > rounding:
        return
    commonest = pd.Series(usual).mode()[0]
    were_right = (np.abs(usual - usual_truths) <= rounding)[usual != commonest]
    if ((were_right.sum() + 1) / (were_right.size + 2)) ** (answers != commonest).sum() < ALPHA:
        raise copied_labels(answers.size)


def copied_labels(count: int) -> DriftgateError:
    return DriftgateError(
        f"All {count:,} labels equal their predictions, so they look copied from them. Give the true values."
    )
