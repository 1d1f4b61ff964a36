"""What kind of model made the predictions, and each row's loss."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from drift_core.statistics.values import Floats

# What a person writes for a row that can never have a label, and the truth that stands for it.
NO_LABEL, NEVER_LABELLED = "no label", np.inf
# Keeps the log loss of a certain mistake finite.
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Task:
    """Predictions are a column of numbers, of class positions, or one of probabilities for each class.

    Truths are numbers or class positions. Each class that the reference lacks has its own, past the last.
    """

    kind: Literal["regression", "binary", "multiclass"]
    loss: str
    form: Literal["value", "class", "probability", "probabilities"]
    # By their keys. With one probability, it is that of the last.
    classes: tuple[str, ...] = ()
    # The keys of the columns that hold the prediction.
    columns: tuple[str, ...] = ()

    @property
    def is_judged_by_class(self) -> bool:
        """Then its error is no mean of the rows' losses."""
        return self.loss in ("ranking_error", "balanced_error_rate")

    @property
    def description(self) -> str:
        model = "a regression" if self.kind == "regression" else f"a {self.kind} classifier"
        gives = {
            "value": "",
            "class": " that gives a class",
            "probability": f" that gives the probability of {''.join(self.classes[-1:])!r}",
            "probabilities": " that gives each class's probability, from which alone its answer is taken",
        }
        return f"{model}{gives[self.form]}, judged by {self.loss}"

    def scores(self, predictions: Floats) -> Floats:
        """One number a row, by which rows that are alike in their usual loss can be told."""
        return np.asarray(predictions.max(axis=1))

    def answers(self, predictions: Floats) -> Floats:
        """What the model would say if it had to give one value or class."""
        if self.form == "probabilities":
            return np.asarray(predictions.argmax(axis=1), dtype=float)
        return (predictions[:, 0] >= 0.5).astype(float) if self.form == "probability" else predictions[:, 0]

    def losses(self, predictions: Floats, truths: Floats) -> Floats:
        """NaN where the truth is. Under a ranking error it is Brier's, and under a balanced rate 0 or 1."""
        if self.form == "value":
            error = np.abs(truths - predictions[:, 0])
            if self.loss == "percentage_error":
                return np.asarray(error / np.abs(truths))
            return np.asarray(error**2 if self.loss == "squared_error" else error)
        if self.loss in ("error_rate", "balanced_error_rate"):
            return np.where(np.isnan(truths), np.nan, self.answers(predictions) != truths)
        chances = np.column_stack([1 - predictions, predictions]) if self.form == "probability" else predictions
        is_true = truths[:, None] == np.arange(len(self.classes))
        right = np.where(np.isnan(truths), np.nan, (chances * is_true).sum(axis=1))
        if self.loss == "log_loss":
            return np.asarray(-np.log(right.clip(_LEAST_PROBABILITY, 1)))
        # The sum of (chance - is_true) squared. With two classes it is customary to count one of them.
        brier = ((chances * ~is_true) ** 2).sum(axis=1) + (1 - right) ** 2
        return np.asarray(brier / 2 if self.kind == "binary" else brier)

    def shown(self, value: float) -> float | str:
        """A truth or an answer, as its owner would write it."""
        return (
            float(value)
            if self.form == "value"
            else (*self.classes, "another class")[min(int(value), len(self.classes))]
        )
