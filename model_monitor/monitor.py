"""The check as a library: fit once on a reference, then check any number of batches."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError, UsageError
from drift_core.statistics.values import MIN_VALUES
from drift_core.tables import Table, column_key, frame_table
from model_monitor.ingest.schema import Columns, Schema, require_columns, unique_names
from model_monitor.ingest.tasks import find_task, read_predictions, read_truths
from model_monitor.method import FALSE_ALARM_RATE
from model_monitor.method.judge import MIN_REFERENCE_ROWS, Input, Judge, require_rows
from model_monitor.method.reading import Reading

__all__ = ["Columns", "Monitor", "Reading"]


class Monitor:
    """Tells whether a model's error on a batch is above its usual error, and how the batch's inputs have moved.

    A model is hurt if its error is above 1.1 times the reference's, or if its totals are off by a factor of 1.5. With a
    sample, a mean loss is tested by betting (Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
    betting", 2024), which stays valid however often one looks. docs/check.md says what is guaranteed.

    Example:
        >>> monitor = Monitor.fit(reference, Columns("id", "prediction", "target"))
        >>> reading = monitor.check(batch)
        >>> while reading.status == "needs_labels":
        ...     labels = add_true_values(reading.label_next)
        ...     reading = monitor.check(batch, labels)
        >>> reading.status, reading.error_ratio
    """

    def __init__(self, schema: Schema, judge: Judge) -> None:
        """Use `fit`."""
        self._schema, self.judge = schema, judge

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
            loss: `absolute_error`, `squared_error` or `percentage_error` for a regression; `ranking_error`,
                `balanced_error_rate`, `brier`, `log_loss` or `error_rate` for a classifier.
                By default the first that the predictions allow.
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
        schema = Schema.of(table, columns, task)
        judge = Judge(
            task,
            {key: Input(schema.titles[key], schema.kinds[key], values) for key, values in schema.inputs(table).items()},
            read_predictions(task, table),
            read_truths(task, table, target),
            source=table.source,
            importance=_by_title(importance or {}, [schema.titles[key] for key in schema.kinds]),
            false_alarm_rate=false_alarm_rate,
            seed=seed,
        )
        return cls(schema, judge)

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
                count that the check asked for, in `Reading.label_next`. "no label" marks a row that can never have one.
            labels_are_random: The labels are a random sample of your own, so all of them count.

        Raises:
            DriftgateError: If the tables don't fit the reference or each other, or the labels look copied.
        """
        table = _as_table("the batch", batch)
        require_rows(table.source, len(table.rows), MIN_VALUES)
        rows, notes = self._schema.batch(table), []
        truths, strays = np.full(len(rows), np.nan), 0
        if labels is not None and len((given := _as_table("the labels", labels)).rows):
            truths, strays = self._schema.truths(given, rows)
        elif self._schema.columns.keys[2] in table:
            notes.append("The batch's own target column was not read. To use it, give the batch as the labels.")
        if strays:
            notes.append(f"Labels whose id is not in the batch: {strays:,}.")
        found = self.judge.read(rows, truths, labels_are_random=labels_are_random)
        reading = found.reading
        return replace(
            reading,
            # The caller looks these up in their own table, so they go back in its type.
            label_next=tuple(table.rows[self._schema.columns.keys[0]].iloc[found.verdict.ask].tolist()),
            notes=(*reading.notes, *notes),
            labels_not_counted=reading.labels_not_counted + strays,
        )


def _as_table(name: str, rows: pd.DataFrame | Table) -> Table:
    if not isinstance(rows, pd.DataFrame | Table):
        raise UsageError(f"Give {name} as a DataFrame, not a {type(rows).__name__}.")
    return rows if isinstance(rows, Table) else frame_table(name, rows)


def _by_title(importance: Mapping[str, float], titles: list[str]) -> dict[str, float]:
    by_key = {column_key(title): title for title in titles}
    if unknown := [name for name in importance if column_key(name) not in by_key]:
        raise DriftgateError(f"The importance names {unknown[0]}, which is not an input. They are {', '.join(titles)}.")
    return {by_key[column_key(name)]: float(value) for name, value in importance.items()}
