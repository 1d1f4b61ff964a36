"""A model's rows in their types: all that a method is ever given."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from drift_core.statistics.values import Floats
from model_monitor.method.verdicts import Positions

Kind = Literal["numeric", "categorical", "time"]
# Numbers, categories, or for a time column only whether each cell is blank, as NaN.
Values = Floats | pd.Categorical
Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Rows:
    # Text that is the same in any kind of file, or whole numbers, which are much quicker to compare and to store.
    ids: pd.Series
    # By the column's key.
    inputs: dict[str, Values]
    predictions: Floats

    def __len__(self) -> int:
        return len(self.predictions)

    @cached_property
    def names(self) -> pd.Series:
        """The ids as text."""
        return self.ids if self.ids.dtype == "str" else self.ids.astype("int64[pyarrow]").astype("str")

    def take(self, rows: Positions | slice) -> "Rows":
        inputs = {key: values[rows] for key, values in self.inputs.items()}
        return Rows(self.ids.iloc[rows], inputs, self.predictions[rows])


class CategoryLookup:
    """Finds a batch's categories among the reference's."""

    def __init__(self, known: pd.Index) -> None:
        self._known, self._last = known, (known, np.arange(len(known)))

    def positions_of(self, names: pd.Index) -> Positions:
        """-1 for a new one. The periods of one log share their categories, so the last answer is kept."""
        last = self._last  # Another thread may replace it.
        if last[0] is not names:
            self._last = last = names, self._known.get_indexer(names)
        return last[1]


def id_hashes(names: pd.Series) -> Hashes:
    """The one hash of ids. It decides which rows are asked for, so a change would orphan the labels that teams hold."""
    return np.asarray(pd.util.hash_array(names.to_numpy(dtype=object), categorize=False))
