"""The population stability index (PSI)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from drift_core.statistics.values import MIN_VALUES, Floats, finite

# The customary line above which a PSI is called drift.
PSI_LINE = 0.25
# Keeps the logarithm finite where a bin is empty.
SHARE_FLOOR = 1e-4

# The levels as the reference figures spell them: their last bit decides the bin of a row that is itself an edge.
_INNER_DECILES = np.linspace(0, 1, 11)[1:-1]


def psi_of_shares(expected: Floats, actual: Floats) -> Floats:
    """PSI along the last axis, so that many batches can be judged at once."""
    expected, actual = np.maximum(expected, SHARE_FLOOR), np.maximum(actual, SHARE_FLOOR)
    return np.asarray(((actual - expected) * np.log(actual / expected)).sum(axis=-1))


def quantile_edges(values: Floats, levels: Floats) -> Floats:
    """Where edges coincide the tied value gets a bin of its own, or a move away from it would not show."""
    edges, repeats = np.unique(np.quantile(values, levels), return_counts=True)
    return np.union1d(edges, np.nextafter(edges[repeats > 1], np.inf))


@dataclass(frozen=True)
class DecileBins:
    """A reference's deciles. The outer bins are open, and a value on an edge goes to the bin above."""

    edges: Floats
    shares: Floats

    @classmethod
    def fit(cls, reference: ArrayLike) -> Self:
        values = finite(reference)
        edges = quantile_edges(values, _INNER_DECILES)
        return cls(edges, bin_shares(edges, values))

    def shares_of(self, values: ArrayLike) -> Floats:
        return bin_shares(self.edges, finite(values))

    def psi(self, values: ArrayLike) -> float:
        return float(psi_of_shares(self.shares, self.shares_of(values)))


def bin_shares(edges: Floats, values: Floats) -> Floats:
    return np.bincount(np.searchsorted(edges, values, side="right"), minlength=edges.size + 1) / values.size


def psi(reference: ArrayLike, candidate: ArrayLike) -> float | None:
    """PSI without the missing values; None where a side has too few left to judge."""
    before, after = finite(reference), finite(candidate)
    if min(before.size, after.size) < MIN_VALUES:
        return None
    return DecileBins.fit(before).psi(after)
