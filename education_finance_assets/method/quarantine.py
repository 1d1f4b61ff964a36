"""Applies a year's decisions to its features."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from drift_core.errors import UsageError
from education_finance_assets.method.cells import DERIVED_COLUMNS, Mask, matching
from education_finance_assets.method.decisions import Decision, Lapse, Quarantine, values_sha256
from education_finance_assets.method.declarations import Declarations
from education_finance_assets.method.features import Features, set_aside

MAX_QUARANTINED_SHARE = 0.5


def columns_of(declarations: Declarations, features: Features) -> pd.DataFrame:
    """Every column by which rows can be chosen."""
    derived = [name for name in DERIVED_COLUMNS if name not in declarations.rows]
    return features.rows[derived].join(declarations.rows)


def widen_quarantine(columns: pd.DataFrame, so_far: Mask, column: str, value: str) -> Mask:
    if column not in columns:
        raise UsageError(f"There is no column {column!r}. Choose from {', '.join(columns.columns)}.")
    matched = matching(columns[column], value)
    if not (matched & ~so_far).any():
        which = " that are not already set aside" if matched.any() else ""
        raise UsageError(f"{column}={value} matches no rows{which}.")
    total = matched | so_far
    if total.mean() > MAX_QUARANTINED_SHARE:
        raise UsageError(
            f"{column}={value} would bring the quarantine to {total.sum():,} of {total.size:,} rows, which is more "
            "than half. Choose fewer rows, or accept the year."
        )
    return total


def apply_decisions(declarations: Declarations, features: Features, decisions: Iterable[Decision]) -> Features:
    """Set quarantined rows aside, and sort the year's decisions into those that still stand and those that don't."""
    quarantined = np.zeros(len(features.rows), dtype=bool)
    standing, lapsed = [], []
    for decision in decisions:
        column = decision.column if isinstance(decision, Quarantine) else None
        if features.problems or decision.values_sha256 != values_sha256(declarations.rows, column):
            lapsed.append(Lapse(decision, "the year's values have changed"))
            continue
        if isinstance(decision, Quarantine):
            try:  # Merged or edited files can hold what `decide` would have refused.
                columns = columns_of(declarations, features)
                quarantined = widen_quarantine(columns, quarantined, decision.column, decision.value)
            except UsageError as refusal:
                lapsed.append(Lapse(decision, str(refusal).removesuffix(".")))
                continue
        standing.append(decision)
    features = set_aside(features, quarantined) if quarantined.any() else features
    return replace(features, decisions=tuple(standing), lapsed=tuple(lapsed))
