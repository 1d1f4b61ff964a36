"""Which period each label is of. A label names no time, so it is that of the row with its id; both go by hashes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from drift_core.tables.cells import as_text
from model_monitor.method.cells import as_names

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class PeriodLabels:
    digest: int
    # The positions of the pieces that they are in.
    pieces: list[int]


@dataclass(frozen=True)
class Matching:
    by_period: dict[date, PeriodLabels]
    # Labels that are of no row, and ids whose labels could be of several periods.
    strays: int
    ambiguous_ids: list[int]

    @classmethod
    def of(cls, label_pieces: Sequence[Hashes], log_pieces: Iterable[Hashes]) -> Self:
        """Each piece is two lines: its ids, and beside them a label's own hash or a row's period."""
        if not label_pieces:
            return cls({}, 0, [])
        ids, digests = np.concatenate(label_pieces, axis=1)
        origin = np.repeat(np.arange(len(label_pieces)), [piece.shape[1] for piece in label_pieces])
        labels = pd.DataFrame({"digest": digests, "piece": origin}, ids)
        labels = labels[~labels.index.duplicated(keep="last")]

        periods, is_ambiguous = np.full(len(labels), np.datetime64("NaT", "D")), np.zeros(len(labels), dtype=bool)
        for row_ids, row_periods in log_pieces:
            at = labels.index.get_indexer(pd.Index(row_ids))
            at, found = at[at >= 0], row_periods[at >= 0].view("datetime64[D]")
            periods[at] = np.where(np.isnat(periods[at]), found, periods[at])
            is_ambiguous[at[periods[at] != found]] = True

        is_used = ~np.isnat(periods) & ~is_ambiguous
        used = labels[is_used].groupby(periods[is_used].view(np.int64))
        sums, pieces = used["digest"].sum(), used["piece"].unique()
        days = sums.index.to_numpy().astype("datetime64[D]").tolist()
        found_labels = map(PeriodLabels, sums.tolist(), (sorted(each.tolist()) for each in pieces))
        return cls(
            dict(zip(days, found_labels, strict=True)),
            int(np.isnat(periods).sum()),
            labels.index[is_ambiguous].tolist(),
        )


def id_hashes(ids: pd.Series) -> Hashes:
    return row_hashes(as_names(ids).to_frame())


def row_hashes(rows: pd.DataFrame) -> Hashes:
    """DuckDB's, which are quick on text. They hold only for one version of it."""
    cells = pd.DataFrame({f"c{at}": _steady(rows[key]) for at, key in enumerate(sorted(rows.columns))})
    with duckdb.cursor() as database:
        table = database.from_arrow(pa.Table.from_pandas(cells, preserve_index=False))
        return np.asarray(table.project(f"hash({', '.join(cells.columns)}) AS h").fetchnumpy()["h"], dtype=np.uint64)


def _steady(cells: pd.Series) -> pd.Series:
    """In a type that its neighbours can't change, as one blank makes floats of whole numbers."""
    return as_text(cells) if cells.dtype == object else cells.astype(float) if cells.dtype.kind in "iu" else cells
