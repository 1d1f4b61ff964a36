"""Columns that the method does not know. They are carried along, because an explanation may lie in one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from drift_core.errors import DriftgateError
from drift_core.tables import AmbiguousNumberError, Table, column_key
from education_finance_assets.pinning.stated_rows import StatedRows

_Reader = Callable[[Table, str], pd.Series]


def carry_further_columns(inputs: Sequence[StatedRows], pinned: pd.DataFrame) -> list[StatedRows]:
    """A column gets one type in all inputs: the one it has in the extended release, or else the first that fits."""
    pinned_names = {column_key(name): name for name in pinned.columns}
    carried: list[dict[str, pd.Series]] = [{} for _ in inputs]
    for column in sorted({name for each in inputs for name in each.further_columns}):
        holders = [position for position, each in enumerate(inputs) if column in each.further_columns]
        name = pinned_names.get(column, column)
        tables = [inputs[position].table for position in holders]
        typed = (
            [_reader_like(pinned[name])(each, column) for each in tables] if name in pinned else _typed(tables, column)
        )
        for position, cells in zip(holders, typed, strict=True):
            carried[position][name] = cells
    return [
        replace(each, rows=pd.concat([each.rows, pd.DataFrame(more, each.rows.index)], axis="columns"))
        for each, more in zip(inputs, carried, strict=True)
    ]


def _reader_like(cells: pd.Series) -> _Reader:
    by_kind: dict[str, _Reader] = {"f": Table.numbers, "b": Table.truths}
    return by_kind.get(cells.dtype.kind, Table.text)


def _typed(tables: Sequence[Table], column: str) -> list[pd.Series]:
    # A number would lose a code's leading zeros, or the end of a long one.
    if not any(table.text(column).str.fullmatch(r"0\d+|\d{16,}").any() for table in tables):
        for read in (Table.numbers, Table.truths):
            try:
                return [read(table, column) for table in tables]
            except AmbiguousNumberError:
                raise
            except DriftgateError:
                continue
    return [table.text(column) for table in tables]
