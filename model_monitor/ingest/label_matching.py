"""Labels that arrive apart from the log: which row each is of, and which of several counts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from model_monitor.ingest.label_files import LABEL_COLUMNS

_NO_DAY = np.iinfo(np.int32).min
_ROWS_PER_LOOK_UP = 2_000_000


@dataclass(frozen=True)
class MatchSummary:
    # For each period, a number that changes when its labels do.
    digests: dict[date, int]
    # Labels whose id is in no row; or is in several periods.
    strays: int = 0
    ambiguous: int = 0
    # Rows whose label was replaced by a later one; or that have two, of which neither is the later.
    corrected: int = 0
    disputed: int = 0


class MatchedLabels:
    """Each row's latest label. A label names no time of prediction, so it is of the period that has its id."""

    def __init__(self, label_parts: Sequence[pa.Table], ids_of_log: Iterable[pa.Table]) -> None:
        self._labels = pa.concat_tables([LABEL_COLUMNS.empty_table(), *label_parts]).combine_chunks()
        labels = self._labels.select(["id", "digest", "time", "has_order"]).to_pandas()
        labels["period"], homes = _periods_of(labels["id"], _day_numbers(self._labels["period"]), ids_of_log)
        placed = labels[labels["period"] != _NO_DAY]

        is_repeated = placed["id"].duplicated(keep=False)
        repeats = placed[is_repeated].sort_values("time", kind="stable")
        repeats = repeats.assign(
            text=self._labels["text"].take(repeats.index.to_numpy()).dictionary_encode().combine_chunks().indices
        )
        of_row = repeats.groupby(["id", "period"], sort=False)
        is_last = ~repeats.duplicated(["id", "period"], keep="last")
        differs = repeats["text"] != of_row["text"].transform("last")
        is_tied = (repeats["time"] == of_row["time"].transform("last")) & ~repeats["has_order"]
        doubts = pd.DataFrame({"corrected": differs, "disputed": differs & is_tied})
        doubts = doubts.groupby([repeats["id"], repeats["period"]], sort=False).transform("any")[is_last]

        self._disputed = doubts.index[doubts["disputed"]].to_numpy()
        latest = placed.drop(repeats.index[~is_last])
        latest.loc[self._disputed, "digest"] = latest.loc[self._disputed, "id"]
        by_period = latest.groupby("period")
        self._rows = {_as_date(day): latest.index.to_numpy()[rows] for day, rows in by_period.indices.items()}
        self.summary = MatchSummary(
            digests={_as_date(day): int(digest) for day, digest in by_period["digest"].sum().items()},
            strays=int((homes == 0).sum()),
            ambiguous=int(((homes > 1) & (labels["period"] == _NO_DAY)).sum()),
            corrected=int((doubts["corrected"] & ~doubts["disputed"]).sum()),
            disputed=self._disputed.size,
        )

    def of(self, period: date) -> pd.DataFrame | None:
        """`text` and `mark`, by the hash of the id. The text of a disputed label is missing."""
        if (rows := self._rows.get(period)) is None:
            return None
        labels: pd.DataFrame = self._labels.select(["id", "text", "mark"]).take(rows).to_pandas()
        return labels.assign(text=labels["text"].mask(np.isin(rows, self._disputed))).set_index("id")


def _periods_of(ids: pd.Series, stated: np.ndarray, ids_of_log: Iterable[pa.Table]) -> tuple[np.ndarray, np.ndarray]:
    """Each label's period, and whether its id is in none, in one, or in more. Among more, it must state its own."""
    codes, distinct = pd.factorize(ids)
    home, is_shared = np.full(len(distinct), _NO_DAY, np.int32), np.zeros(len(distinct), bool)
    has_stated = np.bincount(codes[stated != _NO_DAY], minlength=len(distinct)) > 0
    confirmed, known = [np.empty(0, np.int64)], pa.array(distinct)
    # Each look-up first hashes all the labels, so it is worth making only for at least as many rows.
    for rows in _in_blocks(ids_of_log, max(len(known), _ROWS_PER_LOOK_UP)):
        at = pc.index_in(rows["id"], known)
        at, days = at.drop_null().to_numpy(), _day_numbers(rows["period"].filter(at.is_valid()))
        home[at] = np.where(home[at] == _NO_DAY, days, home[at])
        is_shared[at[home[at] != days]] = True
        confirmed.append(_pairs(at, days)[has_stated[at]])
    is_confirmed = np.isin(_pairs(codes, stated), np.concatenate(confirmed))
    periods = np.where(is_confirmed, stated, np.where(is_shared, _NO_DAY, home)[codes])
    return periods, ((home != _NO_DAY).astype(np.int8) + is_shared)[codes]


def _in_blocks(tables: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    block: list[pa.Table] = []
    size = 0
    for table in tables:
        block.append(table)
        if (size := size + len(table)) >= rows:
            yield pa.concat_tables(block)
            block, size = [], 0
    if block:
        yield pa.concat_tables(block)


def _pairs(codes: np.ndarray, days: np.ndarray) -> np.ndarray:
    return np.asarray(codes.astype(np.int64) * 2**32 + days)


def _day_numbers(days: pa.ChunkedArray) -> np.ndarray:
    numbers = days.cast(pa.int32())
    return np.asarray(numbers.fill_null(_NO_DAY) if numbers.null_count else numbers)


def _as_date(day_number: Any) -> date:
    return date(1970, 1, 1) + timedelta(days=int(day_number))
