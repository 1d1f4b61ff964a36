"""Puts a log's rows in the types of the schema. A cell that can't be read counts as blank, and is named."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from drift_core.errors import UsageError
from drift_core.statistics.values import Floats
from drift_core.tables import AmbiguousNumberError, BadCellsError, DecimalMark, Table
from drift_core.tables.cells import as_text
from drift_core.tables.files import arrow_table
from model_monitor.ingest.cells import as_ids, unwrapped
from model_monitor.ingest.schema import Schema, typed_input
from model_monitor.ingest.tasks import read_predictions, read_truths
from model_monitor.method.logged_rows import BadCells, LoggedRows
from model_monitor.method.rows import Rows

_Typed = TypeVar("_Typed")


def typed_periods(schema: Schema, periods: Sequence[Sequence[pa.Table]]) -> list[LoggedRows]:
    """Each period is given as the tables that hold its rows. Many small periods cost less together than apart."""
    tables = [table for period in periods for table in period]
    runs = [typed(schema, table) for table in as_tables(tables, schema.task.columns)]
    if not runs:
        runs = [typed(schema, Table("the log", pd.DataFrame(), {}))]
    whole = LoggedRows.joined(runs)
    ends = np.cumsum([sum(map(len, period)) for period in periods]).tolist()
    return [whole.between(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def as_tables(tables: Iterable[pa.Table], wrapped: Sequence[str]) -> Iterator[Table]:
    """Neighbours that have the same columns, and were saved alike, become one. `wrapped` columns may hold [12.3]."""
    for _, run in groupby(tables, key=lambda table: (table.schema, table.schema.metadata)):
        table = arrow_table("the log", pa.concat_tables(run))
        yield replace(
            table, rows=table.rows.assign(**{key: unwrapped(table.rows[key]) for key in wrapped if key in table})
        )


def typed(schema: Schema, table: Table) -> LoggedRows:
    """A column that the reference lacks is not read, and one that the table lacks is blank."""
    (id_key, _, target), task = schema.columns.keys, schema.task
    rows = table.rows.reindex(columns=[id_key, target, *task.columns, *schema.kinds]).reset_index(drop=True)
    cells = LenientCells(
        Table("the log", rows.assign(**{target: unwrapped(rows[target])}), schema.titles, decimal=schema.decimal)
    )
    ids = as_ids(rows[id_key])
    # Of a column that is blank in the reference, only the blanks can be compared.
    inputs = {key: cells.read(partial(typed_input, key=key, kind=kind or "time")) for key, kind in schema.kinds.items()}
    predictions, truths = (
        cells.read(partial(read_predictions, task)),
        cells.read(partial(read_truths, task, key=target)),
    )
    return LoggedRows(Rows(ids, inputs, predictions), truths, cells.bad_cells)


def typed_labels(schema: Schema, labels: pd.DataFrame) -> tuple[Floats, list[BadCells]]:
    """The true value of each `text`, and the cells that can't be read."""
    target, truths, bad = schema.columns.keys[2], np.full(len(labels), np.nan), []
    marks = labels["mark"].cat
    for code in np.unique(marks.codes):
        rows = np.flatnonzero(marks.codes == code)
        mark = DecimalMark(marks.categories[code]) if code >= 0 else schema.decimal
        text = pd.DataFrame({target: labels["text"].array[rows]}, rows)
        cells = LenientCells(Table("the labels", text, schema.titles, decimal=mark))
        truths[rows] = cells.read(partial(read_truths, schema.task, key=target))
        bad += cells.bad_cells
    return truths, bad


def missing_truth(schema: Schema, missing_label: str | None) -> float | None:
    if missing_label is None:
        return None
    target = schema.columns.keys[2]
    cell = Table("missing_label", pd.DataFrame({target: [missing_label]}), schema.titles, decimal=DecimalMark.POINT)
    truth = float(LenientCells(cell).read(partial(read_truths, schema.task, key=target))[0])
    if not truth < (len(schema.task.classes) or np.inf):
        raise UsageError(f"missing_label is {missing_label!r}, which is no value of {schema.titles[target]}.")
    return truth


class LenientCells:
    """One bad cell must not hide what the other rows show."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.bad_cells: list[BadCells] = []

    def read(self, reader: Callable[[Table], _Typed]) -> _Typed:
        while True:
            try:
                return reader(self.table)
            except BadCellsError as error:
                cells = self.table.rows[error.key]
                is_bad = cells.index.isin(error.rows) & cells.notna()
                if not is_bad.any():
                    raise
                cure = " (it has two readings: give --decimal)" if isinstance(error, AmbiguousNumberError) else ""
                self.bad_cells.append(BadCells(error.title, as_text(cells[is_bad]).str[:80].map(repr) + cure))
                self.table = replace(self.table, rows=self.table.rows.assign(**{error.key: cells.mask(is_bad)}))
