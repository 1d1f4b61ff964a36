"""A log's rows in their types, period by period, less the copies and the rows that can't be used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeVar

import numpy as np
import pandas as pd

from drift_core.statistics.values import Floats
from drift_core.tables import AmbiguousNumberError, BadCellsError, Table
from drift_core.tables.cells import as_text
from model_monitor.method.calendar import Days
from model_monitor.method.cells import as_names
from model_monitor.method.inputs import Layout, Rows

# Why a row of the log can be left out.
DUPLICATE, NO_ID, NO_PREDICTION = "delivered again", "with no id", "with no prediction"

_Typed = TypeVar("_Typed")


@dataclass(frozen=True)
class TypedPeriod:
    rows: Rows
    truths: Floats
    left_out: Mapping[str, int]
    # Of the rows delivered again, those whose prediction is not that of the copy that counts.
    overruled: int
    # A sentence on each column with cells that can't be read, and how many they are.
    bad_cells: Mapping[str, int]


class TypedPeriods:
    """The rows of some periods, put in their types at one go.

    A column that the reference lacks is not read, and one that the log has lost is blank. So is a cell that can't be
    read: one such cell must not hide what the other rows show.
    """

    def __init__(self, layout: Layout, table: Table, period_of_row: Days) -> None:
        self._table = replace(table, rows=table.rows.reindex(columns=list(layout.titles)), titles=layout.titles)
        (id_key, _, target), days = layout.columns.keys, period_of_row.view(np.int64)
        self._bad_cells: dict[str, pd.Series] = {}
        names = as_names(self._table.rows[id_key])
        predictions = self._read(layout.task.predictions)
        self._rows = Rows(self._table.rows[id_key], names, self._read(layout.inputs), predictions)
        self._truths = self._read(lambda table: layout.task.truths(table, target))
        self._by_day = pd.Series(days).groupby(days).indices

        has_id, has_prediction = names.notna().to_numpy(), np.asarray(np.isfinite(predictions).all(axis=1))
        delivery = pd.DataFrame({"day": days, "id": pd.factorize(names.where(has_prediction))[0]})
        is_superseded = self._is_overruled = delivery.duplicated(keep="last").to_numpy() & has_id & has_prediction
        if is_superseded.any():
            copies = delivery.assign(truth=self._truths, said=predictions[:, 0]).groupby(["day", "id"])
            # A row that is delivered again, as it first was, must not undo its label.
            self._truths = copies["truth"].ffill().to_numpy()
            self._is_overruled = is_superseded & (copies["said"].transform("last").to_numpy() != predictions[:, 0])
        self._left_out = {NO_ID: ~has_id, NO_PREDICTION: has_id & ~has_prediction, DUPLICATE: is_superseded}
        self._is_used = has_id & has_prediction & ~is_superseded

    def of(self, period: date) -> TypedPeriod:
        own = np.asarray(self._by_day.get(np.datetime64(period).astype(int), []), dtype=np.intp)
        used, left_out = own[self._is_used[own]], {why: int(flags[own].sum()) for why, flags in self._left_out.items()}
        bad_cells = {}
        for key, cells in self._bad_cells.items():
            if len(bad := cells.iloc[own].dropna()):
                example = f"{bad.iloc[0][:80]!r} for the id {self._rows.names[bad.index[0]]}"
                words = f"Cells of {self._table.titles[key]} that can't be used, and count as blank: {len(bad):,}"
                bad_cells[f"{words}, such as {example}."] = len(bad)
        overruled = int(self._is_overruled[own].sum())
        return TypedPeriod(self._rows.take(used), self._truths[used], left_out, overruled, bad_cells)

    def _read(self, typed: Callable[[Table], _Typed]) -> _Typed:
        while True:
            try:
                return typed(self._table)
            except BadCellsError as error:
                cells = self._table.rows[error.key]
                is_bad = cells.index.isin(error.rows) & cells.notna()
                if isinstance(error, AmbiguousNumberError) or not is_bad.any():
                    raise
                bad = as_text(cells).where(is_bad)
                self._bad_cells[error.key] = bad.fillna(self._bad_cells.get(error.key, bad))
                self._table = replace(self._table, rows=self._table.rows.assign(**{error.key: cells.mask(is_bad)}))
