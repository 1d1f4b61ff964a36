"""Who is compared with whom: macro-region by population band."""

import numpy as np
import pandas as pd

STATES_BY_REGION = {
    "North": ("AC", "AM", "AP", "PA", "RO", "RR", "TO"),
    "Northeast": ("AL", "BA", "CE", "MA", "PB", "PE", "PI", "RN", "SE"),
    "Centre-West": ("DF", "GO", "MS", "MT"),
    "Southeast": ("ES", "MG", "RJ", "SP"),
    "South": ("PR", "RS", "SC"),
}
REGION_BY_STATE = {state: region for region, states in STATES_BY_REGION.items() for state in states}
POPULATION_BANDS = ("under_10k", "10k_to_50k", "50k_to_200k", "200k_and_over", "unknown")
# Rows can be chosen by these too. A release's own column of the same name comes first.
DERIVED_COLUMNS = ("region", "population_band")

_BAND_EDGES = (10_000, 50_000, 200_000)


def place(states: pd.Series, population: pd.Series) -> pd.DataFrame:
    """The region, population band and peer group of each row. The states must be known ones."""
    regions = list(STATES_BY_REGION)
    state_index, seen = pd.factorize(states)
    region = np.array([regions.index(REGION_BY_STATE[state]) for state in seen], dtype=int)[state_index]
    people = population.fillna(0).to_numpy(dtype=np.int64)
    band = np.where(people > 0, np.searchsorted(_BAND_EDGES, people, "right"), POPULATION_BANDS.index("unknown"))
    groups = [f"{name}/{size}" for name in regions for size in POPULATION_BANDS]
    return pd.DataFrame(
        {
            "region": pd.Categorical.from_codes(region, pd.Index(regions)),
            "population_band": pd.Categorical.from_codes(band, pd.Index(POPULATION_BANDS)),
            "peer_group": pd.Categorical.from_codes(region * len(POPULATION_BANDS) + band, pd.Index(groups)),
        },
        index=states.index,
    )
