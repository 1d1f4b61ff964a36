"""From a period's rows as they were logged to those that count: one for each id, with its latest label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from drift_core.statistics.values import Floats
from model_monitor.method.rows import Rows, Values

# Why a row of the log can be left out.
DUPLICATE, NO_ID, NO_PREDICTION = "delivered again", "with no id", "with no prediction"


class BadCells(NamedTuple):
    """Cells of one column that could not be read, and are blank now."""

    title: str
    # As a message quotes them, by the row's position.
    quoted: pd.Series


@dataclass(frozen=True)
class PeriodRows:
    """The rows that count, and an account of the others."""

    rows: Rows
    truths: Floats
    left_out: Mapping[str, int]
    # Of the rows delivered again, those whose prediction is not that of the copy that counts.
    overruled: int
    # A sentence on each column with cells that can't be read, and how many they are.
    bad_cells: Mapping[str, int]


@dataclass(frozen=True)
class LoggedRows:
    """Typed rows as they came, with their copies and gaps."""

    rows: Rows
    truths: Floats
    bad_cells: Sequence[BadCells] = ()

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        """With the inputs that all the pieces have."""
        if len(pieces) == 1:
            return pieces[0]
        keys = [key for key in pieces[0].rows.inputs if all(key in each.rows.inputs for each in pieces)]
        are_alike = len({each.rows.ids.dtype for each in pieces}) == 1
        rows = Rows(
            pd.concat([each.rows.ids if are_alike else each.rows.names for each in pieces], ignore_index=True),
            {key: _joined([each.rows.inputs[key] for each in pieces]) for key in keys},
            np.concatenate([each.rows.predictions for each in pieces]),
        )
        starts = np.cumsum([0, *(len(each.rows) for each in pieces)])
        bad_cells = [
            BadCells(title, quoted.set_axis(quoted.index + start))
            for each, start in zip(pieces, starts, strict=False)
            for title, quoted in each.bad_cells
        ]
        return cls(rows, np.concatenate([each.truths for each in pieces]), bad_cells)

    def between(self, start: int, end: int) -> Self:
        inside = ((title, quoted.loc[start : end - 1]) for title, quoted in self.bad_cells)
        bad_cells = [BadCells(title, quoted.set_axis(quoted.index - start)) for title, quoted in inside if len(quoted)]
        return replace(self, rows=self.rows.take(slice(start, end)), truths=self.truths[start:end], bad_cells=bad_cells)

    def that_count(self) -> PeriodRows:
        """The last copy of each row counts. It takes the place of the first, and keeps an earlier copy's label."""
        rows, truths, described = self.rows, self.truths, describe_bad_cells(self.bad_cells, self.rows.ids)
        has_prediction = np.isfinite(rows.predictions).all(axis=1)
        if has_prediction.all() and _are_distinct(rows.ids):
            return PeriodRows(rows, truths, dict.fromkeys((NO_ID, NO_PREDICTION, DUPLICATE), 0), 0, described)

        codes, distinct = rows.ids.array.factorize()
        has_id = codes >= 0
        usable = np.flatnonzero(has_id & has_prediction)
        labelled = usable[~np.isnan(truths[usable])]
        last, last_truths = np.full(len(distinct), -1), np.full(len(distinct), np.nan)
        last[codes[usable]], last_truths[codes[labelled]] = usable, truths[labelled]
        overruled = int((rows.predictions[usable, 0] != rows.predictions[last[codes[usable]], 0]).sum())
        left_out = {
            NO_ID: int((~has_id).sum()),
            NO_PREDICTION: int((has_id & ~has_prediction).sum()),
            DUPLICATE: usable.size - int((last >= 0).sum()),
        }
        return PeriodRows(rows.take(last[last >= 0]), last_truths[last >= 0], left_out, overruled, described)


def describe_bad_cells(bad_cells: Sequence[BadCells], ids: pd.Series) -> dict[str, int]:
    described = {}
    for title in dict.fromkeys(each.title for each in bad_cells):
        quoted = pd.concat([each.quoted for each in bad_cells if each.title == title]).sort_index()
        example = f"{quoted.iloc[0]} for the id {ids.iloc[quoted.index[0]]}"
        words = f"Cells of {title} that can't be used, and count as blank: {len(quoted):,}, such as {example}."
        described[words] = len(quoted)
    return described


def _are_distinct(ids: pd.Series) -> bool:
    """And none is missing."""
    if ids.dtype == "str":
        return ids.nunique() == len(ids)
    return bool(np.diff(np.sort(ids.to_numpy())).all())


def _joined(pieces: Sequence[Values]) -> Values:
    if categories := [each for each in pieces if isinstance(each, pd.Categorical)]:
        return union_categoricals(categories, sort_categories=True)
    return np.concatenate(pieces)
