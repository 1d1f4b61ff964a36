"""Measures of a damaged file. Such a year can have a usual distribution, so these follow each municipality."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from drift_core.statistics.values import MIN_VALUES, Mask
from education_finance_assets.method.declarations import CODE, STATE, VALUE
from education_finance_assets.method.model.features import FEATURE, Features

# The share of a smaller region that is missing says little. Its rows still count in the whole.
MIN_REGION_ROWS = 30
WHOLE = "the whole release"


def matched(year: Features, reference: Features) -> pd.DataFrame | None:
    """Each municipality's feature `now` and `before`, less its state's median. None if too few are in both years."""
    now, before = year.usable, reference.usable.set_index(CODE)[FEATURE]
    both = pd.DataFrame(
        {STATE: now[STATE], "now": now[FEATURE], "before": before.reindex(now[CODE]).to_numpy()}
    ).dropna()
    if len(both) < max(MIN_VALUES, min(len(now), len(before)) / 2):
        return None
    # Without this, values that were shuffled within their states would still agree, as rich states stay rich.
    both[["now", "before"]] -= both.groupby(STATE)[["now", "before"]].transform("median")
    return both


def agreement(both: pd.DataFrame) -> float | None:
    """Spearman's rank correlation; None where a side is constant."""
    correlation = both[["now", "before"]].rank().corr().to_numpy()[0, 1]
    return None if np.isnan(correlation) else float(correlation)


def best_case_agreements(both: pd.DataFrame) -> pd.Series:
    """Each large state's agreement, plus two standard errors: 2 / sqrt(rows). So chance alone blocks no state."""
    by_state = both.groupby(STATE)[["now", "before"]]
    rows = both.groupby(STATE)["now"].transform("size")
    # Each rank's distance from the middle one. The correlation is their mean product over their mean square.
    ranks = by_state.rank().sub((rows + 1) / 2, axis=0)
    sums = (ranks**2).assign(product=ranks["now"] * ranks["before"], rows=1).groupby(both[STATE]).sum()
    sums = sums[sums["rows"] >= MIN_VALUES]
    within = (sums["product"] / np.sqrt(sums["now"] * sums["before"])).fillna(0) + 2 / np.sqrt(sums["rows"])
    whole = (agreement(both) or 0) + 2 / np.sqrt(len(both))
    return (within if len(within) else pd.Series({WHOLE: whole})).clip(upper=1).sort_values()


def is_carried_over(year: Features, earlier: Sequence[Features]) -> Mask:
    """For each usable row, whether its municipality declared that very value in one of these years."""
    return np.asarray(pd.Series(year.value_keys).isin(np.concatenate([past.value_keys for past in earlier])))


def is_filled_in(year: Features) -> Mask:
    """For each usable row, whether it has the year's commonest value, if any is shared."""
    values, counts = np.unique(year.usable[VALUE], return_counts=True)
    return np.asarray((year.usable[VALUE] == values[counts.argmax()]) & (counts.max() > 1))


def regrouped(year: Features, known: pd.DataFrame) -> pd.DataFrame:
    """The rows whose peer group is not the one that they were last seen in, which includes newcomers."""
    rows = year.rows[~year.is_quarantined]
    before = known.reindex(rows[CODE])
    has_moved: Mask = rows["peer_group"].cat.codes.to_numpy() != before["peer_group"].cat.codes.to_numpy()
    return rows.join(before.set_axis(rows.index).add_suffix("_before"))[has_moved]


def lost_by_region(year: Features, known: pd.DataFrame) -> pd.DataFrame:
    """Of the municipalities that are expected, how many have no usable value. The worst region comes first."""
    expected = known[known["is_expected"]]
    is_lost = pd.Series(~expected.index.isin(year.rows.loc[year.rows[VALUE] > 0, CODE]))
    regions = is_lost.groupby(expected["region"].to_numpy()).agg(lost="sum", expected="size")
    whole = pd.DataFrame({"lost": is_lost.sum(), "expected": is_lost.size}, index=[WHOLE])
    counts: pd.DataFrame = pd.concat([regions[regions["expected"] >= MIN_REGION_ROWS], whole])
    return counts.assign(share=counts["lost"] / counts["expected"]).sort_values("share", ascending=False, kind="stable")


def nominal_growth(year: Features, reference: Features) -> float | None:
    if not (year.national_median_brl and reference.national_median_brl):
        return None
    return float((year.national_median_brl / reference.national_median_brl) ** (1 / (year.year - reference.year)))
