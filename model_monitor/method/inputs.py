"""A team's tables, checked against each other and put in their types."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from drift_core.errors import DriftgateError, UsageError
from drift_core.statistics.values import MIN_VALUES
from drift_core.tables import Table, column_key
from drift_core.tables.cells import as_truth

MIN_REFERENCE_ROWS = 100


@dataclass(frozen=True)
class Columns:
    """The names of the columns that have a part to play. Every other column is an input of the model."""

    id: str
    prediction: str
    target: str
    # Inputs that hold numbers but are not quantities, such as postcodes.
    categorical: Sequence[str] = ()
    ignored: Sequence[str] = ()

    @property
    def keys(self) -> tuple[str, str, str]:
        return column_key(self.id), column_key(self.prediction), column_key(self.target)


@dataclass(frozen=True)
class Rows:
    # By title: floats or text.
    inputs: pd.DataFrame
    predictions: pd.Series
    # NaN where it is not known yet.
    truths: pd.Series


@dataclass(frozen=True)
class Inputs:
    reference: Rows
    batch: Rows
    batch_ids: pd.Series
    labels_given: int
    notes: tuple[str, ...]


def read_inputs(reference: Table, batch: Table, labels: Table | None, columns: Columns) -> Inputs:
    id_key, prediction, target = columns.keys
    if len(set(columns.keys)) < len(columns.keys):
        raise UsageError("The id, the prediction and the target must be three different columns.")
    _require_columns(reference, columns.prediction, columns.target, *columns.categorical)
    _require_columns(batch, columns.id, columns.prediction)
    if id_key in reference:
        _ids(reference, id_key)
    is_complete = reference.numbers(prediction).notna() & reference.numbers(target).notna()
    reference = reference.keep(is_complete, "no prediction or no true value")
    for table, least in ((reference, MIN_REFERENCE_ROWS), (batch, MIN_VALUES)):
        if len(table.rows) < least:
            raise DriftgateError(
                f"{table.source} has too few rows to judge: {len(table.rows)} usable, of {least} needed."
            )
    predictions, ids = batch.numbers(prediction), _ids(batch, id_key)
    batch.refuse(predictions.isna(), prediction, "is no prediction, and each row of a batch needs one")
    truths = _truths(labels, columns, ids)
    old, new = _input_columns(reference, batch, columns)
    notes = []
    if incomplete := (~is_complete).sum():
        notes.append(f"Reference rows left out for lack of a prediction or a true value: {incomplete:,}.")
    if strays := (~truths.index.isin(ids)).sum():
        notes.append(f"Labels whose id is not in the batch: {strays:,}.")
    if target in batch and labels is None:
        notes.append(f"The batch's own {columns.target} column was not read. To use it, give the batch as the labels.")
    return Inputs(
        reference=Rows(old, reference.numbers(prediction), reference.numbers(target)),
        batch=Rows(new, predictions, truths.reindex(ids).set_axis(ids.index)),
        batch_ids=ids,
        labels_given=len(truths),
        notes=tuple(notes),
    )


def read_importance(table: Table) -> dict[str, float]:
    _require_columns(table, "column", "importance")
    values = table.numbers("importance")
    table.refuse(values.isna(), "importance", "must be filled in")
    return dict(zip(_ids(table, "column"), values, strict=True))


def _require_columns(table: Table, *names: str) -> None:
    table.require_whole_rows()
    if absent := [name for name in names if column_key(name) not in table]:
        raise DriftgateError(f"{table.source} has no column {absent[0]}. It has {', '.join(table.titles.values())}.")


def _names(table: Table, key: str) -> pd.Series:
    """One blank makes pandas write 2 as 2.0."""
    return table.text(key).str.replace(r"^(-?\d+)[.,]0$", r"\1", regex=True)


def _ids(table: Table, key: str) -> pd.Series:
    ids = _names(table, key)
    table.refuse(ids.isna(), key, "must be filled in")
    table.refuse(ids.duplicated(), key, "is a duplicate of an earlier row's")
    return ids


def _truths(labels: Table | None, columns: Columns, batch_ids: pd.Series) -> pd.Series:
    if labels is None:
        return pd.Series(index=pd.Index([], dtype="str"), dtype=float)
    id_key, _, target = columns.keys
    _require_columns(labels, columns.id, columns.target)
    truths = labels.numbers(target).set_axis(pd.Index(_ids(labels, id_key))).dropna()
    if len(truths) and not truths.index.isin(batch_ids).any():
        raise DriftgateError(
            f"No id in {labels.source} is in the batch: its first is {truths.index[0]!r}, and the batch's is "
            f"{batch_ids.iloc[0]!r}. Give this batch's labels."
        )
    return truths


def _input_columns(reference: Table, batch: Table, columns: Columns) -> tuple[pd.DataFrame, pd.DataFrame]:
    not_inputs = {*columns.keys, *map(column_key, columns.ignored)}
    if unknown := [
        name for name in columns.ignored if all(column_key(name) not in each for each in (reference, batch))
    ]:
        raise UsageError(f"Neither table has a column {unknown[0]} to ignore.")
    for table, other in ((reference, batch), (batch, reference)):
        if lacking := [title for key, title in other.titles.items() if key not in table and key not in not_inputs]:
            raise DriftgateError(
                f"The columns don't match: {table.source} lacks {', '.join(lacking)}, which {other.source} has. "
                "Add them, or leave each out with --ignore."
            )
    categorical = set(map(column_key, columns.categorical))
    keys = sorted(key for key in reference.titles if key not in not_inputs)
    # The reference sets a column's kind, unless it is blank there.
    is_numeric = {
        key: key not in categorical and (reference if reference.rows[key].count() else batch).holds_numbers(key)
        for key in keys
    }
    old, new = (
        pd.DataFrame(
            {reference.titles[key]: table.numbers(key) if is_numeric[key] else _categories(table, key) for key in keys},
            index=table.rows.index,
        )
        for table in (reference, batch)
    )
    return old, new


def _categories(table: Table, key: str) -> pd.Series:
    text = _names(table, key)
    return as_truth(text).map({True: "true", False: "false"}).astype("str").fillna(text)  # Each program has its own.
