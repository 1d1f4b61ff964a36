"""How one column of a batch differs from its reference: numbers or categories, blanks included."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats

from drift_core.statistics.psi import PSI_LINE, DecileBins, psi_of_shares
from drift_core.statistics.values import MIN_VALUES, Floats

BLANKS_LINE = 0.10

# Categories under this share of the reference share one bin, or every rare name would be drift.
_RARE_SHARE = 0.01
_NEW_CATEGORIES_NAMED = 10


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    kind: Literal["numeric", "categorical"]
    status: Literal["drifted", "steady", "cannot_be_evaluated"]
    psi: float | None
    psi_line: float | None
    ks: float | None
    blanks_in_reference: int
    blanks_in_batch: int
    # The rise in the share of blanks.
    missingness_delta: float
    new_categories: tuple[str, ...]


def compare_column(name: str, reference: pd.Series, batch: pd.Series, chance: float) -> ColumnDrift:
    """A float column is numeric. `chance` is how often sampling noise alone may pass the line."""
    old, new = reference.dropna(), batch.dropna()
    is_numeric = reference.dtype.kind == "f"
    psi = line = ks = None
    if len(old) and len(new):
        before, after = _decile_shares(old, new) if is_numeric else _category_shares(old, new)
        psi = float(psi_of_shares(before, after))
        ks = float(stats.ks_2samp(old, new, method="asymp").statistic) if is_numeric else None
        # On few rows noise alone passes the usual line: PSI is then about chi-squared, scaled by the sizes.
        line = max(PSI_LINE, float(stats.chi2.isf(chance, max(before.size - 1, 1))) * (1 / len(old) + 1 / len(new)))
    delta = float(batch.isna().mean() - reference.isna().mean())
    is_judged = min(len(old), len(new)) >= MIN_VALUES
    has_moved = abs(delta) > BLANKS_LINE or (psi or 0) > (line or 0)
    unseen = [] if is_numeric else new[~new.isin(old.unique())].sort_values().value_counts().index.tolist()
    return ColumnDrift(
        column=name,
        kind="numeric" if is_numeric else "categorical",
        status="cannot_be_evaluated" if not is_judged else "drifted" if has_moved else "steady",
        psi=psi if is_judged else None,
        psi_line=line if is_judged else None,
        ks=ks,
        blanks_in_reference=len(reference) - len(old),
        blanks_in_batch=len(batch) - len(new),
        missingness_delta=delta,
        new_categories=tuple(unseen[:_NEW_CATEGORIES_NAMED]),
    )


def _decile_shares(old: pd.Series, new: pd.Series) -> tuple[Floats, Floats]:
    bins = DecileBins.fit(old)
    return bins.shares, bins.shares_of(new)


def common_categories(old: pd.Series) -> pd.Index:
    """The most common first."""
    counts = old.sort_values().value_counts()
    return counts.index[counts >= max(_RARE_SHARE * counts.sum(), 5)]


def _category_shares(old: pd.Series, new: pd.Series) -> tuple[Floats, Floats]:
    """The common categories, the new ones and the rare ones."""
    common, counts = common_categories(old), old.value_counts()
    # Good and Turing's estimate: new categories are as frequent as those that were seen once.
    before = np.append(counts[common], (counts == 1).sum()) / len(old)
    after = np.append(new.value_counts().reindex(common, fill_value=0), (~new.isin(counts.index)).sum()) / len(new)
    return np.append(before, 1 - before.sum()), np.append(after, 1 - after.sum())
