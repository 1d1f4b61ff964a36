"""Where a model is hurt: the one part of a column that holds most of the extra loss, beyond chance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from drift_core.statistics.values import Floats, finite
from model_monitor.method.rows import CategoryLookup, Values

_LEVELS = np.linspace(0, 1, 21)[1:-1]
_MOST_ROWS, _FEWEST_LABELS = 0.6, 5
# How often a harm that is spread evenly may be put down to some segment.
_CHANCE = 0.01


@dataclass(frozen=True)
class Segment:
    column: str
    # As it follows the column's name: "is 3 or more".
    condition: str
    share_of_rows: float
    share_of_extra_loss: float

    def __str__(self) -> str:
        held = "all" if self.share_of_extra_loss >= 0.995 else f"{self.share_of_extra_loss:.0%}"
        return (
            f"The {self.share_of_rows:.0%} of rows whose {self.column} {self.condition} hold {held} of the extra loss."
        )


class SegmentFinder:
    """One column of the reference, cut into bins, with each bin's losses. The first bin holds the blanks."""

    def __init__(self, title: str, values: Values, z: Floats) -> None:
        self.title = title
        self._names = CategoryLookup(values.categories) if isinstance(values, pd.Categorical) else None
        numbers = np.empty(0) if isinstance(values, pd.Categorical) else finite(values[:: z.size // 50_000 + 1])
        self._edges = np.unique(np.quantile(numbers, _LEVELS, method="higher")) if numbers.size else numbers
        if numbers.size and self._edges[0] == numbers.min() < numbers.max():  # So that a rare flag is a segment too.
            self._edges = np.union1d(self._edges[1:], numbers[numbers > self._edges[0]].min())
        bins, count = self._bins(values)
        self._loss, self._square = (np.bincount(bins, each, count) / z.size for each in (z, z**2 / z.size))

    def best(self, values: Values, z: Floats, share: Floats) -> tuple[float, int, Segment | None]:
        """The best score, how many segments were tried, and the best. Each row stands for a `share` of the batch."""
        bins, count = self._bins(values)
        sums = [np.bincount(bins, each, count).astype(float) for each in (None, share, share * z, (share * z) ** 2)]
        old = self._usual_by_bin(values)
        labels, rows, loss, square, old_loss, old_square = (self._by_segment(each) for each in (*sums, *old))

        # A harm that is spread evenly leaves each segment's share of the loss as it was.
        ratio, total_square = float(sums[2].sum()), float(sums[3].sum())
        part = loss / ratio
        variance = _variance(part, square, total_square) / ratio**2 + _variance(
            old_loss, old_square, self._square.sum()
        )
        # Extra over what the segment added in the reference, and over the usual loss for so many rows.
        extra = (loss - np.maximum(old_loss, rows)) / (ratio - 1)
        is_apt = (extra > 0.5) & (rows <= _MOST_ROWS) & (labels >= _FEWEST_LABELS)
        scores = np.where(is_apt, (part - old_loss) / np.sqrt(variance + 1e-12), -np.inf)
        at, tried = int(scores.argmax()), int((labels >= _FEWEST_LABELS).sum())
        if not is_apt[at]:
            return -np.inf, tried, None
        condition = list(self._conditions(values))[at]
        return float(scores[at]), tried, Segment(self.title, condition, float(rows[at]), min(float(extra[at]), 1))

    def _bins(self, values: Values) -> tuple[NDArray[np.intp], int]:
        if isinstance(values, pd.Categorical):
            return values.codes.astype(np.intp) + 1, len(values.categories) + 1
        return np.where(np.isnan(values), 0, np.searchsorted(self._edges, values, "right") + 1), self._edges.size + 2

    def _usual_by_bin(self, values: Values) -> list[Floats]:
        """The losses and their squares, in the batch's bins. A category that the reference lacks had none there."""
        if self._names is None or not isinstance(values, pd.Categorical):
            return [self._loss, self._square]
        known = self._names.positions_of(values.categories)
        return [np.append(each[0], np.append(each[1:], 0)[known]) for each in (self._loss, self._square)]

    def _by_segment(self, by_bin: Floats) -> Floats:
        """Each category; or the blanks, all below each edge, and all from each edge on."""
        if self._names is not None:
            return by_bin
        below = by_bin[1:].cumsum()
        return np.concatenate([by_bin[:1], below[:-1], below[-1] - below[:-1]])

    def _conditions(self, values: Values) -> Iterator[str]:
        yield "is blank"
        if isinstance(values, pd.Categorical):
            yield from (f"is {name}" for name in values.categories.tolist())
        yield from (f"is below {edge:.6g}" for edge in self._edges)
        yield from (f"is {edge:.6g} or more" for edge in self._edges)


def find_segment(
    finders: Mapping[str, SegmentFinder], columns: Mapping[str, Values], z: Floats, stands_for: Floats
) -> Segment | None:
    """One or two wild rows lie in some part of every column, so a segment must show without them too."""
    share, tamed = stands_for / stands_for.sum(), z.clip(max=np.partition(z, -min(3, z.size))[-min(3, z.size)])
    found = {key: finder.best(columns[key], z, share) for key, finder in finders.items()}
    key, tried = max(found, key=lambda key: found[key][0]), max(sum(count for _, count, _ in found.values()), 1)
    (score, _, segment), line = found[key], -special.stdtrit(z.size, _CHANCE / tried)
    holds = score > line and share @ tamed > 1 and finders[key].best(columns[key], tamed, share)[0] > line
    return segment if holds else None


def _variance(part: Floats, square_inside: Floats, square: float) -> Floats:
    """Of a segment's share of a sum, by the delta method."""
    return np.maximum(square_inside * (1 - part) ** 2 + (square - square_inside) * part**2, 0)
