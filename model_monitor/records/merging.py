"""Joins what a record holds with what the log and the labels hold now."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from drift_core.statistics.values import Mask
from drift_core.tables import DecimalMark
from drift_core.tables.cells import is_among
from model_monitor.ingest.schema import Schema
from model_monitor.ingest.typed_rows import typed_labels, typed_periods
from model_monitor.method.logged_rows import LoggedRows, PeriodRows, describe_bad_cells
from model_monitor.method.rows import id_hashes
from model_monitor.method.task import NEVER_LABELLED, NO_LABEL
from model_monitor.records.expiry import Expiry
from model_monitor.records.store import Trace

# No column's key has a space, so no input can have this name.
LABELLED_APART = "labelled apart"


@dataclass(frozen=True)
class MergedRows:
    period: PeriodRows
    is_labelled_apart: Mask
    expired_rows: int = 0
    expired_labels: int = 0

    @classmethod
    def of(cls, schema: Schema, logged: LoggedRows, record: pa.Table | None, expiry: Expiry | None) -> Self:
        """The log's rows with the record's labels; and if they are expiring, with the record's other rows too."""
        period = logged.that_count()
        if record is None or not len(record):
            return cls(period, np.zeros(len(period.rows), bool))

        kinds = {key: kind for key, kind in schema.kinds.items() if key in record.column_names}
        [recorded] = typed_periods(replace(schema, kinds=kinds, decimal=DecimalMark.POINT), [[record]])
        was_apart = record[LABELLED_APART].to_numpy()
        expired = expiry.count(is_among(recorded.rows.names, period.rows.names), len(period.rows)) if expiry else 0
        if expired:
            pieces = [LoggedRows(recorded.rows, recorded.truths), LoggedRows(period.rows, period.truths)]
            whole = LoggedRows.joined(pieces).that_count()
            period = replace(period, rows=whole.rows, truths=whole.truths)

        at = pd.Index(period.rows.names).get_indexer(pd.Index(recorded.rows.names[was_apart]))
        truths, is_apart = period.truths.copy(), np.zeros(len(period.rows), bool)
        truths[at[at >= 0]], is_apart[at[at >= 0]] = recorded.truths[was_apart][at >= 0], True
        return cls(replace(period, truths=truths), is_apart, expired, int(is_apart.sum()))

    def with_labels(self, schema: Schema, labels: pd.DataFrame | None) -> Self:
        """A label that arrived apart wins over one in the log, and over one on record."""
        if labels is None:
            return self
        at = labels.index.get_indexer(pd.Index(id_hashes(self.period.rows.names)))
        rows = np.flatnonzero(at >= 0)
        given, bad = typed_labels(schema, labels.iloc[at[rows]])
        truths, is_apart = self.period.truths.copy(), self.is_labelled_apart.copy()
        truths[rows] = np.where(~np.isnan(given) | is_apart[rows], given, truths[rows])
        is_apart[rows] = ~np.isnan(given)
        bad_cells = {**self.period.bad_cells, **describe_bad_cells(bad, self.period.rows.names.iloc[rows])}
        return replace(
            self,
            period=replace(self.period, truths=truths, bad_cells=bad_cells),
            is_labelled_apart=is_apart,
            expired_labels=int((self.is_labelled_apart & (at < 0)).sum()),
        )

    def traced(self, trace: Trace) -> Trace:
        apart = int(self.is_labelled_apart.sum())
        return replace(trace, expired_rows=self.expired_rows, labels_apart=apart, expired_labels=self.expired_labels)

    def as_table(self, schema: Schema, *, with_inputs: bool) -> pa.Table:
        """Classes go by their names, so that the record means the same under another reference."""
        (id_key, _, target), task, rows = schema.columns.keys, schema.task, self.period.rows

        def stored(values: np.ndarray, are_classes: bool) -> pa.Array:
            is_marked = values == NEVER_LABELLED
            if are_classes:
                names = pa.array([str(task.shown(position)) for position in range(len(task.classes) + 1)])
                cells = names.take(pa.array(values.clip(max=len(task.classes)), from_pandas=True).cast(pa.int32()))
            else:
                cells = pa.array(values, from_pandas=bool(is_marked.any()))
            return pc.if_else(is_marked, NO_LABEL, cells.cast(pa.string())) if is_marked.any() else cells

        columns = {id_key: pa.array(rows.ids), target: stored(self.period.truths, task.form != "value")}
        for key, values in zip(task.columns, rows.predictions.T, strict=True):
            columns[key] = stored(values, task.form == "class")
        for key, column in rows.inputs.items() if with_inputs else ():
            columns[key] = (
                pa.array(column).cast(pa.string()) if isinstance(column, pd.Categorical) else pa.array(column)
            )
        return pa.table(columns | {LABELLED_APART: pa.array(self.is_labelled_apart)})
