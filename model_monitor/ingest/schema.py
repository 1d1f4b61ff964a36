"""Which columns a model has and of what kind, as its reference settles it; and other tables in those types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from drift_core.errors import DriftgateError, UsageError
from drift_core.statistics.values import Floats
from drift_core.tables import DecimalMark, Table, column_key
from model_monitor.ingest.cells import as_categories, as_floats, as_names, kind_of
from model_monitor.ingest.tasks import read_predictions, read_truths
from model_monitor.method.copied_labels import copied_labels
from model_monitor.method.rows import Kind, Rows, Values
from model_monitor.method.task import Task
from model_monitor.method.verdicts import Positions


@dataclass(frozen=True)
class Columns:
    """The names of the columns that have a part to play. Every other column is an input of the model.

    Letter case and spacing don't matter. Columns named `proba_<class>` are a classifier's probabilities.
    """

    id: str
    prediction: str
    target: str
    # Inputs that hold numbers but are not quantities, such as postcodes.
    categorical: Sequence[str] = ()
    ignored: Sequence[str] = ()

    def __post_init__(self) -> None:
        if len(set(self.keys)) < len(self.keys):
            raise UsageError("The id, the prediction and the target must be three different columns.")

    @property
    def keys(self) -> tuple[str, str, str]:
        return column_key(self.id), column_key(self.prediction), column_key(self.target)


@dataclass(frozen=True)
class Schema:
    """Which columns are inputs and of what kind, as the reference has them."""

    source: str
    columns: Columns
    task: Task
    titles: dict[str, str]
    # None for a column that is blank in the reference.
    kinds: dict[str, Kind | None]
    # For numbers such as 8.795, where their own column does not show the mark.
    decimal: DecimalMark | None = None

    @classmethod
    def of(cls, reference: Table, columns: Columns, task: Task) -> Self:
        keys = sorted(reference.titles.keys() - _not_inputs(columns, task))
        categorical = set(map(column_key, columns.categorical))

        def kind(key: str) -> Kind | None:
            if key in categorical:
                return "categorical"
            return kind_of(reference, key) if reference.rows[key].count() else None

        return cls(reference.source, columns, task, dict(reference.titles), {key: kind(key) for key in keys})

    def inputs(self, table: Table) -> dict[str, Values]:
        return {key: typed_input(table, key, kind or kind_of(table, key)) for key, kind in self.kinds.items()}

    def batch(self, table: Table) -> Rows:
        self._require_same_columns(table)
        predictions = read_predictions(self.task, table)
        for key, column in zip(self.task.columns, predictions.T, strict=True):
            table.refuse_where(np.isnan(column), key, "is no prediction, and each row of a batch needs one")
        return Rows(unique_names(table, self.columns.keys[0]), self.inputs(table), predictions)

    def truths(self, labels: Table, batch: Rows) -> tuple[Floats, int]:
        """For each row of the batch, NaN without a label; and how many labels are of other rows."""
        id_key, _, target = self.columns.keys
        require_columns(labels, self.columns.id, self.columns.target)
        names = as_names(labels.rows[id_key])
        if not (is_same_rows := names.array.equals(batch.ids.array)):
            _require_unique(labels, id_key, names)
        positions = np.arange(len(batch)) if is_same_rows else pd.Index(batch.ids).get_indexer(pd.Index(names))
        if len(names) and (positions < 0).all() and labels.rows[target].count():
            raise DriftgateError(
                f"No id in {labels.source} is in the batch: its first is {names.iloc[0]!r}, and the batch's is "
                f"{batch.ids.iloc[0]!r}. Give this batch's labels."
            )
        self._require_not_the_probabilities(labels, batch, positions)
        given, truths = read_truths(self.task, labels, target), np.full(len(batch), np.nan)
        truths[positions[positions >= 0]] = given[positions >= 0]
        return truths, int(np.isfinite(given[positions < 0]).sum())

    def _require_not_the_probabilities(self, labels: Table, batch: Rows, positions: Positions) -> None:
        target = self.columns.keys[2]
        if self.task.form == "probability" and kind_of(labels, target) == "numeric":
            given = read_truths(replace(self.task, form="value"), labels, target)[positions >= 0]
            said = batch.predictions[positions[positions >= 0], 0]
            if np.allclose(given, said) and (given % 1 > 0).any():
                raise copied_labels(len(given))

    def _require_same_columns(self, batch: Table) -> None:
        require_columns(batch, self.columns.id, *self.task.columns)
        if unknown := [name for name in self.columns.ignored if column_key(name) not in {*self.titles, *batch.titles}]:
            raise UsageError(f"Neither table has a column {unknown[0]} to ignore.")
        sides = (self.source, self.titles), (batch.source, batch.titles)
        for (source, titles), (other, others) in (sides, sides[::-1]):
            lacking = [others[key] for key in others if key not in {*titles, *_not_inputs(self.columns, self.task)}]
            if lacking:
                raise DriftgateError(
                    f"The columns don't match: {source} lacks {', '.join(lacking)}, which {other} has. "
                    "Add them, or leave each out with --ignore."
                )


def read_importance(table: Table) -> dict[str, float]:
    require_columns(table, "column", "importance")
    values = table.numbers("importance")
    table.refuse(values.isna(), "importance", "must be filled in")
    return dict(zip(unique_names(table, "column"), values, strict=True))


def require_columns(table: Table, *names: str) -> None:
    table.require_whole_rows()
    if absent := [name for name in names if column_key(name) not in table]:
        raise DriftgateError(f"{table.source} has no column {absent[0]}. It has {', '.join(table.titles.values())}.")


def unique_names(table: Table, key: str) -> pd.Series:
    _require_unique(table, key, names := as_names(table.rows[key]))
    return names


def _require_unique(table: Table, key: str, names: pd.Series) -> None:
    table.refuse(names.isna(), key, "must be filled in")
    if names.nunique() < len(names):
        table.refuse(names.duplicated(), key, "is a duplicate of an earlier row's")


def _not_inputs(columns: Columns, task: Task) -> set[str]:
    return {*columns.keys, *task.columns, *map(column_key, columns.ignored)}


def typed_input(table: Table, key: str, kind: Kind) -> Values:
    if kind == "time":
        return np.where(table.rows[key].isna(), np.nan, 0)
    return as_floats(table, key) if kind == "numeric" else as_categories(table, key)
