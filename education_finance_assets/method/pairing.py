"""A year beside its reference year, municipality by municipality."""

import pandas as pd

from education_finance_assets.method.declarations import CODE, STATE, VALUE
from education_finance_assets.method.features import FEATURE, Features

_PAIRED = [STATE, "region", "population_band", "peer_group", VALUE, FEATURE]


def pair(year: Features, reference: Features) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two frames with a row for each municipality of either year. The year's own rows come first, in its order."""
    now, before = (side.rows.set_index(CODE)[_PAIRED] for side in (year, reference))
    codes = now.index.append(before.index[now.index.get_indexer(before.index) < 0])
    return now.reindex(codes).reset_index(drop=True), before.reindex(codes).reset_index(drop=True)
