"""How unusual a municipality's change since the reference year is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drift_core.statistics.robust import robust_z
from education_finance_assets.method.declarations import STATE, VALUE
from education_finance_assets.method.model.features import FEATURE, Features, pair

# A smaller state has no reliable centre of its own, and takes the national one.
MIN_STATE_ROWS = 10
# Where nearly all move alike, this keeps rounding from being scored as a signal.
MIN_MAD = 0.01


def score_changes(year: Features, pasts: Sequence[Features]) -> pd.DataFrame:
    """A row for each of the year's, against the latest of the trusted years in which it had a usable value."""
    scores = _against(year, pasts[-1])
    for past in reversed(pasts[:-1]):
        if (has_no_past := scores["past_brl"].isna()).any():
            scores = scores.mask(has_no_past, _against(year, past), axis=0)
    return scores.astype({"past_year": "Int64"})


def _against(year: Features, past: Features) -> pd.DataFrame:
    now, before = (side.iloc[: len(year.rows)] for side in pair(year, past))
    change = now[FEATURE] - before[FEATURE]
    # States move together, as their funding rules change.
    by_state = change.groupby(now[STATE])
    centre = by_state.transform("median").where(by_state.transform("count") >= MIN_STATE_ROWS, change.median())
    surprise = change - centre
    return pd.DataFrame(
        {
            "past_year": np.where(before[FEATURE].notna(), past.year, np.nan),
            "past_brl": before[VALUE].where(before[FEATURE].notna()),
            "expected_brl": (now[VALUE] / np.exp(surprise)).round(2),
            "robust_z": robust_z(surprise, 0, max(MIN_MAD, surprise.abs().median())),
        }
    )
