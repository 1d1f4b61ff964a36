"""The check as a library: fit once on a reference, then check any number of batches."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError, UsageError
from drift_core.statistics.values import MIN_VALUES, Floats
from drift_core.tables import Table, column_key, frame_table
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.column_drift import ColumnDrift, ColumnProfile
from model_monitor.method.harm_check import HURT_RATIO, HarmCheck, HarmReading, log_wealth
from model_monitor.method.inputs import (
    Columns,
    Layout,
    Rows,
    Values,
    copied_labels,
    require_columns,
    require_rows,
    unique_names,
)
from model_monitor.method.reading import Reading, WrongRow
from model_monitor.method.segments import Segment, SegmentFinder, find_segment
from model_monitor.method.task import find_task

__all__ = ["Columns", "Monitor", "Reading"]

MIN_REFERENCE_ROWS = 100
# How often noise alone may flag any column, whose four or so tests share it.
_CHANCE_OF_DRIFT = 0.01
_ROWS_NAMED = 10
# A key that no column can have.
_PREDICTION = "the prediction"


class Monitor:
    """Tells whether a model's error on a batch is above its usual error, and how the batch's inputs have moved.

    The error ratio is the batch's mean loss over the reference's, and harm is a ratio above 1.1. With a sample, it is
    tested by betting (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", 2024),
    which stays valid however often one looks. docs/check.md says what is guaranteed.

    Example:
        >>> monitor = Monitor.fit(reference, Columns("id", "prediction", "target"))
        >>> reading = monitor.check(batch)
        >>> while reading.status == "needs_labels":
        ...     labels = add_true_values(reading.label_next)
        ...     reading = monitor.check(batch, labels)
        >>> reading.status, reading.error_ratio
    """

    def __init__(
        self,
        layout: Layout,
        reference: Table,
        importance: Mapping[str, float],
        false_alarm_rate: float,
        seed: int,
    ) -> None:
        """Use `fit`."""
        self.layout, self.task, self.seed = layout, layout.task, seed
        self.importance = _by_title(importance, [layout.titles[key] for key in layout.kinds])
        predictions, truths = self.task.predictions(reference), self.task.truths(reference, layout.columns.keys[2])
        is_complete = np.isfinite(truths) & np.isfinite(predictions).all(axis=1)
        self._incomplete_rows = int((~is_complete).sum())
        require_rows(reference.source, int(is_complete.sum()), MIN_REFERENCE_ROWS)
        self._predictions, self._truths = predictions[is_complete], truths[is_complete]
        self._losses = self.task.losses(self._predictions, self._truths)
        if not self._losses.any():
            raise DriftgateError("The reference has no errors at all. Give rows that the model never learned.")

        scores, is_regression = self.task.scores(self._predictions), self.task.kind == "regression"
        self.harm_check = HarmCheck.fit(
            scores, self._losses, is_regression=is_regression, false_alarm_rate=false_alarm_rate
        )
        inputs = {key: values[is_complete] for key, values in layout.inputs(reference).items()}
        self._columns = inputs | {_PREDICTION: self._as_column(self._predictions)}
        self._titles = layout.titles | {_PREDICTION: "prediction"}
        kinds = {**layout.kinds, _PREDICTION: None}
        chance = _CHANCE_OF_DRIFT / (4 * len(kinds))
        self._profiles = {
            key: ColumnProfile(self._titles[key], kinds[key], values, chance) for key, values in self._columns.items()
        }

    @classmethod
    def fit(
        cls,
        reference: pd.DataFrame | Table,
        columns: Columns,
        *,
        loss: str | None = None,
        positive_class: str | None = None,
        importance: Mapping[str, float] | None = None,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        seed: int = 0,
    ) -> Self:
        """Learn what is usual.

        Args:
            reference: At least 100 ordinary rows that the model did not learn from, with predictions and true values.
            columns: Which columns are the id, the prediction and the target.
            loss: `absolute_error`, `squared_error` or `percentage_error` for a regression; `brier`, `log_loss` or
                `error_rate` for a classifier. By default the first that the predictions allow.
            positive_class: The class that a single probability is of, where the reference leaves that in doubt.
            importance: By input, to order the drift report.
            false_alarm_rate: How often a batch like the reference may be called hurt, from 0.001 to 0.2.
            seed: With the ids, it chooses the rows to label.

        Raises:
            DriftgateError: If the table can't be used, or the kind of model is ambiguous. The message says why.
        """
        if not 0.001 <= false_alarm_rate <= 0.2:
            raise UsageError(f"The false-alarm rate is {false_alarm_rate}. Give one from 0.001 to 0.2.")
        if not 0 <= seed <= 2**32:
            raise UsageError(f"The seed is {seed}. Give one from 0 to {2**32}.")
        table, (id_key, prediction, target) = _as_table("the reference", reference), columns.keys
        require_columns(table, columns.prediction, columns.target, *columns.categorical)
        require_rows(table.source, len(table.rows), MIN_REFERENCE_ROWS)
        if id_key in table:
            unique_names(table, id_key)
        positive = None if positive_class is None else str(positive_class)
        task = find_task(table, prediction, target, set(map(column_key, columns.ignored)), loss, positive)
        return cls(Layout.of(table, columns, task), table, importance or {}, false_alarm_rate, seed)

    def check(
        self,
        batch: pd.DataFrame | Table,
        labels: pd.DataFrame | Table | None = None,
        *,
        labels_are_random: bool = False,
    ) -> Reading:
        """Judge one batch. Nothing is remembered, so the same tables always give the same reading.

        Args:
            batch: At least 50 rows, each with an id, the reference's inputs and a prediction.
            labels: The id and target of the rows labelled so far. With 95% of the batch, all count. With fewer, those
                count that the check asked for, in `Reading.label_next`.
            labels_are_random: The labels are a random sample of your own, so all of them count.

        Raises:
            DriftgateError: If the tables don't fit the reference or each other, or the labels look copied.
        """
        table = _as_table("the batch", batch)
        require_rows(table.source, len(table.rows), MIN_VALUES)
        rows, notes = self.layout.batch(table), []
        truths, strays = np.full(len(rows), np.nan), 0
        if labels is not None and len((given := _as_table("the labels", labels)).rows):
            truths, strays = self.layout.truths(given, rows)
        elif self.layout.columns.keys[2] in table:
            notes.append("The batch's own target column was not read. To use it, give the batch as the labels.")
        if strays:
            notes.append(f"Labels whose id is not in the batch: {strays:,}.")
        reading, _ = self.judge(rows, truths, labels_are_random=labels_are_random)
        return replace(reading, notes=(*reading.notes, *notes), labels_not_counted=reading.labels_not_counted + strays)

    def judge(self, rows: Rows, truths: Floats, *, labels_are_random: bool = False) -> tuple[Reading, HarmReading]:
        """As `check`, for rows that are in their types already."""
        self._require_not_copied(rows, truths)
        scores, losses = self.task.scores(rows.predictions), self.task.losses(rows.predictions, truths)
        sampled = np.isfinite(truths) if labels_are_random else None
        harm = self.harm_check.read(scores, losses, lambda: self.harm_check.draw(scores, self._luck(rows), sampled))
        columns = {**rows.inputs, _PREDICTION: self._as_column(rows.predictions)}
        drifts = {key: profile.compare(columns[key]) for key, profile in self._profiles.items()}
        far_out, (bias, bias_note) = self.harm_check.far_out(scores), self._bias(rows, truths, harm)
        reading = Reading(
            status=harm.status,
            task=self.task,
            rows=len(rows),
            error_ratio=harm.error_ratio,
            error_ratio_interval=harm.interval,
            has_every_label=harm.has_every_label,
            usual_error=self.harm_check.usual_loss,
            labels_used=harm.counted.size,
            labels_not_counted=int(np.isfinite(truths).sum()) - harm.counted.size,
            label_next=tuple(rows.ids.iloc[harm.ask].tolist()) if harm.ask.size else (),
            prediction_drift=drifts.pop(_PREDICTION),
            input_drift=tuple(sorted(drifts.values(), key=self._urgency)),
            segment=self._segment(columns, losses, harm) if harm.status == "hurt" else None,
            worst_rows=self._worst(rows, truths, losses) if harm.status in ("hurt", "inconclusive") else (),
            far_out=tuple(rows.names.iloc[far_out]) if far_out.size else (),
            bias=bias,
            mix_ratio=self.harm_check.mix_ratio(scores),
            evidence=()
            if harm.has_every_label
            else tuple(log_wealth(harm.estimates, HURT_RATIO * self.harm_check.allowance).tolist()),
            notes=(*self._notes(rows, truths, harm, far_out), *filter(None, [bias_note])),
        )
        return reading, harm

    def _luck(self, rows: Rows) -> Floats:
        """From each row's id, so that every run draws the same rows however the file is sorted."""
        hashes = pd.util.hash_pandas_object(rows.names, index=False, categorize=False).to_numpy()
        return np.asarray((pd.util.hash_array(hashes + np.uint64(self.seed)) >> np.uint64(11)) / 2.0**53)

    def _as_column(self, predictions: Floats) -> Values:
        if self.task.form in ("value", "probability"):
            return predictions[:, 0]
        return pd.Categorical.from_codes(
            self.task.answers(predictions).clip(max=len(self.task.classes)).astype(int), dtype=self._class_type
        )

    @cached_property
    def _class_type(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype([str(self.task.shown(position)) for position in range(len(self.task.classes) + 1)])

    def _urgency(self, drift: ColumnDrift) -> tuple[bool, float, bool, float]:
        importance = self.importance.get(drift.column, -np.inf)
        return not drift.looks_broken, -importance, drift.status != "drifted", -(drift.psi or 0)

    def _require_not_copied(self, rows: Rows, truths: Floats) -> None:
        """A run of right answers can be real where one answer is nearly always right, so that one doesn't count."""
        if self.task.form not in ("value", "class"):
            return
        usual, is_known = self.task.answers(self._predictions), np.isfinite(truths)
        answers = self.task.answers(rows.predictions)[is_known]
        rounding = self._usual_bias[2] / 50 if self.task.form == "value" else 0  # A copy may have lost its last digits.
        if not answers.size or np.abs(answers - truths[is_known]).max() > rounding:
            return
        is_telling = usual != pd.Series(usual).mode()[0], answers != pd.Series(usual).mode()[0]
        usually_right = ((np.abs(usual - self._truths) <= rounding)[is_telling[0]].sum() + 1) / (
            is_telling[0].sum() + 2
        )
        if usually_right ** is_telling[1].sum() < 1e-6:
            raise copied_labels(answers.size)

    def _segment(self, columns: Mapping[str, Values], losses: Floats, harm: HarmReading) -> Segment | None:
        z = losses[harm.counted] / self.harm_check.usual_loss
        return find_segment(
            self._finders, {key: columns[key][harm.counted] for key in self._finders}, z, harm.stands_for
        )

    @cached_property
    def _finders(self) -> dict[str, SegmentFinder]:
        z = self._losses / self.harm_check.usual_loss
        keys = [key for key in self._columns if self.layout.kinds.get(key, "numeric") in ("numeric", "categorical")]
        return {key: SegmentFinder(self._titles[key], self._columns[key], z) for key in keys}

    def _worst(self, rows: Rows, truths: Floats, losses: Floats) -> tuple[WrongRow, ...]:
        wrong = np.flatnonzero(losses > 0)
        if wrong.size > _ROWS_NAMED:
            wrong = wrong[losses[wrong] >= np.partition(losses[wrong], -_ROWS_NAMED)[-_ROWS_NAMED]]
        said = (
            rows.predictions[wrong, 0].tolist()
            if self.task.form == "probability"
            else map(self.task.shown, self.task.answers(rows.predictions[wrong]))
        )
        found = map(
            WrongRow, rows.names.array[wrong], said, map(self.task.shown, truths[wrong]), losses[wrong].tolist()
        )
        return tuple(sorted(found, key=lambda row: (-row.loss, row.id))[:_ROWS_NAMED])

    def _bias(self, rows: Rows, truths: Floats, harm: HarmReading) -> tuple[float | None, str | None]:
        """With a sentence, if it differs from the reference's by three standard errors and a fifth of a usual error."""
        if self.task.form not in ("value", "probability") or harm.error_ratio is None:
            return None, None
        errors, share = (truths - rows.predictions[:, 0])[harm.counted], harm.stands_for / harm.stands_for.sum()
        bias, (usual, usual_variance, usual_size) = float(share @ errors), self._usual_bias
        error = np.sqrt(((share * (errors - bias)) ** 2).sum() + usual_variance)
        if abs(bias - usual) <= max(3 * error, usual_size / 5):
            return bias, None
        return bias, (
            f"Bias: true values are {bias:+,.4g} from the predictions on average, against {usual:+,.4g} in the "
            "reference. That is not harm by itself."
        )

    @cached_property
    def _usual_bias(self) -> tuple[float, float, float]:
        errors = self._truths - self._predictions[:, 0]
        return float(errors.mean()), float(errors.var() / errors.size), float(np.abs(errors).mean())

    def _notes(self, rows: Rows, truths: Floats, harm: HarmReading, far_out: np.ndarray) -> Iterator[str]:
        if far_out.size:
            named = ", ".join(rows.names.iloc[far_out[: 2 * _ROWS_NAMED]])
            yield f"Predictions far outside the reference's range: {far_out.size:,}, starting with {named}."
        if skipped := harm.skipped.size:
            yield f"Drawn rows that have no label: {skipped}. The answer covers only rows that can be labelled."
        if self.task.classes and (strange := int((truths >= len(self.task.classes)).sum())):
            yield f"Labels of a class that the reference lacks: {strange:,}."
        if self._incomplete_rows:
            yield f"Reference rows left out for lack of a prediction or a true value: {self._incomplete_rows:,}."


def _as_table(name: str, rows: pd.DataFrame | Table) -> Table:
    if not isinstance(rows, pd.DataFrame | Table):
        raise UsageError(f"Give {name} as a DataFrame, not a {type(rows).__name__}.")
    return rows if isinstance(rows, Table) else frame_table(name, rows)


def _by_title(importance: Mapping[str, float], titles: list[str]) -> dict[str, float]:
    by_key = {column_key(title): title for title in titles}
    if unknown := [name for name in importance if column_key(name) not in by_key]:
        raise DriftgateError(f"The importance names {unknown[0]}, which is not an input. They are {', '.join(titles)}.")
    return {by_key[column_key(name)]: float(value) for name, value in importance.items()}
